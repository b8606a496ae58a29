"""Keeps a shop's receipts provable: seals them, sends the checkpoint away, and has them inspected."""

import json
import os
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

import httpx2
from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from audit import actions, inspection, ledger
from audit.models import Custody
from audit.protocol.checkpoints import Head
from audit.protocol.receipts import timestamp
from audit.signer import signer
from console import live, outbound, problems
from console.changes import Actor, announce
from console.database import release_connection
from console.errors import Refusal
from console.models import Shop
from console.secrets import seal, unseal

RETRY = timedelta(minutes=30)  # For an inspection whose worker died.
MAX_URL = 2000
UNREADABLE_FILE = "audit-checkpoint-file-unreadable"


def get_state(shop: Shop) -> Custody:
    return Custody.objects.get_or_create(shop=shop)[0]


def seal_and_send(shop: Shop) -> None:
    """What could not be delivered is tried again next time."""
    checkpoint, custody = signer().seal(shop.pk, shop.slug), get_state(shop)
    length, row = json.loads(checkpoint)["sequence"], Custody.objects.filter(shop=shop)
    if settings.CHECKPOINT_FILE and custody.filed != length and _deliver(shop, _file, checkpoint):
        row.update(filed=length)
    if custody.webhook and custody.sent != length and _deliver(shop, _post, checkpoint):
        row.update(sent=length, sent_at=timezone.now())
    live.publish(shop.pk, "custody")


def inspect_if_due(shop: Shop) -> None:
    row, now = Custody.objects.filter(pk=get_state(shop).pk), timezone.now()
    if not row.filter(due_at__lte=now).update(due_at=now + RETRY):
        return
    try:
        held = _filed_heads(shop)
    except Refusal as refusal:
        held, link = [], reverse("custody", args=[shop.slug])
        problems.report(shop, UNREADABLE_FILE, "KEEPWORD_CHECKPOINT_FILE cannot be used", str(refusal), link)
    else:
        problems.resolve(shop, UNREADABLE_FILE)
    inspection.inspect(shop, held)
    row.filter(due_at=now + RETRY).update(due_at=now + inspection.EVERY)


def request_inspection(shop: Shop) -> None:
    Custody.objects.filter(pk=get_state(shop).pk).update(due_at=timezone.now())


@transaction.atomic
def set_webhook(actor: Actor, shop: Shop, url: str) -> None:
    """An empty address removes it."""
    if url and (fault := outbound.url_error(url.partition("?")[0])):
        raise Refusal(fault)
    sealed = seal(url, bound_to=_bound_to(shop)) if url else b""
    Custody.objects.filter(pk=get_state(shop).pk).update(webhook=sealed, sent=0, sent_at=None)
    problems.resolve(shop, _problem_key(_post))
    summary = f"had checkpoints sent to {httpx2.URL(url).host}" if url else "removed the checkpoints' webhook"
    announce(shop, actor, "checkpoint.webhook", f"shop:{shop.slug}", summary)


def webhook_of(shop: Shop) -> httpx2.URL | None:
    sealed = get_state(shop).webhook
    return httpx2.URL(unseal(sealed, bound_to=_bound_to(shop))) if sealed else None


def _deliver(shop: Shop, send: Callable[[Shop, str], None], checkpoint: str) -> bool:
    try:
        send(shop, checkpoint)
    except Refusal as refusal:
        link = reverse("custody", args=[shop.slug])
        problems.report(shop, _problem_key(send), "A checkpoint could not be sent", str(refusal), link)
        return False
    problems.resolve(shop, _problem_key(send))
    return True


def _file(_shop: Shop, checkpoint: str) -> None:
    line = {
        "anchored_at": timestamp(timezone.now()),
        "event_type": "checkpoint",
        "payload": json.loads(checkpoint),
    }
    try:
        with Path(settings.CHECKPOINT_FILE).open("a") as log:
            print(json.dumps(line), file=log, flush=True)
            os.fsync(log.fileno())
    except OSError as error:
        raise Refusal(f"KEEPWORD_CHECKPOINT_FILE cannot be written ({error.strerror}). Check it.") from None


def _post(shop: Shop, checkpoint: str) -> None:
    url = webhook_of(shop)
    assert url
    release_connection()
    try:
        response = outbound.client().post(
            url, content=checkpoint, headers={"Content-Type": "application/json"}
        )
    except httpx2.HTTPError:
        raise Refusal(f"{url.host} cannot be reached. Check the webhook's address.") from None
    if not response.is_success:
        raise Refusal(f"{url.host} answered {response.status_code}. Check the webhook's address.")


def _filed_heads(shop: Shop) -> list[Head]:
    """A file that Keepword may append to but not read is as good a keeper, and is checked by hand."""
    path, name = Path(settings.CHECKPOINT_FILE), ledger.shop_chain(shop, actions.LEDGER).name.encode()
    if not (os.access(path, os.R_OK) and path.is_file()):
        return []
    with path.open("rb") as log:  # A line without its end is still being written.
        ours = [line for line in log if name in line and line.endswith(b"\n")]
    return inspection.read_heads(b"".join(ours), shop, ledger.public_keys()) if ours else []


def _bound_to(shop: Shop) -> str:
    return f"checkpoints of shop {shop.pk}"


def _problem_key(send: Callable[[Shop, str], None]) -> str:
    return f"audit-checkpoint{send.__name__}"
