"""Grants database rights so that only the signer's role can write receipts."""

from django.db import DatabaseError, connection, transaction
from psycopg.sql import SQL, Identifier

from console.errors import Refusal

GRANTS = """
GRANT USAGE ON SCHEMA public TO {workers}, {signer};
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {workers};
GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO {workers};
REVOKE ALL ON audit_receipt, audit_chain, audit_content FROM {workers}, {signer};
GRANT SELECT ON audit_receipt, audit_chain, audit_content TO {workers}, {signer};
GRANT INSERT ON audit_chain, audit_content TO {workers};
GRANT UPDATE ON audit_content TO {workers};
GRANT INSERT ON audit_receipt, audit_chain, audit_content TO {signer};
GRANT UPDATE ON audit_chain TO {signer};
GRANT SELECT ON console_shop, django_migrations TO {signer};
GRANT SELECT, INSERT ON console_keyprint TO {signer};
"""
CAN_WRITE = (
    "SELECT has_table_privilege(%s, oid, 'INSERT, UPDATE, DELETE, TRUNCATE') OR pg_has_role(%s, relowner, "
    "'MEMBER') FROM pg_class WHERE oid = 'audit_receipt'::regclass"
)


@transaction.atomic
def grant(workers: str, signer: str) -> None:
    """As the tables' owner, let `signer` append receipts, and `workers` read, open chains and erase."""
    grants = SQL(GRANTS).format(workers=Identifier(workers), signer=Identifier(signer))
    try:
        with connection.cursor() as cursor:
            cursor.execute(grants.as_string())
    except DatabaseError as error:
        raise Refusal(
            f"Nothing was granted: {error}. Create both roles, and run this as the owner."
        ) from None
    if can_write_receipts(workers):
        raise Refusal(f"{workers} could still write receipts. Name a role of its own, which owns no table.")


def can_write_receipts(role: str | None = None) -> bool:
    """Whether a database role, by default this process's own, can write receipts."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_user")
        cursor.execute(CAN_WRITE, [role or cursor.fetchone()[0]] * 2)
        return bool(cursor.fetchone()[0])
