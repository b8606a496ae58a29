"""What both kinds of MCP server share: learning their tools, calling them, and an operator's word on them."""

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
from console.changes import SYSTEM, Actor, announce
from console.errors import Refusal

if TYPE_CHECKING:
    from agents.connectors.mcp.session import Session

OPEN_SECONDS = 10
REST = timedelta(minutes=1)  # For how long a server that is down is not tried by any call.
MIN_UNNAMED_SECRET = 8  # A shorter value under a harmless name is a setting, such as "info".


class McpServer(Connector):
    family = Family.OWN_TOOLS
    name_help = "Its tools are named after it, as name__tool."
    check_every = timedelta(minutes=15)
    extras = "agents/connections/mcp.html"
    test_seconds: ClassVar[float]

    @abstractmethod
    def session(self) -> "Session": ...

    @property
    @abstractmethod
    def sealed_pairs(self) -> list[tuple[str, str]]:
        """Each header or variable by itself."""

    @cached_property
    def catalogue(self) -> Catalogue:
        """One that cannot be read must not stop the agents' turns. The next test learns it afresh."""
        try:
            return Catalogue.model_validate(self.learned.get("catalogue", {}))
        except ValidationError:
            return Catalogue()

    @property
    def learned(self) -> Mapping[str, Any]:
        """Nothing that was learned or accepted of one server holds for another."""
        learned: Mapping[str, Any] = self.connection.learned
        return learned if learned.get("of") == self.address else {}

    @property
    def offered_tools(self) -> list[Entry]:
        return [each for each in self.catalogue.listed if self._wants(each.accepted.name)]

    def test(self) -> str:
        try:
            listed = self.session().definitions(self.test_seconds)
        except Refusal:
            self.note(quiet_until=timezone.now() + REST)
            raise
        definitions = [self._cleaned(each) for each in listed if self._wants(each.name)]
        with self.locked() as current:
            if current.settings != self.settings:
                return "It answers, but its settings changed meanwhile. Test it again."
            before, now = current.catalogue, current.catalogue.relisted(self.connection.name, definitions)
            current._keep(now)
            current.note(quiet_until=None)
            if news := {each.name: each.latest.digest for each in now.listed if not _knew(before, each)}:
                current.announce(SYSTEM, "tools", "learned new or changed tools of", tools=news)
        changed = f" {len(now.changed)} changed: read and accept that below." if now.changed else ""
        return f"It answers, and offers {len(now.listed)} tool{'s' * (len(now.listed) != 1)}.{changed}"

    def call(self, name: str, arguments: dict[str, Any]) -> Answer:
        if (until := self.connection.quiet_until) and until > timezone.now():
            # Its last error may quote another person's call, so only its page shows that.
            raise Unreachable(
                f"Nothing was sent, as {self.connection.name} is down. See it under Connections."
            )
        try:
            with health.tracking(self):
                return self.session().call(name, arguments, OPEN_SECONDS, self.settings["seconds"])
        except UnknownOutcomeError:  # One tool may be slow, or the whole server. A test tells which.
            self.note(check_at=timezone.now())
            raise
        except (Unreachable, Broken):
            self.note(check_at=timezone.now() + REST / 4, quiet_until=timezone.now() + REST)
            raise

    def extras_context(self) -> dict[str, object]:
        hinted = [entry for entry in self.catalogue.listed if entry.has_open_hint]
        return {"catalogue": self.catalogue, "hinted": hinted, "all_hints": _seen(hinted)}

    def act(self, actor: Actor, posted: Mapping[str, str]) -> str:
        """`seen` is a digest of what the page showed, so that nothing else can be accepted."""
        with self.locked() as current:
            listed, do = current.catalogue.listed, posted.get("do")
            chosen = [entry for entry in listed if entry.name == posted.get("tool")]
            if do == "accept-hints":
                chosen = [entry for entry in listed if entry.has_open_hint]
            if not chosen or posted.get("seen") != _seen(chosen):
                raise Refusal("The server's tools changed after this page was drawn. Read them again.")
            edited, did = _decided(do, chosen)
            current._keep(current.catalogue.with_entries(edited))
            tools = {entry.name: entry.accepted.digest for entry in edited}
            current.announce(actor, str(do), f"{did} {', '.join(tools)} on", tools=tools)
        return f"You {did} {', '.join(tools)}. It holds from the next call."

    def on_save(self, former: Mapping[str, str]) -> None:
        if self.connection.name == RESERVED:
            raise Refusal(f"The tools of HTTP actions begin with “{RESERVED}”. Choose another name.")

    def close(self) -> None:
        """Its next test raises the flag again, if that still applies."""
        problems.resolve(self.connection.shop, self._problem_key)

    def secret_values(self) -> set[str]:
        """Also the token in "Bearer token", and the password in an address."""
        return {
            part
            for name, value in self.sealed_pairs
            for part in (value, value.rpartition(" ")[2], *re.findall("://[^/:@]*:([^/@]+)@", value))
            if len(part) >= (MIN_SECRET if CREDENTIAL.search(name) else MIN_UNNAMED_SECRET)
        }

    @contextmanager
    def locked(self) -> Iterator[Self]:
        """It as it is now."""
        with transaction.atomic():
            row = Connection.objects.select_for_update(no_key=True).filter(pk=self.connection.pk).first()
            if row is None:
                raise Refusal(f"The connection “{self.connection.name}” has been removed.")
            yield type(self)(row)

    def learn(self, **facts: object) -> None:
        """Under its lock."""
        learned = {**self.learned, **facts, "of": self.address}
        if learned != self.connection.learned:
            self.note(learned=learned)
            live.publish(self.connection.shop_id, "connections")

    def announce(self, actor: Actor, action: str, did: str, **details: Any) -> None:
        name = self.connection.name
        summary = f"{did} the MCP server {name}"
        announce(
            self.connection.shop, actor, f"connection.{action}", f"connection:{name}", summary, **details
        )

    def pairs_in(self, field: str) -> dict[str, str]:
        return dict(json.loads(self.credentials.get(field, "{}")))

    def _keep(self, catalogue: Catalogue) -> None:
        self.learn(catalogue=catalogue.model_dump(mode="json"))
        shop, name = self.connection.shop, self.connection.name
        if not catalogue.changed:
            return problems.resolve(shop, self._problem_key)
        return problems.report(
            shop,
            self._problem_key,
            f"The MCP server “{name}” has changed its tools",
            f"Models see the earlier wording of {', '.join(each.name for each in catalogue.changed[:5])}"
            f"{' and more' * (len(catalogue.changed) > 5)} until an operator accepts the new.",
            reverse("connection", args=[shop.slug, name]),
        )

    def note(self, **fields: object) -> None:
        vars(self.connection).update(fields)
        Connection.objects.filter(pk=self.connection.pk).update(**fields)

    def _wants(self, name: str) -> bool:
        def is_in(key: str) -> bool:
            return any(fnmatchcase(name, each.strip()) for each in self.settings[key].split(","))

        return (not self.settings["include"] or is_in("include")) and not (name and is_in("exclude"))

    def _cleaned(self, definition: Definition) -> Definition:
        description = self.redact(definition.description)[:MAX_DESCRIPTION]
        return definition.model_copy(
            update={"description": description, "parameters": self.redact(definition.parameters)}
        )

    @property
    def _problem_key(self) -> str:
        return f"connection-{self.connection.pk}-tools"


def _seen(entries: Sequence[Entry]) -> str:
    digests = [entry.latest.digest for entry in entries]
    return digests[0] if len(digests) == 1 else sha256("".join(digests).encode()).hexdigest()


def _knew(catalogue: Catalogue, entry: Entry) -> bool:
    return any((each.name, each.latest) == (entry.name, entry.latest) for each in catalogue.entries)


def _decided(do: str | None, chosen: list[Entry]) -> tuple[list[Entry], str]:
    first = chosen[0]
    match do:
        case "accept-hint" | "accept-hints" if first.has_open_hint:
            edited = [entry.model_copy(update={"is_read_only": True}) for entry in chosen]
            return edited, "accepted the read-only hint of"
        case "withdraw-hint" if first.is_read_only:
            return [first.model_copy(update={"is_read_only": False})], "withdrew the read-only hint of"
        case "accept-change" if first.changed:
            return [Entry(name=first.name, accepted=first.changed)], "accepted the new definition of"
    raise Refusal("That has been decided already. The page is up to date now.")
