"""What Messenger, Instagram and WhatsApp share: Meta's Graph API, its webhooks and its errors."""

import hmac
import logging
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings

from agents.base.outgoing import Part, SendError
from agents.channels.base import SecretPrompt
from agents.channels.events import UNREADABLE, word
from agents.channels.service import BadCredentials, ServiceChannel
from agents.models import Link
from console.text import N_

T = TypeVar("T")

WINDOW = timedelta(hours=24)
KEY_PREFIX = "keepword:"  # Tells our messages' keys from what other programs attach to theirs.
APP_SECRET = SecretPrompt(N_("App secret"), N_("It is in the app’s dashboard, under App settings, Basic."))
WEBHOOK_STEP = N_(
    "In the app’s webhook settings, paste the webhook address and the verify token that this page then "
    "shows. If the app already reports to another agent here, leave its address as it is."
)

BUSY = {2, 4, 17, 32, 613, 80007, 130429, 131000, 131016}
TOO_FAST_FOR_ONE_PERSON = 131056
UNKNOWN = 1  # The message may have gone out.
CLOSED = N_("Meta says that the time for a reply is over. This can be sent once the customer writes again.")
UNAVAILABLE = N_("This person cannot be reached. They may have blocked the shop, or left the service.")
RESTRICTED = N_("Meta has restricted this account’s messages. See its status in Meta Business Suite.")
REASONS = {  # By subcode or code.
    **dict.fromkeys((2018278, 2534022, 131047), CLOSED),
    **dict.fromkeys((551, 1545041, 2018001, 131026), UNAVAILABLE),
    **dict.fromkeys((1893063, 368, 131031, 131048), RESTRICTED),
    2018300: N_("Another app controls this conversation. Make yours the default in Conversation Routing."),
    2018028: N_("Until the app passes Meta’s App Review, it can write only to people with a role in it."),
    131030: N_("A test number writes only to the recipients listed in the app. Add this one there."),
    131042: N_("Meta could not bill this message. Check the payment method in WhatsApp Manager."),
}

log = logging.getLogger(__name__)


class MetaChannel(ServiceChannel):
    """A channel with the secrets `token` and `app_secret`."""

    @property
    def address(self) -> str:
        """The Graph API without its version, so that the secrets outlast a change of that."""
        return settings.META_URL or "https://graph.facebook.com"

    def values_to_paste(self, link: Link) -> dict[str, str]:
        return super().values_to_paste(link) | {N_("Verify token"): self.derived_token(link, "verify")}

    def handshake(self, link: Link, query: Mapping[str, str]) -> str | None:
        is_ours = _same(query.get("hub.verify_token", ""), self.derived_token(link, "verify"))
        return query.get("hub.challenge") if is_ours and query.get("hub.mode") == "subscribe" else None

    def is_genuine(self, link: Link, headers: Mapping[str, str], body: bytes) -> bool:
        keys = [value for name, value in self.secrets_of(link).items() if name.endswith("app_secret")]
        given = headers.get("X-Hub-Signature-256", "")
        return any(_same(given, f"sha256={_signature(key, body)}") for key in keys if key)

    def call(self, link: Link, path: str, body: dict[str, Any] | None = None, **query: str) -> dict[str, Any]:
        """POST a body to the Graph API, or without one GET."""
        host, token = self.host(link), self.secrets_of(link)["token"]
        if host == self.address:  # An app may demand this proof, which also shows up a wrong app secret.
            query["appsecret_proof"] = _signature(self.secrets_of(link)["app_secret"], token.encode())
        answer = self.request(
            "GET" if body is None else "POST",
            f"{host}/{settings.META_VERSION}/{path}",
            params=query,
            json=body,
            headers={"Authorization": f"Bearer {token}".encode()},
        )
        if error := answer.get("error"):
            raise error_of(error, hide=token)
        return answer

    def host(self, link: Link) -> str:
        return self.address


def error_of(error: dict[str, Any], hide: str = "") -> SendError:
    """Explain one of Meta's errors by its codes, since the HTTP status says little."""
    code, words = error.get("code", UNKNOWN), str(error.get("message") or error.get("title") or "")
    if code in (0, 102, 190):
        return BadCredentials("Meta refused the access token, which may have expired. Enter a new one.")
    if "appsecret_proof" in words:
        return BadCredentials("The app secret is not that of the token’s app. Enter both again.")
    if reason := REASONS.get(error.get("error_subcode", 0)) or REASONS.get(code):
        return SendError(reason, is_final=True)
    if code in BUSY or code == TOO_FAST_FOR_ONE_PERSON:
        wait = timedelta(seconds=6 * (code == TOO_FAST_FOR_ONE_PERSON))
        return SendError("Meta is busy, or asks to send more slowly.", retry_after=wait)
    words = (words.replace(hide, "…") if hide else words)[:300]
    return SendError(
        f"Meta answered with error {code}: {words}", is_final=code != UNKNOWN, is_in_doubt=code == UNKNOWN
    )


def tag_of(part: Part) -> str:
    """Return what is attached to a message, and comes back in its echo or status."""
    return KEY_PREFIX + part.key


def key_in(tag: object) -> str:
    return word(tag).removeprefix(KEY_PREFIX) if str(tag).startswith(KEY_PREFIX) else ""


def read_each(items: Any, read: Callable[[Any], Iterator[T]]) -> Iterator[T]:
    """Read a batch's items, so that one which is not understood does not cost the others."""
    for item in items if isinstance(items, list) else ():
        try:
            yield from [*read(item)]
        except UNREADABLE as error:
            log.warning("An event from Meta was left out: %s", type(error).__name__)


def _signature(key: str, data: bytes) -> str:
    return hmac.new(key.encode(), data, "sha256").hexdigest()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
