"""Opens chains and appends to them. Every receipt is written by `append`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from audit import content
from audit.models import Chain, Content, Receipt
from audit.protocol.receipts import Place, Risk, Statement, Status, issue
from audit.signer import signing_key
from console.changes import Actor, Change
from console.models import Shop

# Action types that the public taxonomy lacks take a reverse-domain prefix.
MESSAGE_RECEIVED = "org.keepword.message.receive"
REPLY_SENT = "org.keepword.message.reply"
CALL_REPEATED = "org.keepword.call.repeat"
APPROVAL_DECIDED = "org.keepword.approval.decide"
CONFIGURATION_CHANGED = "system.settings.modify"


def principal_id(actor: Actor) -> str:
    return f"did:keepword:{actor.id}"


def open_chain(shop: Shop, agent: str, title: str) -> Chain:
    """A chain for one conversation with the agent named `<shop>-<agent>`."""
    name = f"chain_keepword_{agent}_{uuid4().hex[:20]}"
    return shop.chains.create(name=name, title=title, issuer=f"did:keepword:agent:{agent}")


def standing_chain(shop: Shop, purpose: str, title: str) -> Chain:
    """The shop's one chain for a purpose, such as "configuration"."""
    first_time = {"title": title, "issuer": f"did:keepword:shop:{shop.slug}"}
    return shop.chains.get_or_create(name=f"chain_keepword_{shop.slug}_{purpose}", defaults=first_time)[0]


@transaction.atomic(savepoint=False)
def append(
    chain_id: int,
    request_id: str,
    statement: Statement,
    parameters: Content | None = None,
    response: Content | None = None,
) -> Receipt:
    """Signs and stores a receipt, or returns the one that this request already has."""
    chain = Chain.objects.select_for_update(no_key=True).get(pk=chain_id)
    if earlier := chain.receipts.filter(request_id=request_id).first():
        return earlier
    statement = replace(
        statement,
        parameters_hash=parameters.hash if parameters else None,
        response_hash=response.hash if response else None,
    )
    now = timezone.now()
    place = Place(chain.name, chain.issuer, chain.length + 1, chain.head or None)
    signed = issue(statement, place, signing_key(), now)
    chain.length, chain.head = place.sequence, signed.hash
    chain.save(update_fields=["length", "head", "updated_at"])
    return chain.receipts.create(
        request_id=request_id,
        parameters=parameters,
        response=response,
        line=signed.line,
        urn=signed.id,
        sequence=place.sequence,
        action=statement.action,
        target=statement.target,
        status=statement.status,
        subjects=list(statement.subjects),
        at=now,
    )


def lines(chain: Chain) -> Iterator[bytes]:
    """The signed bytes of each receipt, in order."""
    return map(bytes, chain.receipts.order_by("sequence").values_list("line", flat=True).iterator())


def record_change(change: Change, **_: Any) -> None:
    """Hears `console.changes.announce`, and appends to the shop's configuration chain."""
    shop = change.shop
    chain = standing_chain(shop, "configuration", "Configuration changes")
    statement = Statement(
        principal=principal_id(change.actor),
        action=CONFIGURATION_CHANGED,
        risk=Risk.HIGH,
        status=Status.SUCCESS,
        target=change.action,
        subjects=(change.subject,),
    )
    said = content.store(shop.pk, {**change.details, "summary": f"{change.actor.label} {change.summary}"})
    append(chain.pk, uuid4().hex, statement, said)
