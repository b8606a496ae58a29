"""The Messenger channel: a Facebook Page's inbox. Instagram's has the same shapes."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, ClassVar

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.base.attachments import Attachment, AttachmentKind
from agents.base.outgoing import Card, Part
from agents.channels import consent, meta
from agents.channels.base import SecretPrompt
from agents.channels.events import Echoed, Event, Pressed, Written, word
from agents.channels.parts import Capabilities
from agents.channels.persistent import Account
from agents.models import Link
from console.text import N_

STAFF_WINDOW = timedelta(days=7)
PAGE_FIELDS = "messages,messaging_postbacks,message_echoes"
MAX_CARD_LINE = 80


class MessengerForm(forms.Form):
    human_agent = forms.BooleanField(
        label=_("Meta has approved Human Agent for this app"),
        required=False,
        help_text=_("Staff can then reply for 7 days after a customer’s message. The agent has 24 hours."),
    )


class Messenger(meta.MetaChannel):
    kind = "messenger"
    label = "Messenger"
    icon = "messages-square"
    about = N_("The agent answers those who write to your Facebook Page.")
    steps: ClassVar[tuple[str, ...]] = (
        N_("At developers.facebook.com, create a business app with Messenger, and add your Page to it."),
        N_(
            "Generate the Page’s access token, with pages_messaging and pages_manage_metadata. "
            "Enter it below with the app secret."
        ),
        meta.WEBHOOK_STEP,
        N_("There, subscribe to messages, messaging_postbacks and message_echoes."),
        N_("Write to the account. Until the app passes App Review, only people with a role in it can."),
    )
    form = MessengerForm
    secrets = {
        "token": SecretPrompt(N_("Page access token"), N_("It is long, and begins with EAA.")),
        "app_secret": meta.APP_SECRET,
    }
    capabilities = Capabilities(
        2000,
        longest_with_buttons=640,
        cards_per_message=10,
        window=meta.WINDOW,
        has_echoes=True,
        is_free=True,
    )
    webhook_object: ClassVar[str] = "page"

    def identify(self, link: Link) -> Account:
        page = self.call(link, "me", fields="id,name,category")  # A person's token has no category.
        return Account(str(page["id"]), page["name"])

    def subscribe(self, link: Link) -> None:
        self.call(link, "me/subscribed_apps", {}, subscribed_fields=PAGE_FIELDS)

    def window(self, link: Link, *, by_staff: bool) -> timedelta:
        return STAFF_WINDOW if by_staff and link.settings.get("human_agent") else meta.WINDOW

    def events(self, payload: Any) -> Iterator[Event]:
        if payload.get("object") == self.webhook_object:
            yield from meta.read_each(payload.get("entry"), _entry_events)

    def send(self, link: Link, part: Part) -> str:
        timing = {"messaging_type": "RESPONSE"}
        if part.is_late:
            timing = {"messaging_type": "MESSAGE_TAG", "tag": "HUMAN_AGENT"}
        body = {"recipient": {"id": part.place}, "message": self.message(part), **timing}
        return str(self.call(link, "me/messages", body)["message_id"])

    def message(self, part: Part) -> dict[str, Any]:
        buttons = [
            {"type": "postback", "title": each.label, "payload": each.payload} for each in part.buttons
        ]
        content = _template("button", text=part.text, buttons=buttons) if buttons else content_of(part)
        return content | {"metadata": meta.tag_of(part)}

    def show_typing(self, link: Link, customer: str) -> None:
        self.call(link, "me/messages", {"recipient": {"id": customer}, "sender_action": "typing_on"})

    def name_of(self, link: Link, customer: str) -> str:
        person = self.call(link, customer, fields="first_name,last_name") if customer.isdecimal() else {}
        return " ".join(filter(None, [person.get("first_name"), person.get("last_name")]))


def content_of(part: Part) -> dict[str, Any]:
    """Return a part's text or carousel. A QR code goes as an image, which is not cropped and can be saved."""
    if not part.cards:
        return {"text": part.text}
    if part.cards[0].picture:
        return {"attachment": {"type": "image", "payload": {"url": part.cards[0].picture_url}}}
    return _template("generic", elements=[*map(_element, part.cards)])


def _template(kind: str, **payload: Any) -> dict[str, Any]:
    return {"attachment": {"type": "template", "payload": {"template_type": kind, **payload}}}


def _element(card: Card) -> dict[str, Any]:
    element = {
        "title": _shortened(card.title),
        "subtitle": _shortened(card.detail),
        "image_url": card.picture_url,
        "buttons": card.link and [{"type": "web_url", "title": card.link_label, "url": card.link}],
    }
    return {name: value for name, value in element.items() if value}


def _shortened(line: str) -> str:
    """Cut a line at a space, since half a price would be another price."""
    return line if len(line) <= MAX_CARD_LINE else f"{line[: MAX_CARD_LINE - 1].rsplit(' ', 1)[0]}…"


def _entry_events(entry: dict[str, Any]) -> Iterator[Event]:
    """Read one account's batch. On standby another app has the conversation, so only echoes count."""
    read = partial(_item_events, word(entry["id"]))
    yield from meta.read_each(entry.get("messaging"), read)
    yield from (each for each in meta.read_each(entry.get("standby"), read) if isinstance(each, Echoed))


def _item_events(account: str, item: dict[str, Any]) -> Iterator[Event]:
    content = item.get("message") or item.get("postback")
    if not content or content.get("is_deleted"):
        return
    customer = word(item["recipient" if content.get("is_echo") else "sender"]["id"])
    pressed = str(content.get("quick_reply", content).get("payload", ""))
    text = str(content.get("text") or content.get("title") or "")
    event: dict[str, Any] = {
        "id": word(content.get("mid") or f"{customer} {item['timestamp']} {pressed!a}"),
        "customer": customer,
        "at": datetime.fromtimestamp(int(item["timestamp"]) / 1000, UTC),
        "account": account,
    }
    if content.get("is_echo"):
        key = meta.key_in(content.get("metadata"))
        is_template = any(each.get("type") == "template" for each in content.get("attachments", ()))
        yield Echoed(**event, message_id=event["id"], text=text, key=key, is_by_program=is_template)
    elif consent.PAYLOAD.fullmatch(pressed):
        yield Pressed(**event, payload=pressed)
    else:  # The Page's own buttons, such as Get Started, count as their words.
        yield Written(**event, text=text, attachments=tuple(_attachments(content)))


def _attachments(message: dict[str, Any]) -> Iterator[Attachment]:
    if message.get("is_unsupported"):
        yield Attachment(AttachmentKind.FILE)
    for each in message.get("attachments", ()):
        kind, payload = each.get("type"), each.get("payload") or {}
        if kind in ("sticker", "like_heart") or "sticker_id" in payload:
            yield Attachment(AttachmentKind.STICKER)
        elif kind == "image" and payload.get("url"):
            yield Attachment(AttachmentKind.PHOTO, word(payload["url"]))
        elif not (kind == "fallback" and message.get("text")):  # That is the preview of a link in the text.
            yield Attachment(AttachmentKind.VOICE if kind == "audio" else AttachmentKind.FILE)


CHANNEL = Messenger()
