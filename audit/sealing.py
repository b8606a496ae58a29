"""Seals a shop's chains, sends the checkpoints to a file and a webhook, and schedules inspections."""

import json
import os
from datetime import timedelta
from pathlib import Path

import httpx2
from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from audit import actions, inspection, ledger
from audit.models import SealingState
from audit.protocol.checkpoints import Head
from audit.protocol.receipts import timestamp
from audit.signer import signer
from console import live, outbound, problems
from console.changes import Actor, announce
from console.database import release_connection
from console.errors import Refusal
from console.models import Shop
from console.secrets import seal, unseal
from console.text import N_

RETRY = timedelta(minutes=30)  # For an inspection whose worker died.
MAX_URL = 2000
FILE_PROBLEM, WEBHOOK_PROBLEM = "audit-checkpoint_file", "audit-checkpoint_post"
UNREADABLE_FILE_PROBLEM = "audit-checkpoint-file-unreadable"


def get_state(shop: Shop) -> SealingState:
    return SealingState.objects.get_or_create(shop=shop)[0]


def seal_and_send(shop: Shop) -> None:
    """Seal the shop's chains, and deliver the checkpoint. A failed delivery is tried again next time."""
    checkpoint, state = signer().seal(shop.pk, shop.slug), get_state(shop)
    length, row = json.loads(checkpoint)["sequence"], SealingState.objects.filter(shop=shop)
    title, link = N_("A checkpoint could not be sent"), reverse("integrity", args=[shop.slug])
    if settings.CHECKPOINT_FILE and state.filed != length:
        with problems.reporting(shop, FILE_PROBLEM, title, link):
            _append_to_file(checkpoint)
            row.update(filed=length)
    if state.webhook and state.sent != length:
        with problems.reporting(shop, WEBHOOK_PROBLEM, title, link):
            _post_to_webhook(shop, checkpoint)
            row.update(sent=length, sent_at=timezone.now())
    live.publish(shop.pk, "integrity")


def inspect_if_due(shop: Shop) -> None:
    """Verify all of the shop's chains, if that is due and no other worker has claimed it."""
    row, now = SealingState.objects.filter(pk=get_state(shop).pk), timezone.now()
    if not row.filter(due_at__lte=now).update(due_at=now + RETRY):
        return
    heads, link = [], reverse("integrity", args=[shop.slug])
    with problems.reporting(
        shop, UNREADABLE_FILE_PROBLEM, N_("KEEPWORD_CHECKPOINT_FILE cannot be used"), link
    ):
        heads = _heads_from_file(shop)
    inspection.inspect(shop, heads)
    row.filter(due_at=now + RETRY).update(due_at=now + inspection.EVERY)


def request_inspection(shop: Shop) -> None:
    SealingState.objects.filter(pk=get_state(shop).pk).update(due_at=timezone.now())


@transaction.atomic
def set_webhook(actor: Actor, shop: Shop, url: str) -> None:
    """Set the address that the shop's checkpoints are posted to. An empty one removes it."""
    if url and (error := outbound.url_error(url.partition("?")[0])):
        raise Refusal(error)
    sealed = seal(url, bound_to=_bound_to(shop)) if url else b""
    SealingState.objects.filter(pk=get_state(shop).pk).update(webhook=sealed, sent=0, sent_at=None)
    problems.resolve(shop, WEBHOOK_PROBLEM)
    summary = N_(
        f"had checkpoints sent to {httpx2.URL(url).host}" if url else "removed the checkpoints' webhook"
    )
    announce(shop, actor, "checkpoint.webhook", f"shop:{shop.slug}", summary)


def webhook_of(shop: Shop) -> httpx2.URL | None:
    sealed = get_state(shop).webhook
    return httpx2.URL(unseal(sealed, bound_to=_bound_to(shop))) if sealed else None


def _append_to_file(checkpoint: str) -> None:
    now = timestamp(timezone.now())
    line = {"anchored_at": now, "event_type": "checkpoint", "payload": json.loads(checkpoint)}
    try:
        with Path(settings.CHECKPOINT_FILE).open("a") as log:
            print(json.dumps(line), file=log, flush=True)
            os.fsync(log.fileno())
    except OSError as error:
        raise Refusal(f"KEEPWORD_CHECKPOINT_FILE cannot be written ({error.strerror}). Check it.") from None


def _post_to_webhook(shop: Shop, checkpoint: str) -> None:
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


def _heads_from_file(shop: Shop) -> list[Head]:
    path, name = Path(settings.CHECKPOINT_FILE), ledger.shop_chain(shop, actions.LEDGER).name.encode()
    if not (os.access(path, os.R_OK) and path.is_file()):
        return []  # A file that Keepword may only append to is allowed, and is checked by hand.
    with path.open("rb") as log:  # A line without its end is still being written.
        ours = [line for line in log if name in line and line.endswith(b"\n")]
    return inspection.read_heads(b"".join(ours), shop, ledger.public_keys()) if ours else []


def _bound_to(shop: Shop) -> str:
    return f"checkpoints of shop {shop.pk}"
