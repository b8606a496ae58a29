"""Writes stored chains, and tampers with them as only the database's owner could."""

import json
from contextlib import contextmanager

from django.db import connection

from audit import ledger
from audit.protocol.receipts import Risk, Statement, Status


def statement(subject="order:1042", **fields):
    usual = {
        "action": "data.api.write",
        "risk": Risk.MEDIUM,
        "status": Status.SUCCESS,
        "target": "create_order",
    }
    return Statement(principal="did:keepword:customer:1", subjects=(subject,), **usual | fields)


def append(chain, request_id, subject="order:1042"):
    response = {"status": "succeeded", "summary": f"Placed {subject}."}
    return ledger.append(chain.pk, request_id, statement(subject), None, response)


def write_chain(shop, length=3):
    chain = ledger.open_chain(shop, f"{shop.slug}-support", "A conversation")
    for number in range(1, length + 1):
        append(chain, str(number), f"order:104{number}")
    chain.refresh_from_db()
    return chain


@contextmanager
def unguarded():
    """Switches the database's triggers off."""
    with connection.cursor() as cursor:
        cursor.execute("SET session_replication_role = replica")
        yield
        cursor.execute("RESET session_replication_role")


def cut(chain, length):
    """Removes a chain's tail, and every trace of it in the chain's own row."""
    with unguarded():
        kept = chain.receipts.filter(sequence=length + 1).values_list("line", flat=True).get()
        head = json.loads(bytes(kept))["credentialSubject"]["chain"]["previous_receipt_hash"] or ""
        chain.receipts.filter(sequence__gt=length)._raw_delete("default")
        type(chain).objects.filter(pk=chain.pk).update(length=length, sealed=length, head=head)
    chain.refresh_from_db()


def remove(chain):
    with unguarded(), connection.cursor() as cursor:
        for table, column in (("receipt", "chain_id"), ("content", "chain_id"), ("chain", "id")):
            cursor.execute(f"DELETE FROM audit_{table} WHERE {column} = %s", [chain.pk])
