"""Services whose owner grants access by OAuth with PKCE, and whose refresh token may work only once.

The tokens are one of the link's secrets. They are always read afresh, since a runner's `Link` is stale.
"""

import time
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.urls import reverse
from pydantic import BaseModel, Field

from agents.base.outgoing import SendError
from agents.channels import links
from agents.channels.service import BadCredentials, ServiceChannel
from agents.connectors.base import one_at_a_time
from agents.connectors.errors import Throttled
from agents.connectors.tokens import PAUSE_SECONDS, SAVE_ATTEMPTS
from agents.models import Link
from console.changes import Actor
from console.database import release_connection
from console.errors import Refusal
from console.text import N_

MARGIN_SECONDS = 2 * 3600  # Several of the runner's half-hourly checks fall within it.


class Tokens(BaseModel, frozen=True):
    app: str  # The app that they were granted to.
    access: str = Field(repr=False)
    refresh: str = Field(repr=False)
    expires_at: float


class OAuthChannel(ServiceChannel):
    """A service with an Authorise button. Its form has `app_id`, and its `secrets` have `"tokens": None`."""

    def authorization_url(self, link: Link, state: str, challenge: str) -> str:
        """Return the service's page on which the owner grants access."""
        raise NotImplementedError

    def exchange(self, link: Link, code: str, verifier: str) -> Tokens:
        raise NotImplementedError

    def refresh(self, link: Link, token: str) -> Tokens:
        raise NotImplementedError

    def values_to_paste(self, link: Link) -> dict[str, str]:
        return {N_("Callback address"): callback_url(), **super().values_to_paste(link)}

    def is_being_set_up(self, link: Link) -> bool:
        with suppress(Refusal):  # Secrets that cannot be opened are a problem.
            return not self._tokens_of(link)
        return False

    def extras_context(self, link: Link) -> dict[str, object]:
        return {**super().extras_context(link), "can_authorize": True}

    def authorize(self, actor: Actor, link: Link, code: str, verifier: str) -> None:
        """Exchange the code that the owner came back with for tokens, and store them."""
        try:
            with self._renewal_lock(link):  # The exchange may end the tokens that a sender would renew.
                links.authorize(actor, link, tokens=self.exchange(link, code, verifier).model_dump_json())
        except SendError as error:
            raise Refusal(str(error)) from None

    def access_token(self, link: Link, *, rejected: str = "", may_renew: bool = True) -> str:
        """Return the access token, renewing it first if it is about to expire or equal to `rejected`.

        One thread renews, under a lock. The others wait, and then find the new token.
        """

        def is_usable(tokens: Tokens) -> bool:
            is_due = may_renew and tokens.expires_at < time.time() + MARGIN_SECONDS
            return tokens.access != rejected and not is_due

        if is_usable(tokens := self._current(link)[1]):
            return tokens.access
        with self._renewal_lock(link):
            current, tokens = self._current(link)
            if may_renew and not is_usable(tokens):
                renewed = self.refresh(current, tokens.refresh)
                self._save_patiently(link, tokens, renewed)
                return renewed.access
        return tokens.access

    def _current(self, link: Link) -> tuple[Link, Tokens]:
        current = Link.objects.filter(pk=link.pk).first()
        tokens = self._tokens_of(current) if current else None
        if not (current and tokens and tokens.app == current.settings["app_id"]):
            raise BadCredentials(f"{self.label} has not granted access yet. Choose Authorise.")
        return current, tokens

    def _tokens_of(self, link: Link) -> Tokens | None:
        stored = self.secrets_of(link)["tokens"]
        return Tokens.model_validate_json(stored) if stored else None

    @contextmanager
    def _renewal_lock(self, link: Link) -> Iterator[None]:
        """Lock by name. A lock on the row would stall webhooks and leases while the service answers."""
        busy = N_(f"Signing in to {self.label} takes long. Try again.")
        try:
            with one_at_a_time(f"token {link.uid}", busy):
                yield
        except Throttled:
            raise SendError(busy) from None

    def _save_patiently(self, link: Link, spent: Tokens, renewed: Tokens) -> None:
        """Wait out a short database outage, since the old refresh token no longer works."""
        for _ in range(SAVE_ATTEMPTS - 1):
            try:
                return self._save(link, spent, renewed)
            except (OperationalError, InterfaceError):
                release_connection()
                time.sleep(PAUSE_SECONDS)
        return self._save(link, spent, renewed)

    @transaction.atomic(durable=True)
    def _save(self, link: Link, spent: Tokens, renewed: Tokens) -> None:
        """Commit the new tokens alone, keeping whatever an operator has entered meanwhile."""
        for current in links.lockable().filter(pk=link.pk):
            if self._tokens_of(current) == spent:
                self.set_secrets(current, tokens=renewed.model_dump_json())
                current.save(update_fields=["secret"])


def callback_url() -> str:
    """Return where the owner comes back. It is the same for every link, since an app lists only one."""
    return settings.PUBLIC_URL + reverse("channel-authorized")


def challenge_of(verifier: str) -> str:
    return urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=")
