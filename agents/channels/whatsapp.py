"""The WhatsApp channel: a business number on Meta's Cloud API, which bills each message."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from agents.base.attachments import Attachment, AttachmentKind
from agents.base.outgoing import Card, Part, SendError
from agents.channels import consent, formatting, meta, splitting
from agents.channels.base import SecretPrompt
from agents.channels.events import Echoed, Event, Pressed, Undelivered, Written, word
from agents.channels.parts import Capabilities
from agents.channels.persistent import Account
from agents.models import Link
from console.errors import Refusal
from console.text import N_

MAX_CAPTION = 1024
MEDIA_URL = re.compile(r"https://([a-z0-9-]+\.)+(fbsbx\.com|facebook\.com|fbcdn\.net|whatsapp\.net)/")
UNSHOWN_PICTURE = re.compile(r"\.(webp|gif|avif)(\?|$)", re.IGNORECASE)  # It shows JPEG and PNG.
UNANSWERED = ("reaction", "system", "edit", "revoke")
KINDS = {"audio": AttachmentKind.VOICE, "sticker": AttachmentKind.STICKER}
NOT_AN_ID = {"invalid": _("An ID has only digits. Copy it from the app’s API Setup page.")}


class WhatsAppForm(forms.Form):
    number_id = forms.RegexField(
        r"\A[0-9]{1,30}\Z",
        strip=True,
        label=_("Phone number ID"),
        help_text=_("This is not the phone number itself."),
        error_messages=NOT_AN_ID,
    )
    business_id = forms.RegexField(
        r"\A[0-9]{1,30}\Z",
        strip=True,
        required=False,
        label=_("WhatsApp Business Account ID"),
        help_text=_("Leave it blank only if you subscribe the app to that account yourself."),
        error_messages=NOT_AN_ID,
    )


class WhatsApp(meta.MetaChannel):
    kind = "whatsapp"
    label = "WhatsApp"
    icon = "message-square"
    about = N_("The agent answers your WhatsApp Business number. Meta bills each reply.")
    steps = (
        N_(
            "At developers.facebook.com, create a business app with WhatsApp, and add your number and a way "
            "to pay. Its API Setup page shows both IDs."
        ),
        N_(
            "In Business Settings, give a system user the app and the account, and generate a lasting token "
            "with whatsapp_business_messaging and whatsapp_business_management. Enter everything below."
        ),
        meta.WEBHOOK_STEP,
        N_("There, subscribe to messages, and to smb_message_echoes if you also use the Business app."),
        N_("Write to the number from your own phone."),
    )
    form = WhatsAppForm
    secrets = {
        "token": SecretPrompt(N_("Access token"), N_("A system user’s. The one in API Setup soon expires.")),
        "app_secret": meta.APP_SECRET,
    }
    capabilities = Capabilities(
        4096,
        markup=formatting.WHATSAPP,
        longest_with_buttons=1024,
        cards_per_message=10,
        window=meta.WINDOW,
        has_echoes=True,
    )

    def identify(self, link: Link) -> Account:
        number = self.call(link, link.settings["number_id"], fields="id,display_phone_number")
        return Account(str(number["id"]), number["display_phone_number"])

    def subscribe(self, link: Link) -> None:
        if business := link.settings.get("business_id"):
            self.call(link, f"{business}/subscribed_apps", {})

    def events(self, payload: Any) -> Iterator[Event]:
        if payload.get("object") == "whatsapp_business_account":
            yield from meta.read_each(
                payload.get("entry"), lambda entry: meta.read_each(entry["changes"], _change_events)
            )

    def send(self, link: Link, part: Part) -> str:
        kind, content = _cards(part.cards) if part.cards else _text(part)
        to = {"to" if part.place.isdecimal() else "recipient": part.place}
        sent = self._post(
            link, **to, type=kind, **{kind: content}, biz_opaque_callback_data=meta.tag_of(part)
        )
        return str(sent["messages"][0]["id"])

    def show_typing(self, link: Link, customer: str) -> None:
        """Show typing, which WhatsApp does only by marking the customer's last message as read."""
        theirs = link.agent.conversations.filter(channel=self.kind, name=customer)
        if last := theirs.values_list("customer_message_id", flat=True).first():
            self._post(link, status="read", message_id=last, typing_indicator={"type": "text"})

    def download(self, link: Link, reference: str) -> bytes:
        """Fetch a photo by its id. That takes the token, which goes to no host but Meta's."""
        try:
            url = str(self.call(link, reference).get("url")) if reference.isdecimal() else ""
        except SendError as error:
            raise Refusal(str(error)) from None
        if not is_media_url(url):
            raise Refusal(f"The photo could not be fetched from {self.label}.")
        headers = {"Authorization": f"Bearer {self.secrets_of(link)['token']}"}
        return self.fetch(url, headers, trusted=bool(settings.META_URL))

    def _post(self, link: Link, **body: Any) -> dict[str, Any]:
        path = f"{link.settings['number_id']}/messages"
        return self.call(link, path, {"messaging_product": "whatsapp", **body})


def is_media_url(url: str) -> bool:
    return url.startswith(f"{settings.META_URL}/") if settings.META_URL else bool(MEDIA_URL.match(url))


def _text(part: Part) -> tuple[str, dict[str, Any]]:
    if not part.buttons:
        return "text", {"body": part.text, "preview_url": False}
    buttons = [{"type": "reply", "reply": {"id": each.payload, "title": each.label}} for each in part.buttons]
    return "interactive", {"type": "button", "body": {"text": part.text}, "action": {"buttons": buttons}}


def _cards(cards: Sequence[Card]) -> tuple[str, dict[str, Any]]:
    """Put cards in one message: the first one's picture, and as many whole cards as fit under it."""
    picture = "" if UNSHOWN_PICTURE.search(cards[0].picture_url) else cards[0].picture_url
    if not (picture or any(each.link for each in cards)):
        raise SendError("These cards add nothing that WhatsApp can show.", is_final=True)
    words = ""
    for card in cards:
        longer = "\n".join(filter(None, [words and f"{words}\n", card.title, card.detail, card.link]))
        if not splitting.fits(longer, MAX_CAPTION):
            break
        words = longer
    if picture:
        return "image", {"link": picture, "caption": words}
    return "text", {"body": words, "preview_url": True}


def _change_events(change: dict[str, Any]) -> Iterator[Event]:
    if change["field"] in ("messages", "smb_message_echoes"):
        value = change["value"]
        yield from meta.read_each(value.get("messages"), partial(_message_events, value))
        yield from meta.read_each(value.get("statuses"), partial(_status_events, value))
        yield from meta.read_each(value.get("message_echoes"), partial(_echo_events, value))


def _message_events(value: dict[str, Any], message: dict[str, Any]) -> Iterator[Event]:
    if (kind := message["type"]) in UNANSWERED:
        return
    event = _event(value, message, message.get("from_user_id"), message.get("from"))
    content = _content(message)
    if kind == "interactive" and consent.PAYLOAD.fullmatch(pressed := str(content.get("id"))):
        yield Pressed(**event, payload=pressed)
        return
    text, attachments = _words(content), []
    if kind == "image" or (kind == "document" and str(content.get("mime_type")).startswith("image/")):
        attachments = [Attachment(AttachmentKind.PHOTO, word(content["id"]))]
    elif kind not in ("text", "button", "interactive"):
        attachments = [Attachment(KINDS.get(kind, AttachmentKind.FILE))]
    profile = _contact(value, event["customer"]).get("profile", {})
    name = str(profile.get("name") or profile.get("username") or "")
    yield Written(**event, text=text, attachments=tuple(attachments), name=name)


def _status_events(value: dict[str, Any], status: dict[str, Any]) -> Iterator[Event]:
    """Read a status. All of a message's count as one echo, so a late `sent` cannot undo a `failed`."""
    event = _event(value, status, status.get("recipient_user_id"), status.get("recipient_id"))
    message_id = event.pop("id")
    key = meta.key_in(status.get("biz_opaque_callback_data")) or message_id
    yield Echoed(id=f"{message_id} sent", **event, message_id=message_id, key=key, is_by_program=True)
    if status["status"] == "failed":
        reason = word(" ".join(str(meta.error_of((status.get("errors") or [{}])[0])).split()))
        yield Undelivered(id=f"{message_id} failed", **event, message_id=message_id, key=key, reason=reason)


def _echo_events(value: dict[str, Any], echo: dict[str, Any]) -> Iterator[Event]:
    if echo["type"] not in UNANSWERED:
        event = _event(value, echo, echo.get("to_user_id"), echo.get("to"))
        yield Echoed(**event, message_id=event["id"], text=_words(_content(echo)))


def _event(value: dict[str, Any], item: dict[str, Any], user_id: Any, phone: Any) -> dict[str, Any]:
    """Return what every event has. A person is known by their user id, since the number can be withheld."""
    return {
        "id": word(item["id"]),
        "customer": word(user_id or _contact(value, word(phone)).get("user_id") or phone),
        "at": datetime.fromtimestamp(int(item["timestamp"]), UTC),
        "account": word(value["metadata"]["phone_number_id"]),
    }


def _contact(value: dict[str, Any], who: str) -> dict[str, Any]:
    contacts = value.get("contacts", ())
    return next((each for each in contacts if who in (each.get("user_id"), each.get("wa_id"))), {})


def _content(message: dict[str, Any]) -> dict[str, Any]:
    content = message.get(message["type"])
    if message["type"] == "interactive":
        content = message["interactive"].get(message["interactive"]["type"])
    return content if isinstance(content, dict) else {}


def _words(content: dict[str, Any]) -> str:
    return str(next(filter(None, map(content.get, ("body", "caption", "text", "title"))), ""))


CHANNEL = WhatsApp()
