"""The Zalo channel: an Official Account (OA), reached through an app that its admin has authorised."""

import hmac
import json
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.base.attachments import Attachment, AttachmentKind
from agents.base.outgoing import Card, Part, SendError
from agents.channels import consent, service
from agents.channels.base import SecretPrompt
from agents.channels.events import Echoed, Event, Pressed, Withdrew, Written, word
from agents.channels.oauth import OAuthChannel, Tokens, callback_url
from agents.channels.parts import Capabilities
from agents.channels.persistent import Account
from agents.channels.service import BadCredentials
from agents.models import Link
from agents.tools import pictures
from console.errors import Refusal
from console.text import N_

PAID_WINDOW = timedelta(days=7)
TOKEN_SECONDS = 25 * 3600
TOKEN_ERRORS = (-216, -220)
MAX_CARD_LINE = 400
MAX_HISTORY = 10
CLOCK_SKEW = timedelta(seconds=5)
CONTENT = {
    "image": AttachmentKind.PHOTO,
    "audio": AttachmentKind.VOICE,
    **dict.fromkeys(("sticker", "gif"), AttachmentKind.STICKER),
    **dict.fromkeys(("file", "video", "location", "business_card"), AttachmentKind.FILE),
}


class BadRequest(SendError):
    """Zalo refuses what a message holds."""


class ZaloForm(forms.Form):
    field_order = ["app_id"]  # Before the secrets.

    app_id = forms.RegexField(
        r"^[0-9]+\Z",
        max_length=30,
        strip=True,
        label=_("App ID"),
        error_messages={"invalid": _("An app’s ID has only digits. Copy it from the app’s Settings.")},
    )
    paid_window = forms.BooleanField(
        label=_("Send paid messages after 48 hours"),
        required=False,
        help_text=_(
            "Replies are free for 48 hours after the customer last wrote. From then until the seventh day, "
            "Zalo takes each from your package’s quota, and then charges for it."
        ),
    )


class Zalo(OAuthChannel):
    kind = "zalo"
    label = "Zalo"
    icon = "message-square-reply"
    about = N_(
        "Answers whoever writes to your Official Account (OA). It must be verified, on a paid package."
    )
    steps = (
        N_(
            "At developers.zalo.me, create an app, activate it, and register it for the Official Account API."
        ),
        N_(
            "Under Domain verification, enter this server’s domain. Add the TXT record that Zalo shows to "
            "that domain’s DNS, and verify it. Zalo accepts no address on an unverified domain."
        ),
        N_("Enter the app’s ID and both keys below. Keepword then shows two addresses."),
        N_("In the app’s Official Account settings, paste the callback address."),
        N_(
            "Under Webhook, paste the webhook address. Switch on user_withdraw and every user_send and "
            "oa_send event, and leave “Lọc cú pháp” off."
        ),
        N_("Choose Authorise, and allow it as an admin of the OA. Then write to the OA from your phone."),
    )
    form = ZaloForm
    secrets = {
        "app_secret": SecretPrompt(N_("App secret key"), N_("It is in the app’s Settings, beside its ID.")),
        "oa_secret": SecretPrompt(
            N_("OA Secret Key"),
            N_(
                "It is on the app’s Webhook page. If Zalo shows it only once a webhook is saved, enter any "
                "word now and the key afterwards."
            ),
        ),
        "tokens": None,
    }
    capabilities = Capabilities(
        2000, longest_with_buttons=2000, cards_per_message=1, window=timedelta(hours=48), has_echoes=True
    )
    forged_status = 200  # Zalo saves a webhook only if its unsigned test gets this.

    @property
    def address(self) -> str:
        return settings.ZALO_URL or "https://openapi.zalo.me"

    @property
    def oauth_address(self) -> str:
        return f"{settings.ZALO_URL or 'https://oauth.zaloapp.com'}/v4/oa"

    def authorization_url(self, link: Link, state: str, challenge: str) -> str:
        query = {"app_id": link.settings["app_id"], "redirect_uri": callback_url(), "state": state}
        return f"{self.oauth_address}/permission?{urlencode({**query, 'code_challenge': challenge})}"

    def exchange(self, link: Link, code: str, verifier: str) -> Tokens:
        return self._grant(link, grant_type="authorization_code", code=code, code_verifier=verifier)

    def refresh(self, link: Link, token: str) -> Tokens:
        return self._grant(link, grant_type="refresh_token", refresh_token=token)

    def identify(self, link: Link) -> Account:
        account = self._call(link, "GET", "/v2.0/oa/getoa", may_renew=False)
        return Account(str(account.get("oa_id") or account["oaid"]), account["name"])

    def subscribe(self, link: Link) -> None:
        """Renew the token if it is due or refused. The webhook can be set only in Zalo's own console."""
        self._call(link, "GET", "/v2.0/oa/getoa")

    def window(self, link: Link, *, by_staff: bool) -> timedelta | None:
        return PAID_WINDOW if link.settings.get("paid_window") else self.capabilities.window

    def is_genuine(self, link: Link, headers: Mapping[str, str], body: bytes) -> bool:
        """Check the signature, which is a plain SHA-256 and no HMAC."""
        try:
            after = f"{json.loads(body)['timestamp']}{self.secrets_of(link)['oa_secret']}".encode()
        except (ValueError, LookupError, TypeError, RecursionError):
            return False
        expected = sha256(link.settings["app_id"].encode() + body + after).hexdigest()
        given = headers.get("X-ZEvent-Signature", "").removeprefix("mac=").strip()
        return hmac.compare_digest(given.encode(), expected.encode())

    def events(self, payload: Any) -> Iterator[Event]:
        name, at = word(payload["event_name"]), _time(payload["timestamp"])
        if name == "user_withdraw":
            customer, account = word(payload["user_id"]), word(payload["oa_id"])
            yield Withdrew(id=f"{name} {customer} {at}", customer=customer, account=account, at=at)
        if not name.startswith(("user_send_", "oa_send_")):
            return
        message, sender, recipient = payload["message"], payload["sender"], payload["recipient"]
        is_echo, text = name.startswith("oa_"), str(message.get("text") or "")
        person, oa = (recipient, sender) if is_echo else (sender, recipient)
        id = word(message["msg_id"])
        known: dict[str, Any] = {
            "id": f"{name} {id}",
            "customer": word(person["id"]),
            "account": word(oa["id"]),
            "at": at,
        }
        if is_echo:
            yield Echoed(**known, message_id=id, text=text, is_by_program=not sender.get("admin_id"))
        elif consent.PAYLOAD.fullmatch(text):  # Zalo reports a press as if its payload had been typed.
            yield Pressed(**known, payload=text)
        else:
            yield Written(**known, text=text, attachments=_attachments(name, message))

    def send(self, link: Link, part: Part) -> str:
        if part.cards:
            return self._send_card(link, part.place, part.cards[0])
        buttons = [{"title": b.label, "type": "oa.query.hide", "payload": b.payload} for b in part.buttons]
        return self._send(link, part.place, part.text, {"buttons": buttons} if buttons else None)

    def find_sent(self, link: Link, part: Part, since: datetime) -> bool | None:
        """Look in the history. It may lag or reword a message, so only a lasting silence means no."""
        page = json.dumps({"user_id": _number(part.place), "offset": 0, "count": MAX_HISTORY})
        history = self._call(link, "GET", "/v2.0/oa/conversation", params={"data": page}) or []
        ours = [(_time(each["time"]), each.get("message") or "") for each in history if each["src"] == 0]
        times = [at for at, text in ours if text.strip() == part.text.strip()]
        start = since - CLOCK_SKEW
        if any(at >= start for at in times):
            return True
        reaches_back = len(history) < MAX_HISTORY or any(_time(each["time"]) < start for each in history)
        is_silent = not times and all(at < start for at, _text in ours)
        return False if reaches_back and is_silent and timezone.now() - since >= service.ECHO_WAIT else None

    def name_of(self, link: Link, customer: str) -> str:
        """Look up a name, which Zalo withholds from servers outside Vietnam."""
        query = {"data": json.dumps({"user_id": customer})}
        return (self._call(link, "GET", "/v3.0/oa/user/detail", params=query) or {}).get("display_name") or ""

    def _send_card(self, link: Link, customer: str, card: Card) -> str:
        text = "\n".join(filter(None, [card.title[:MAX_CARD_LINE], card.detail[:MAX_CARD_LINE], card.link]))
        if card.picture:
            return self._send(link, customer, text, self._upload(link, card.picture, "png"))
        if not card.picture_url:
            return self._send(link, customer, text, None)
        try:
            return self._send(link, customer, text, _media(url=card.picture_url))
        except BadRequest:  # Zalo takes only a JPEG or PNG of up to 1 MB.
            try:
                smaller = pictures.to_jpeg(self.fetch(card.picture_url))[0]
            except Refusal:
                return self._send(link, customer, text, None)
            return self._send(link, customer, text, self._upload(link, smaller, "jpeg"))

    def _upload(self, link: Link, picture: bytes, form: str) -> dict[str, Any]:
        files = {"file": (f"card.{form}", picture, f"image/{form}")}
        return _media(
            attachment_id=self._call(link, "POST", "/v2.0/oa/upload/image", files=files)["attachment_id"]
        )

    def _send(self, link: Link, customer: str, text: str, template: dict[str, Any] | None) -> str:
        attachment = {"attachment": {"type": "template", "payload": template}} if template else {}
        body = {"recipient": {"user_id": customer}, "message": {"text": text, **attachment}}
        return str(self._call(link, "POST", "/v3.0/oa/message/cs", json=body)["message_id"])

    def _call(self, link: Link, method: str, path: str, *, may_renew: bool = True, **options: Any) -> Any:
        """Call the API, and once more if the token is refused. A failure has status 200 too."""
        token = ""
        for _attempt in range(2):
            token = self.access_token(link, rejected=token, may_renew=may_renew)
            answer = self.request(method, self.address + path, headers={"access_token": token}, **options)
            if answer.get("error") not in TOKEN_ERRORS:
                break
        if answer.get("error") != 0:
            raise _error(answer)
        return answer.get("data")

    def _grant(self, link: Link, **fields: str) -> Tokens:
        app, headers = link.settings["app_id"], {"secret_key": self.secrets_of(link)["app_secret"]}
        try:
            url = f"{self.oauth_address}/access_token"
            answer = self.request("POST", url, headers=headers, data={"app_id": app, **fields})
        except SendError as error:  # Whatever became of this request, no message is in doubt.
            raise SendError(str(error)) from None
        if not (answer.get("access_token") and answer.get("refresh_token")):
            raise BadCredentials(
                "Zalo gave no token. Check the app’s ID and secret key, and choose Authorise again."
            )
        expiry = time.time() + int(answer.get("expires_in") or TOKEN_SECONDS)
        return Tokens(
            app=app, access=answer["access_token"], refresh=answer["refresh_token"], expires_at=expiry
        )


def _time(milliseconds: str | int) -> datetime:
    return datetime.fromtimestamp(int(milliseconds) / 1000, UTC)


def _number(id: str) -> int | str:
    return int(id) if id.isdecimal() else id


def _attachments(event: str, message: dict[str, Any]) -> tuple[Attachment, ...]:
    kind = CONTENT.get(event.removeprefix("user_send_"))
    if kind is AttachmentKind.PHOTO:
        return tuple(Attachment(kind, word(each["payload"]["url"])) for each in message["attachments"])
    return (Attachment(kind),) if kind else ()


def _media(**source: str) -> dict[str, Any]:
    return {"template_type": "media", "elements": [{"media_type": "image", **source}]}


def _error(answer: dict[str, Any]) -> SendError:
    code, words = answer.get("error"), str(answer.get("message"))[:200]
    match code:
        case -216 | -220:
            return BadCredentials(
                "Zalo refused the access token. Keepword renews it while the channel is on. If this lasts, "
                "choose Authorise again."
            )
        case -209 | -212 | -221 | -223 | -224:
            return BadCredentials(
                f"Zalo refused with error {code}. Check that the app is active and has the Official Account "
                "API, and that the OA is verified and on a paid package. Then choose Authorise again."
            )
        case -32:
            wait = timedelta(seconds=61 - timezone.now().second)
            return SendError("The OA’s package allows no more requests this minute.", retry_after=wait)
        case -230 | -232:
            return SendError("Zalo allows no reply until this customer writes again.", is_final=True)
        case -213 | -217 | -227 | -244:
            return SendError("This person has blocked the OA, or cannot be reached on Zalo.", is_final=True)
        case -211 | -320 | -321:
            return SendError("The OA’s quota or balance is used up. Top it up at Zalo.", is_final=True)
    failure, is_unknown = BadRequest if code in (-201, -210) else SendError, code in (None, -200)
    reason = N_(f"Zalo answered with error {code}: {words}")
    return failure(reason, is_final=not is_unknown, is_in_doubt=is_unknown)


CHANNEL = Zalo()
