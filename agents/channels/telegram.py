"""The Telegram channel: a bot that is polled, which works from a laptop, or that reports by webhook."""

import hmac
import html
import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.base.attachments import Attachment, AttachmentKind
from agents.base.outgoing import Card, Part, SendError
from agents.channels import formatting
from agents.channels.base import SecretPrompt
from agents.channels.events import Event, Pressed, Written, word
from agents.channels.parts import Capabilities
from agents.channels.persistent import Account
from agents.channels.service import BadCredentials, ServiceChannel
from agents.models import Link
from console.alerts.models import TelegramBot
from console.errors import Refusal
from console.text import N_

POLL_SECONDS = 5  # A process that is stopping waits this long for its poll.
UPDATES = ["message", "callback_query"]
MAX_CARD_LINE = 400  # A caption has 1,024 characters at most.
OTHER_CONTENT = {
    **dict.fromkeys(("voice", "audio", "video_note"), AttachmentKind.VOICE),
    **dict.fromkeys(("sticker", "animation", "dice"), AttachmentKind.STICKER),
    **dict.fromkeys(("document", "video", "location", "poll"), AttachmentKind.FILE),
}


class TelegramForm(forms.Form):
    webhook = forms.BooleanField(
        label=_("Have Telegram call this server"),
        required=False,
        help_text=_("This needs a public https address. Otherwise Keepword asks Telegram for messages."),
    )


class Telegram(ServiceChannel):
    kind = "telegram"
    label = "Telegram"
    icon = "message-square-reply"
    about = N_("A bot of your own answers private chats. It needs no public address.")
    steps = (
        N_("In Telegram, write /newbot to @BotFather, and choose the bot’s name."),
        N_("Enter the token that it gives you below. Use a bot that no other program uses."),
        N_("Open the bot in Telegram, and write to it."),
    )
    form = TelegramForm
    secrets = {"token": SecretPrompt(N_("Bot token"), N_("It has digits, a colon, and then letters."))}
    capabilities = Capabilities(
        4096, markup=formatting.HTML, longest_with_buttons=4096, cards_per_message=1, is_free=True
    )

    @property
    def address(self) -> str:
        return settings.TELEGRAM_URL or "https://api.telegram.org"

    def identify(self, link: Link) -> Account:
        bot = self._call(link, "getMe")
        if TelegramBot.objects.filter(username=bot["username"]).exists():
            raise BadCredentials("This bot sends Keepword’s alerts. Make a new one for the agent.")
        return Account(str(bot["id"]), f"@{bot['username']}")

    def subscribe(self, link: Link) -> None:
        self.identify_own(link)  # A bot has one webhook, which either call would take from its owner.
        if self.is_polled(link):
            self._call(link, "deleteWebhook")
        else:
            token = self.derived_token(link, "signature")
            self._call(
                link, "setWebhook", url=self.webhook_url(link), secret_token=token, allowed_updates=UPDATES
            )

    def values_to_paste(self, link: Link) -> dict[str, str]:
        name = link.account_name.removeprefix("@")
        return {N_("Link for customers"): f"https://t.me/{name}"} if name else {}

    def is_genuine(self, link: Link, headers: Mapping[str, str], body: bytes) -> bool:
        given = headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        return hmac.compare_digest(given.encode(), self.derived_token(link, "signature").encode())

    def is_polled(self, link: Link) -> bool:
        return not link.settings.get("webhook")

    def poll(self, link: Link, cursor: str) -> tuple[list[Event], str]:
        """Fetch updates. The cursor is used once, since ids start again at random after a quiet week."""
        after = {"offset": int(cursor)} if cursor else {}
        updates = self._call(link, "getUpdates", timeout=POLL_SECONDS, allowed_updates=UPDATES, **after)
        events = [event for update in updates for event in self.read(update)]
        return events, str(updates[-1]["update_id"] + 1) if updates else ""

    def events(self, payload: Any) -> Iterator[Event]:
        if press := payload.get("callback_query"):
            id, customer, data = map(word, (press["id"], press["from"]["id"], press["data"]))
            yield Pressed(id=id, customer=customer, at=timezone.now(), payload=data)
        elif (message := payload.get("message")) and message["chat"]["type"] == "private":
            yield _written(message)

    def acknowledge(self, link: Link, press: Pressed) -> None:
        self._call(link, "answerCallbackQuery", callback_query_id=press.id)

    def send(self, link: Link, part: Part) -> str:
        if part.cards:
            return self._send_card(link, part.place, part.cards[0])
        row = [{"text": each.label, "callback_data": each.payload} for each in part.buttons]
        sent = self._call(
            link,
            "sendMessage",
            chat_id=part.place,
            text=part.text,
            parse_mode="HTML",
            link_preview_options={"is_disabled": True},
            **_keyboard(row),
        )
        return str(sent["message_id"])

    def show_typing(self, link: Link, customer: str) -> None:
        self._call(link, "sendChatAction", chat_id=customer, action="typing")

    def download(self, link: Link, reference: str) -> bytes:
        try:
            path = self._call(link, "getFile", file_id=reference).get("file_path")
        except SendError as error:
            raise Refusal(str(error)) from None
        return self.fetch(f"{self.address}/file/bot{self.secrets_of(link)['token']}/{path}", trusted=True)

    def _send_card(self, link: Link, chat: str, card: Card) -> str:
        title, detail = (html.escape(each[:MAX_CARD_LINE]) for each in (card.title, card.detail))
        # Telegram refuses a whole message whose button leads to an address such as localhost.
        row = [{"text": card.link_label, "url": card.link}] if card.link.startswith("https://") else []
        fields = {"chat_id": chat, "parse_mode": "HTML", **_keyboard(row)}
        words = f"<b>{title}</b>\n{detail}"
        if card.picture:
            sent = self._call(link, "sendPhoto", card.picture, caption=words, **fields)
        elif card.picture_url:
            sent = self._call(link, "sendPhoto", photo=card.picture_url, caption=words, **fields)
        else:
            sent = self._call(link, "sendMessage", text=words, **fields)
        return str(sent["message_id"])

    def _call(self, link: Link, method: str, upload: bytes = b"", /, **fields: Any) -> Any:
        url = f"{self.address}/bot{self.secrets_of(link)['token']}/{method}"
        if upload:
            data = {
                name: each if isinstance(each, str) else json.dumps(each) for name, each in fields.items()
            }
            answer = self.request("POST", url, data=data, files={"photo": ("card.png", upload, "image/png")})
        else:
            answer = self.request("POST", url, json=fields)
        if not answer.get("ok"):
            raise _error(answer)
        return answer["result"]


def _written(message: dict[str, Any]) -> Written:
    text, sender = message.get("text") or message.get("caption") or "", message.get("from", {})
    if contact := message.get("contact"):
        text = contact["phone_number"]
    if text.partition(" ")[0] == "/start":  # What opening a bot sends. A wave has no language.
        text = "👋"
    if sizes := message.get("photo"):
        largest = max(sizes, key=lambda size: size["width"])
        attachments = [Attachment(AttachmentKind.PHOTO, word(largest["file_id"]))]
    elif message.get("document", {}).get("mime_type", "").startswith("image/"):
        attachments = [Attachment(AttachmentKind.PHOTO, word(message["document"]["file_id"]))]
    else:
        attachments = [Attachment(kind) for name, kind in OTHER_CONTENT.items() if name in message][:1]
    return Written(
        id=word(f"{message['chat']['id']} {message['message_id']} {message['date']}"),
        customer=str(message["chat"]["id"]),
        at=datetime.fromtimestamp(message["date"], UTC),
        text=text,
        attachments=tuple(attachments),
        name=" ".join(filter(None, [sender.get("first_name"), sender.get("last_name")])),
    )


def _keyboard(row: list[dict[str, str]]) -> dict[str, Any]:
    return {"reply_markup": {"inline_keyboard": [row]}} if row else {}


def _error(answer: dict[str, Any]) -> SendError:
    code, words = answer.get("error_code", 500), str(answer.get("description"))[:200]
    match code:
        case 401 | 404:
            return BadCredentials(
                "Telegram refused the bot token. Ask @BotFather for it, and enter it again."
            )
        case 403:
            return SendError("This person has blocked the bot, or has left Telegram.", is_final=True)
        case 409:
            return SendError("Another program reads this bot’s messages. Stop it, or use a bot of its own.")
        case 429:
            wait = timedelta(seconds=answer.get("parameters", {}).get("retry_after", 0))
            return SendError("Telegram asks to send more slowly.", retry_after=wait)
    return SendError(f"Telegram answered: {words}", is_final=code < 500, is_in_doubt=code >= 500)


CHANNEL = Telegram()
