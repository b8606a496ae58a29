"""The base class of MCP servers: listing their tools, calling them, and an operator's review of them."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any, ClassVar, Self

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from pydantic import ValidationError

from agents.connectors import health
from agents.connectors.base import MIN_SECRET, Connector, Family
from agents.connectors.errors import Broken, UnknownOutcomeError, Unreachable
from agents.connectors.mcp.catalogue import MAX_DESCRIPTION, Catalogue, Definition, Entry
from agents.connectors.mcp.limits import CREDENTIAL, RESERVED
from agents.connectors.mcp.outcomes import Answer
from agents.models import Connection
from console import live, problems
from console.changes import SYSTEM, Actor
from console.errors import Refusal
from console.text import N_

if TYPE_CHECKING:
    from agents.connectors.mcp.session import Session

OPEN_SECONDS = 10
DOWN_PAUSE = timedelta(minutes=1)  # How long calls fail at once after a server is found to be down.
MIN_UNNAMED_SECRET = 8  # A shorter value under a harmless name is a setting, such as "info".


class McpServer(Connector):
    family = Family.OWN_TOOLS
    name_help = N_("Its tools are named after it, as name__tool.")
    check_every = timedelta(minutes=15)
    extras = "agents/connections/mcp.html"
    test_seconds: ClassVar[float]

    @abstractmethod
    def session(self) -> "Session":
        """Create a session for one request to the server."""

    @property
    @abstractmethod
    def sealed_pairs(self) -> list[tuple[str, str]]:
        """The name and value of each secret header or environment variable."""

    @cached_property
    def catalogue(self) -> Catalogue:
        """The server's stored tools. Unreadable data counts as none, so turns go on until the next test."""
        try:
            return Catalogue.model_validate(self.learned.get("catalogue", {}))
        except ValidationError:
            return Catalogue()

    @property
    def learned(self) -> Mapping[str, Any]:
        """What is stored about this server. Empty if it was stored for another address."""
        learned: Mapping[str, Any] = self.connection.learned
        return learned if learned.get("of") == self.address else {}

    @property
    def offered_tools(self) -> list[Entry]:
        """The listed tools that pass the operator's include and exclude filters."""
        return [each for each in self.catalogue.listed if self._is_included(each.accepted.name)]

    def test(self) -> str:
        """List the server's tools, and store any that are new or changed."""
        try:
            listed = self.session().definitions(self.test_seconds)
        except Refusal:
            self.update(quiet_until=timezone.now() + DOWN_PAUSE)
            raise
        definitions = [self._redacted(each) for each in listed if self._is_included(each.name)]
        with self.locked() as current:
            if current.settings != self.settings:
                return N_("It answers, but its settings changed meanwhile. Test it again.")
            known = {(each.name, each.latest) for each in current.catalogue.entries}
            now = current.catalogue.relisted(self.connection.name, definitions)
            current._save_catalogue(now)
            current.update(quiet_until=None)
            fresh = [each for each in now.listed if (each.name, each.latest) not in known]
            if updates := {each.name: each.latest.digest for each in fresh}:
                current.announce(
                    SYSTEM, "tools", N_("learned new or changed tools of the MCP server"), tools=updates
                )
        changed = N_(f" {len(now.changed)} changed: read and accept that below.") if now.changed else ""
        return N_(f"It answers, and offers {len(now.listed)} tool{'s' * (len(now.listed) != 1)}.{changed}")

    def call(self, name: str, arguments: dict[str, Any]) -> Answer:
        if (until := self.connection.quiet_until) and until > timezone.now():
            # The last error may quote another person's call, so only the connection's page shows it.
            raise Unreachable(
                f"Nothing was sent, as {self.connection.name} is down. See it under Connections."
            )
        try:
            with health.tracking(self):
                return self.session().call(name, arguments, OPEN_SECONDS, self.settings["seconds"])
        except UnknownOutcomeError:  # Schedule a test, to tell a slow tool from a server that is down.
            self.update(check_at=timezone.now())
            raise
        except (Unreachable, Broken):
            self.update(check_at=timezone.now() + DOWN_PAUSE / 4, quiet_until=timezone.now() + DOWN_PAUSE)
            raise

    def extras_context(self) -> dict[str, object]:
        hinted = [entry for entry in self.catalogue.listed if entry.has_open_hint]
        return {
            "catalogue": self.catalogue,
            "hinted": hinted,
            "left_out": [each.partition(": ") for each in self.catalogue.left_out],
            "all_hints": _digest(hinted),
        }

    def act(self, actor: Actor, posted: Mapping[str, str]) -> str:
        """Accept a changed tool, or accept or withdraw a read-only hint.

        `posted["seen"]` is a digest of the page's definitions, so an operator accepts only what they saw.
        """
        with self.locked() as current:
            listed, decision = current.catalogue.listed, posted.get("do")
            chosen = [entry for entry in listed if entry.name == posted.get("tool")]
            if decision == "accept-hints":
                chosen = [entry for entry in listed if entry.has_open_hint]
            if not chosen or posted.get("seen") != _digest(chosen):
                raise Refusal("The server's tools changed after this page was drawn. Read them again.")
            edited, done = _apply_decision(decision, chosen)
            current._save_catalogue(current.catalogue.with_entries(edited))
            tools = {entry.name: entry.accepted.digest for entry in edited}
            current.announce(actor, str(decision), N_(f"{done} on the MCP server"), tools=tools)
        return N_(f"You {done}. It holds from the next call.")

    def on_save(self, former: Mapping[str, str]) -> None:
        if self.connection.name == RESERVED:
            raise Refusal(f"The tools of HTTP actions begin with “{RESERVED}”. Choose another name.")

    def close(self) -> None:
        """Clear the "tools changed" problem. The next test reports it again if it still applies."""
        problems.resolve(self.connection.shop, self._problem_key)

    def secret_values(self) -> set[str]:
        """Return the secret values, and also the token in "Bearer token" and the password in a URL."""
        return {
            part
            for name, value in self.sealed_pairs
            for part in (value, value.rpartition(" ")[2], *re.findall("://[^/:@]*:([^/@]+)@", value))
            if len(part) >= (MIN_SECRET if CREDENTIAL.search(name) else MIN_UNNAMED_SECRET)
        }

    @contextmanager
    def locked(self) -> Iterator[Self]:
        """Lock the connection's row, and yield a connector for its current values."""
        with transaction.atomic():
            row = Connection.objects.select_for_update(no_key=True).filter(pk=self.connection.pk).first()
            if row is None:
                raise Refusal(f"The connection “{self.connection.name}” has been removed.")
            yield type(self)(row)

    def learn(self, **facts: object) -> None:
        """Store facts about the server. The caller must hold `locked()`."""
        learned = {**self.learned, **facts, "of": self.address}
        if learned != self.connection.learned:
            self.update(learned=learned)
            live.publish(self.connection.shop_id, "connections")

    def pairs_in(self, field: str) -> dict[str, str]:
        return dict(json.loads(self.credentials.get(field, "{}")))

    def _save_catalogue(self, catalogue: Catalogue) -> None:
        """Store the catalogue, and report a problem while any changed tool awaits an operator."""
        self.learn(catalogue=catalogue.model_dump(mode="json"))
        shop, name = self.connection.shop, self.connection.name
        if not catalogue.changed:
            return problems.resolve(shop, self._problem_key)
        return problems.report(
            shop,
            self._problem_key,
            N_(f"The MCP server “{name}” has changed its tools"),
            N_(
                f"Models see the earlier wording of {', '.join(each.name for each in catalogue.changed[:5])}"
                f"{' and more' * (len(catalogue.changed) > 5)} until an operator accepts the new."
            ),
            reverse("connection", args=[shop.slug, name]),
        )

    def _is_included(self, name: str) -> bool:
        def is_in(key: str) -> bool:
            return any(fnmatchcase(name, each.strip()) for each in self.settings[key].split(","))

        return (not self.settings["include"] or is_in("include")) and not (name and is_in("exclude"))

    def _redacted(self, definition: Definition) -> Definition:
        description = self.redact(definition.description)[:MAX_DESCRIPTION]
        return definition.model_copy(
            update={"description": description, "parameters": self.redact(definition.parameters)}
        )

    @property
    def _problem_key(self) -> str:
        return f"connection-{self.connection.pk}-tools"


def _digest(entries: Sequence[Entry]) -> str:
    digests = [entry.latest.digest for entry in entries]
    return digests[0] if len(digests) == 1 else sha256("".join(digests).encode()).hexdigest()


def _apply_decision(decision: str | None, chosen: list[Entry]) -> tuple[list[Entry], str]:
    """Apply an operator's decision. Returns the edited entries, and a phrase that says what was done."""
    first, names = chosen[0], ", ".join(entry.name for entry in chosen)
    match decision:
        case "accept-hint" | "accept-hints" if first.has_open_hint:
            edited = [entry.model_copy(update={"is_read_only": True}) for entry in chosen]
            return edited, N_(f"accepted the read-only hint of {names}")
        case "withdraw-hint" if first.is_read_only:
            return [first.model_copy(update={"is_read_only": False})], N_(
                f"withdrew the read-only hint of {first.name}"
            )
        case "accept-change" if first.changed:
            return [Entry(name=first.name, accepted=first.changed)], N_(
                f"accepted the new definition of {first.name}"
            )
    raise Refusal("That has been decided already. The page is up to date now.")
