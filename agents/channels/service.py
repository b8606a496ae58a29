"""The contract of messaging services that are reached over HTTP, and that report by webhook or to a poll.

A subclass translates between the service and `events` and `Part`. It stores nothing, and needs no route,
template or migration. `keepword channels` runs its calls on threads.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from typing import Any, ClassVar, TypeVar

import httpx2
from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agents.base.outgoing import Part, SendError
from agents.channels import links, receiving
from agents.channels.events import UNREADABLE, Event, Pressed
from agents.channels.persistent import Account, OpenConnection, PersistentChannel, StatusCallback, in_thread
from agents.models import Link
from console import outbound
from console.database import release_connection
from console.errors import Refusal
from console.text import N_

REQUEST_SECONDS = 20
RENEW_SECONDS = 1800  # Meta ends a subscription after an hour of failed webhooks.
ECHO_WAIT = timedelta(seconds=30)
MAX_ANSWER_BYTES = 4 * 1024 * 1024
RETRY_SECONDS = (1, 3)  # An open connection outlasts this many failed calls in a row.

T = TypeVar("T")

log = logging.getLogger(__name__)


class BadCredentials(SendError):
    """The service refuses the link's credentials, so nothing works until an operator replaces them."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, is_final=True)


class ServiceChannel(PersistentChannel):
    """A messaging service. Every method that calls it raises `SendError` if that fails."""

    extras = "agents/channels/service.html"
    reconnects_on_edit = True
    forged_status: ClassVar[int] = 403  # The answer to a webhook whose signature is wrong.

    def identify(self, link: Link) -> Account:
        """Check the credentials without changing anything, and return whose they are."""
        raise NotImplementedError

    def subscribe(self, link: Link) -> None:
        """Have the service report to us, and renew what expires. It is called every half hour."""

    def is_genuine(self, link: Link, headers: Mapping[str, str], body: bytes) -> bool:
        """Whether a webhook's raw bytes are signed with the link's secret."""
        raise NotImplementedError

    def events(self, payload: Any) -> Iterable[Event]:
        """Read a webhook's JSON, leaving out whatever is not understood. It makes no query or request."""
        raise NotImplementedError

    def send(self, link: Link, part: Part) -> str:
        """Send one message, and return the service's id for it."""
        raise NotImplementedError

    def handshake(self, link: Link, query: Mapping[str, str]) -> str | None:
        """Return the answer to a GET with which the service checks the webhook's address, if it is right."""
        return None

    def is_polled(self, link: Link) -> bool:
        return False

    def poll(self, link: Link, cursor: str) -> tuple[list[Event], str]:
        """Wait a few seconds for events, and return them with the cursor that acknowledges them."""
        raise NotImplementedError

    def acknowledge(self, link: Link, press: Pressed) -> None:
        """Stop the spinner on a button that was pressed, if the service shows one."""

    def find_sent(self, link: Link, part: Part, since: datetime) -> bool | None:
        """Look for a message whose send was not answered. Returns None if there is no way to be sure."""
        return None

    def show_typing(self, link: Link, customer: str) -> None:
        """Show the customer that a reply is being written, if the service can."""

    def name_of(self, link: Link, customer: str) -> str:
        """Look up a customer's name, if events do not carry it."""
        return ""

    def values_to_paste(self, link: Link) -> dict[str, str]:
        """Return what the operator copies into the service's own console, by label."""
        return {N_("Webhook address"): self.webhook_url(link)}

    def identify_own(self, link: Link) -> Account:
        """Return a link's account, unless another agent has it. That one may be another shop's."""
        account = self.identify(link)
        if links.holder_of(self.kind, account.id) not in (None, link):
            raise BadCredentials(
                f"Another agent is already connected to {account.name}. Switch off its {self.label} channel "
                "and choose Test, or use another account."
            )
        return account

    def read(self, payload: Any) -> list[Event]:
        """Return a payload's events. One that cannot be read is left out, or it would hold back the rest."""
        found: list[Event] = []
        try:
            found.extend(self.events(payload))
        except UNREADABLE as error:
            log.warning("An event from %s was left out: %s", self.label, type(error).__name__)
        return found

    def receive(self, link: Link, events: Sequence[Event]) -> None:
        receiving.receive(link, events)
        for press in (each for each in events if isinstance(each, Pressed)):
            with suppress(SendError, Refusal):
                self.acknowledge(link, press)

    def webhook_url(self, link: Link) -> str:
        return f"{settings.PUBLIC_URL}{reverse('channel-webhook', args=[link.uid])}"

    def derived_token(self, link: Link, purpose: str) -> str:
        """Return a token of our own choosing for a link, which therefore need not be stored."""
        return salted_hmac(f"channel {purpose}", str(link.uid), algorithm="sha256").hexdigest()

    def request(self, method: str, url: str, **options: Any) -> dict[str, Any]:
        """Call the service, and return the JSON object that it answers with, whatever the status.

        No error quotes the URL, which may hold a token.
        """
        release_connection()
        client, label = outbound.client(trusted=True, most=MAX_ANSWER_BYTES), self.label
        try:
            response = client.request(method, url, timeout=REQUEST_SECONDS, **options)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise SendError(f"{label} could not be reached. Check this server’s network.") from None
        except httpx2.InvalidURL:
            raise BadCredentials("The token has characters that none has. Enter it again.") from None
        except httpx2.HTTPError:
            raise SendError(f"{label} did not answer.", is_in_doubt=True) from None
        with suppress(ValueError):
            if isinstance(answer := response.json(), dict):
                return answer
        status = response.status_code
        raise SendError(f"{label} answered with status {status}.", is_in_doubt=not response.is_client_error)

    def test(self, link: Link) -> str:
        try:
            account = self.identify_own(link)
        except SendError as error:
            raise Refusal(str(error)) from None
        return N_(f"{self.label} accepts the credentials of {account.name}.")

    def extras_context(self, link: Link) -> dict[str, object]:
        is_reachable = self.is_polled(link) or settings.PUBLIC_URL.startswith("https://")
        return {"channel": self, "to_paste": self.values_to_paste(link), "is_reachable": is_reachable}

    @asynccontextmanager
    async def open(self, link: Link, report: StatusCallback) -> AsyncIterator[OpenConnection]:
        connection = _Connection(self, link, report)
        async with _as_connection_error():
            await report(await in_thread(connection.renew))
        yield connection


class _Connection:
    def __init__(self, channel: ServiceChannel, link: Link, report: StatusCallback) -> None:
        self.channel, self.link, self.report = channel, link, report

    def renew(self) -> Account:
        self.channel.subscribe(self.link)
        account = self.channel.identify_own(self.link)
        self.renew_at = time.monotonic() + RENEW_SECONDS
        return account

    async def listen(self) -> None:
        cursor = ""
        while True:
            if self.channel.is_polled(self.link):
                events, cursor = await _with_retries(self.channel.poll, self.link, cursor)
                await in_thread(self.channel.receive, self.link, events)
            else:
                await asyncio.sleep(self.renew_at - time.monotonic())
            if time.monotonic() >= self.renew_at:
                await self.report(await _with_retries(self.renew))

    async def send(self, part: Part) -> str:
        try:
            return await in_thread(self.channel.send, self.link, part)
        except BadCredentials as error:
            await in_thread(links.mark_failed, self.link, str(error))
            raise

    async def has_arrived(self, part: Part, since: datetime) -> bool:
        with suppress(SendError):
            if (found := await in_thread(self.channel.find_sent, self.link, part, since)) is not None:
                return found
        label = self.channel.label
        if self.channel.capabilities.has_echoes and timezone.now() - since < ECHO_WAIT:
            raise SendError(f"Waiting for {label} to say whether this arrived.", is_in_doubt=True)
        raise SendError(
            f"{label} did not say whether this arrived, so it was not repeated. Send it again only if the "
            "customer does not have it.",
            is_final=True,
        )

    async def show_typing(self, place: str) -> None:
        await in_thread(self._greet, place)

    def _greet(self, customer: str) -> None:
        """Show that a reply is coming, and meanwhile learn the name of a new customer."""
        with suppress(SendError):
            self.channel.show_typing(self.link, customer)
        with suppress(SendError):
            if unnamed := receiving.unnamed(self.link, customer).first():
                receiving.rename(unnamed, self.channel.name_of(self.link, customer))


async def _with_retries(call: Callable[..., T], *arguments: object) -> T:
    """Make a call of an open connection. Ending that at one failure would alert staff and cut sends short."""
    async with _as_connection_error():
        for seconds in RETRY_SECONDS:
            try:
                return await in_thread(call, *arguments)
            except SendError as error:
                if error.is_final:
                    raise
            await asyncio.sleep(seconds)
        return await in_thread(call, *arguments)


@asynccontextmanager
async def _as_connection_error() -> AsyncIterator[None]:
    """Raise a failed call in the way that `PersistentChannel.open` says."""
    try:
        yield
    except SendError as error:
        raise (Refusal if error.is_final else ConnectionError)(str(error)) from None
