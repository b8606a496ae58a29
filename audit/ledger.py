"""Opens chains and appends to them. Every receipt is requested through `append`."""

from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from django.db.models import QuerySet
from nacl.signing import VerifyKey
from pydantic import JsonValue

from audit import actions
from audit.models import Chain, Content, Receipt
from audit.protocol.keys import read_public
from audit.protocol.receipts import Statement
from audit.signer import signer
from audit.signer.base import Entry, ShopChain
from console.changes import Change
from console.models import Shop
from console.prepared import Prepared, insert

ContentOrValue = Content | dict[str, JsonValue] | None


def open_chain(shop: Shop, agent: str, title: str) -> Chain:
    """Create the chain of one conversation with the agent `<shop>-<agent>`. Commit it before appending."""
    name = f"chain_keepword_{agent}_{uuid4().hex[:20]}"
    return insert(Chain(shop=shop, name=name, title=title, issuer=f"did:keepword:agent:{agent}"))


def shop_chain(shop: Shop, purpose: str) -> ShopChain:
    """Identify the shop's own chain for a purpose, such as `actions.CONFIGURATION`. It need not exist yet."""
    return ShopChain(shop_id=shop.pk, slug=shop.slug, purpose=purpose)


def ledger_chain(shop: Shop) -> Chain | None:
    """Return the chain that holds the shop's seals, or None before the first seal."""
    return shop.chains.filter(name=shop_chain(shop, actions.LEDGER).name).first()


def append(
    chain: int | ShopChain,
    request_id: str,
    statement: Statement,
    parameters: ContentOrValue = None,
    response: ContentOrValue = None,
) -> Receipt:
    """Sign and store a receipt, and return it.

    A repeated `request_id` returns the earlier one, with its contents. In process, the receipt commits with
    the caller's transaction. The daemon commits it at once, so it can outlast that transaction, and sees only
    `Content` that is committed: pass anything newer as its value.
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
    """Return the signer's public keys, oldest first. Raises `SignerDown` if it cannot be asked."""
    return [*map(read_public, signer().public_keys())]


def lines(chain: Chain) -> Iterator[bytes]:
    """Yield the signed bytes of each of the chain's receipts, in order."""
    return map(bytes, chain.receipts.order_by("sequence").values_list("line", flat=True).iterator())


def record_change(change: Change, **_: Any) -> None:
    """Append a change from `console.changes.announce` to the shop's configuration chain."""
    statement = actions.statement(change.actor, actions.CONFIGURATION_CHANGED, change.action, change.subject)
    parameters = {**change.details, "summary": f"{change.actor.label} {change.summary}"}
    append(shop_chain(change.shop, actions.CONFIGURATION), uuid4().hex, statement, parameters)


@Prepared
def _with_contents(receipt_id: int) -> QuerySet[Receipt]:
    return Receipt.objects.filter(pk=receipt_id).select_related("parameters", "response")
