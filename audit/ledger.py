"""Opens chains and appends to them. Every receipt is asked for through `append`."""

from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from django.db.models import QuerySet
from nacl.signing import VerifyKey
from pydantic import JsonValue

from audit import actions
from audit.models import Chain, Content, Receipt
from audit.protocol.keys import read_public
from audit.protocol.receipts import Risk, Statement, Status
from audit.signer import signer
from audit.signer.base import Entry, ShopChain
from console.changes import Change
from console.models import Shop
from console.prepared import Prepared, insert

Said = Content | dict[str, JsonValue] | None


def open_chain(shop: Shop, agent: str, title: str) -> Chain:
    """A chain for one conversation with the agent named `<shop>-<agent>`. Commit it before appending."""
    name = f"chain_keepword_{agent}_{uuid4().hex[:20]}"
    return insert(Chain(shop=shop, name=name, title=title, issuer=f"did:keepword:agent:{agent}"))


def shop_chain(shop: Shop, purpose: str) -> ShopChain:
    return ShopChain(shop_id=shop.pk, slug=shop.slug, purpose=purpose)


def ledger_chain(shop: Shop) -> Chain | None:
    """Its ledger chain, once something has been sealed."""
    return shop.chains.filter(name=shop_chain(shop, actions.LEDGER).name).first()


def append(
    chain: int | ShopChain,
    request_id: str,
    statement: Statement,
    parameters: Said = None,
    response: Said = None,
) -> Receipt:
    """Returns the new receipt, or the one that this request already has, with that one's contents.

    In process, the receipt commits with the caller's transaction. The daemon commits it at once, so it can
    outlast that transaction, and sees only `Content` that is committed: pass anything newer as its value.
    """
    entry = Entry(
        chain=chain,
        request_id=request_id,
        statement=statement,
        parameters=parameters.pk if isinstance(parameters, Content) else parameters,
        response=response.pk if isinstance(response, Content) else response,
    )
    return _with_contents.get(signer().append(entry))


def public_keys() -> list[VerifyKey]:
    """Oldest first. It also shows that the signer is there."""
    return [*map(read_public, signer().public_keys())]


def lines(chain: Chain) -> Iterator[bytes]:
    """The signed bytes of each receipt, in order."""
    return map(bytes, chain.receipts.order_by("sequence").values_list("line", flat=True).iterator())


def record_change(change: Change, **_: Any) -> None:
    """Hears `console.changes.announce`, and appends to the shop's configuration chain."""
    statement = Statement(
        principal=actions.principal_id(change.actor),
        action=actions.CONFIGURATION_CHANGED,
        risk=Risk.HIGH,
        status=Status.SUCCESS,
        target=change.action,
        subjects=(change.subject,),
    )
    said = {**change.details, "summary": f"{change.actor.label} {change.summary}"}
    append(shop_chain(change.shop, actions.CONFIGURATION), uuid4().hex, statement, said)


@Prepared
def _with_contents(receipt_id: int) -> QuerySet[Receipt]:
    return Receipt.objects.filter(pk=receipt_id).select_related("parameters", "response")
