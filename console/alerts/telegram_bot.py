"""The installation's Telegram bot for alerts: its token, its calls, and the linking of people's chats."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from console.alerts import destinations
from console.alerts.models import Destination, TelegramBot, TelegramCode
from console.alerts.personal import http_failure
from console.alerts.way import SendFailed, post
from console.alerts.wording import notice
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop, User
from console.secrets import digest, new_token, seal, unseal
from console.text import N_

WAY = "telegram"
TOKEN = re.compile(r"[0-9]{1,20}:[A-Za-z0-9_-]{1,100}")
CODE_LIFE = timedelta(minutes=15)
READING = timedelta(minutes=1)
MAX_ANSWER_BYTES = 4 * 1024 * 1024  # A hundred updates, each of the longest text.
REFUSALS = {
    401: N_("Telegram refuses the bot’s token. An admin can enter a new one under System, Alerts."),
    403: N_("The bot is blocked in this chat. Unblock it in Telegram, then send a test."),
}

# From higher layers: whether the bot with this id talks to customers, whose messages we would take.
IN_USE_CHECKS: list[Callable[[str], bool]] = []


def call(method: str, token: str = "", **arguments: object) -> Any:
    """Call the Bot API, with the stored token unless one is given. Raises `SendFailed` on any failure."""
    url = f"{_base_url()}/bot{token or _stored_token()}/{method}"
    body, headers = json.dumps(arguments).encode(), {"Content-Type": "application/json"}
    answer = post(url, body, headers, trusted=bool(settings.TELEGRAM_URL), most=MAX_ANSWER_BYTES)
    wait = 0
    with suppress(ValueError, LookupError, TypeError):
        if (reply := answer.json())["ok"]:
            return reply["result"]
        wait = min(int(reply["parameters"]["retry_after"]), 3600)
    if answer.status_code in REFUSALS:
        raise SendFailed(REFUSALS[answer.status_code], is_final=True)
    raise http_failure("Telegram", answer.status_code, timedelta(seconds=wait))


def save(actor: Actor, token: str) -> None:
    """Check a token with Telegram, and make its bot the one for alerts. Another bot's chats are unlinked."""
    if not TOKEN.fullmatch(token):
        raise Refusal("That is not a bot’s token. Copy it whole from BotFather, as in 123456:ABC-def.")
    bot = call("getMe", token)
    username = bot["username"]
    if any(is_in_use(str(bot["id"])) for is_in_use in IN_USE_CHECKS) or call("getWebhookInfo", token)["url"]:
        raise Refusal("This bot already sends its messages elsewhere. Make a new bot for alerts.")
    with transaction.atomic():
        if not TelegramBot.objects.filter(username=username).exists():
            _forget_bot()
        stored = {"username": username, "sealed_token": seal(token, bound_to=_base_url())}
        TelegramBot.objects.update_or_create(pk=1, defaults=stored)
        _announce(actor, N_("set the Telegram bot for alerts"))


@transaction.atomic
def remove(actor: Actor) -> None:
    _forget_bot()
    _announce(actor, N_("removed the Telegram bot for alerts"))


def start_linking(user: User) -> None:
    """Give the user a new code, which `waiting_link` shows."""
    destinations.require_room(user)
    code = new_token()
    stored = {
        "digest": digest(code),
        "sealed_code": seal(code, bound_to=WAY),
        "language": translation.get_language(),
    }
    TelegramCode.objects.update_or_create(
        user=user, defaults=stored | {"expires_at": timezone.now() + CODE_LIFE}
    )


def waiting_link(bot: TelegramBot, user: User) -> str:
    """Return the address that opens the bot with the user's unused code, if they have one."""
    code = TelegramCode.objects.filter(user=user, expires_at__gt=timezone.now()).first()
    return f"https://t.me/{bot.username}?start={unseal(code.sealed_code, bound_to=WAY)}" if code else ""


def link_chats() -> None:
    """Link the chats that have sent the bot a code. Telegram is asked only while some code waits."""
    now, bot = timezone.now(), TelegramBot.objects.all()
    if not TelegramCode.objects.filter(expires_at__gt=now).exists():
        return
    if not bot.filter(read_at__lte=now).update(read_at=now + READING):  # Telegram allows one reader.
        return
    try:
        updates = call("getUpdates", allowed_updates=["message"])
        for update in updates:
            with suppress(Refusal):  # One chat's trouble must not keep the others' messages unread.
                _link(update.get("message", {}))
        if updates:
            call("getUpdates", offset=updates[-1]["update_id"] + 1, limit=1)  # This confirms them.
    finally:
        bot.update(read_at=timezone.now())


def _link(message: dict[str, Any]) -> None:
    command, _space, sent = message.get("text", "").partition(" ")
    if command != "/start" or (chat := message["chat"])["type"] != "private":
        return
    code = TelegramCode.objects.filter(digest=digest(sent), expires_at__gt=timezone.now()).first()
    if code is None:
        return
    with translation.override(code.user.language or code.language):
        with transaction.atomic():
            code.delete()
            destination = destinations.add(code.user, WAY, str(chat["id"]), chat.get("first_name", "")[:100])
        destinations.way_of(destination).deliver(
            destination, notice(_("Keepword’s alerts will arrive here."))
        )


def _base_url() -> str:
    return settings.TELEGRAM_URL or "https://api.telegram.org"


def _stored_token() -> str:
    if not (bot := TelegramBot.objects.first()):
        raise SendFailed(N_("There is no Telegram bot for alerts."), is_final=True)
    return unseal(bot.sealed_token, bound_to=_base_url())


def _forget_bot() -> None:
    for rows in (TelegramBot.objects.all(), TelegramCode.objects.all(), Destination.objects.filter(way=WAY)):
        rows.delete()


def _announce(actor: Actor, summary: str) -> None:
    for shop in Shop.objects.all():
        announce(shop, actor, "installation.update", "alerts-bot", summary)
