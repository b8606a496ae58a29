"""Finds who made each existing API key and invitation, in the receipts of their creation."""

from django.db import migrations

RECOVER = """
    UPDATE console_{table} AS made SET made_by_id = maker.id
    FROM audit_receipt AS receipt, console_user AS maker
    WHERE receipt.target = '{table}.create' AND receipt.action = 'system.settings.modify'
        AND receipt.subjects @> ARRAY['{subject}:' || made.id]::varchar[]
        AND receipt.principal = 'user:' || maker.id
"""
END_ORPHANED_INVITATIONS = """
    UPDATE console_invitation AS invitation SET expires_at = least(expires_at, now())
    FROM console_user AS maker
    WHERE maker.id = made_by_id AND NOT maker.is_admin AND NOT EXISTS (
        SELECT FROM console_member
        WHERE user_id = maker.id AND shop_id = invitation.shop_id AND role = 'operator'
    )
"""


class Migration(migrations.Migration):
    dependencies = [("audit", "0002_append_only"), ("console", "0003_makers_and_submissions")]

    operations = [
        migrations.RunSQL(
            [
                RECOVER.format(table="apikey", subject="key"),
                RECOVER.format(table="invitation", subject="invitation"),
                END_ORPHANED_INVITATIONS,
            ],
            migrations.RunSQL.noop,
        )
    ]
