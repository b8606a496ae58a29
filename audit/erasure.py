"""Erases content. Its receipts stay, and a new one in the same chain lists those whose content is gone."""

from uuid import uuid4

import orjson
from django.db.models import Q, QuerySet

from audit import actions, ledger
from audit.models import Chain, Content
from audit.protocol import spans
from console.changes import Actor


def erase(actor: Actor, chain: Chain, contents: QuerySet[Content], subject: str) -> int:
    """Blank these contents of a chain, append a receipt for that, and return how many there were.

    The caller's transaction must keep other writers from the chain.
    """
    ids = [*contents.filter(chain=chain).exclude(data=b"").values_list("pk", flat=True)]
    receipts = chain.receipts.filter(Q(parameters__in=ids) | Q(response__in=ids))
    if erased := spans.write(receipts.values_list("sequence", flat=True)):
        statement = actions.statement(
            actor, spans.CONTENT_ERASED, "erasure", subject, runtime={"erased": erased}
        )
        ledger.append(chain.pk, uuid4().hex, statement)
    return Content.objects.filter(pk__in=ids).update(data=b"")


def erased_sequences(chain: Chain) -> spans.Spans:
    """Return the sequence numbers whose content the chain's erasure receipts say is gone.

    This checks no signature: those receipts are verified with the rest of the chain.
    """
    lines = chain.receipts.filter(action=spans.CONTENT_ERASED).values_list("line", flat=True)
    try:
        return spans.erased_by(map(orjson.loads, lines))
    except (ValueError, KeyError, TypeError, AttributeError):
        return spans.Spans("")
