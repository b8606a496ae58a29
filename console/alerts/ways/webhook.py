"""Sends events to other programs as Standard Webhooks (standardwebhooks.com)."""

import base64
import hmac
import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from http import HTTPStatus

import httpx2
from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from pydantic import JsonValue

from console import problems, throttle
from console.alerts import webhooks
from console.alerts.models import Event, Kind, Send, Webhook
from console.alerts.way import SendFailed, Way, asked_wait, post
from console.changes import SYSTEM
from console.errors import Refusal
from console.secrets import unseal
from console.text import N_

TEST = "test"
TYPES: dict[str, str] = {
    Kind.HANDOFF: "handoff.requested",
    Kind.APPROVAL: "approval.requested",
    Kind.RETURN: "return.requested",
    Kind.UNKNOWN_OUTCOME: "outcome.unknown",
    Kind.ORDER: "order.placed",
    Kind.PROBLEM: "problem.raised",
    Kind.BROKEN_CHAIN: "chain.broken",
    TEST: "webhook.test",
}
ATTEMPTS_BEFORE_PROBLEM = 4  # About 35 minutes.
MAX_TESTS = 30  # For each shop, within the throttle's window.


class WebhookWay(Way):
    name = Webhook.WAY
    retry_after = (
        timedelta(seconds=5),
        *(timedelta(minutes=each) for each in (5, 30)),
        *(timedelta(hours=each) for each in (2, 5, 10, 14, 20, 24)),
    )

    def destinations(self, event: Event) -> Iterable[int]:
        wanting = Webhook.objects.filter(shop=event.shop_id, is_on=True, kinds__contains=[event.kind])
        return wanting.values_list("pk", flat=True)

    def send(self, destination: int, sends: list[Send]) -> None:
        [send] = sends
        if not (hook := Webhook.objects.select_related("shop").filter(pk=destination, is_on=True).first()):
            raise SendFailed(webhooks.SWITCHED_OFF, is_final=True)
        try:
            answer = _post(hook, send.event)
            if answer.status_code == HTTPStatus.GONE:
                webhooks.switch_off(SYSTEM, hook)
            _require_success(hook, answer)
        except SendFailed as failure:
            if failure.is_final or send.attempts >= ATTEMPTS_BEFORE_PROBLEM:
                title = N_(f"The webhook to {hook.host} is not getting events")
                link = reverse("webhook", args=[hook.shop.slug, hook.pk])
                problems.report(hook.shop, hook.problem_key, title, str(failure), link)
            raise
        problems.resolve(hook.shop, hook.problem_key)


def send_test(hook: Webhook) -> None:
    """Send a test event once, even to a webhook that is off. Raises `Refusal` unless it is accepted."""
    throttle.spend(throttle.Limit(f"test a webhook of {hook.shop_id}", MAX_TESTS))
    event = Event(shop=hook.shop, kind=TEST, link=reverse("webhook", args=[hook.shop.slug, hook.pk]))
    _require_success(hook, _post(hook, event))


def message_id(event: Event) -> str:
    return f"msg_{event.uuid.hex}"


def sign(secret: str, message: str, timestamp: int, body: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(webhooks.SECRET_PREFIX))
    digest = hmac.digest(key, f"{message}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def _post(hook: Webhook, event: Event) -> httpx2.Response:
    body = json.dumps(_payload(event, hook.shop.slug), sort_keys=True).encode()
    message, now = message_id(event), int(timezone.now().timestamp())
    headers = {
        "content-type": "application/json",
        "webhook-id": message,
        "webhook-timestamp": str(now),
        "webhook-signature": " ".join(sign(secret, message, now, body) for secret in _secrets(hook)),
    }
    return post(hook.url, body, headers)


def _secrets(hook: Webhook) -> list[str]:
    """Return the secrets that sign now: two, for a while after a rotation."""
    try:
        found = [unseal(hook.secret, bound_to=hook.url)]
    except Refusal:
        raise SendFailed(N_("The webhook's secret cannot be opened. Replace the secret.")) from None
    if hook.is_rotating and hook.old_secret:
        with suppress(Refusal):  # It may have been replaced for that very reason.
            found.append(unseal(hook.old_secret, bound_to=hook.url))
    return found


def _payload(event: Event, shop: str) -> dict[str, JsonValue]:
    """Describe an event by its ids, with the API's addresses for what it names."""
    data = {**event.data, "shop": shop, "repeat": event.repeat, "console_url": event.url}
    if "agent" in data:
        data["agent"] = f"{shop}-{data['agent']}"
    for name in ("conversation",) if "connection" in data else ("conversation", "order"):
        if name in data:
            data[f"{name}_url"] = settings.PUBLIC_URL + reverse(f"api:{name}", args=[shop, data[name]])
    return {"type": TYPES[event.kind], "timestamp": event.created_at.isoformat(), "data": data}


def _require_success(hook: Webhook, answer: httpx2.Response) -> None:
    status = answer.status_code
    if status == HTTPStatus.GONE:
        raise SendFailed(N_(f"{hook.host} answered 410, which asks for no more events."), is_final=True)
    if 300 <= status < 400:
        raise SendFailed(
            N_(f"{hook.host} answered {status}. Redirects are not followed: use the final address.")
        )
    if not answer.is_success:
        raise SendFailed(N_(f"{hook.host} answered {status}."), wait=asked_wait(answer))


WAY = WebhookWay()
