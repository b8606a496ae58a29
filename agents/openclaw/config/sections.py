"""Takes typed values out of a parsed file. A problem is reported by key and line, never by value."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NoReturn

from agents.openclaw.config.syntax import Node, line_of
from agents.policy.rules import MAX_ENTRIES
from agents.policy.tool_names import did_you_mean
from console.errors import Refusal
from console.text import N_

MAX_FINDINGS = 100
MAX_LENGTH = 200
MAX_ENTRIES_IN_ALL = 10_000
INCLUDE = "$include"


@dataclass(frozen=True)
class Keys:
    """The keys that OpenClaw defines for one kind of object, separated by spaces."""

    read: str
    unapplied: str = ""
    """These restrict tools in OpenClaw and not here, so each gets a warning."""
    unused: str = ""
    """These have no bearing on policy, and are only kept for export."""


@dataclass(frozen=True)
class Finding:
    """A warning about the file that does not stop its import."""

    line: int
    key: str
    sentence: str

    def __str__(self) -> str:
        return f"Line {self.line}, {self.key}: {self.sentence}"


class InvalidValue(Refusal):
    """Raised for a value of the wrong type or size."""

    def __init__(self, line: int, key: str, problem: str) -> None:
        super().__init__(N_(f"On line {line}, {key} {problem}"))
        self.line, self.key, self.problem = line, key, problem


@dataclass
class Report:
    """Collects the warnings and unused keys of one file, and counts its list entries against the limit."""

    text: str
    first_line: int = 1
    findings: list[Finding] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    entries: int = 0

    @property
    def is_full(self) -> bool:
        return len(self.findings) >= MAX_FINDINGS

    def add(self, finding: Finding) -> None:
        if len(self.findings) == MAX_FINDINGS - 1:
            last = finding.sentence + " " + N_(f"Only the first {MAX_FINDINGS} findings are listed.")
            finding = replace(finding, sentence=last)
        if not self.is_full:
            self.findings.append(finding)

    def line(self, node: Node) -> int:
        return self.first_line - 1 + line_of(self.text, node.start)


@dataclass(frozen=True)
class Section:
    """An object in the file, with typed accessors for its members. An absent one reads as empty."""

    report: Report
    node: Node
    path: str = ""

    @property
    def members(self) -> dict[str, Node]:
        return self.node.value if isinstance(self.node.value, dict) else {}

    def path_of(self, key: str) -> str:
        shown = "".join(each if each.isprintable() else "?" for each in key[:60])
        return f"{self.path}.{shown}" if self.path else shown

    def warn(self, key: str, sentence: str, at: Node | None = None) -> None:
        if not self.report.is_full:
            line = self.report.line(at or self.members.get(key, self.node))
            self.report.add(Finding(line, self.path_of(key), sentence))

    def refuse(self, key: str, problem: str, at: Node | None = None) -> NoReturn:
        line = self.report.line(at or self.members.get(key, self.node))
        raise InvalidValue(line, self.path_of(key), problem)

    def check_keys(self, keys: Keys) -> "Section":
        """Report the keys that are repeated, unknown or not applied."""
        self.check_repeats_and_includes()
        read, unapplied, unused = keys.read.split(), keys.unapplied.split(), keys.unused.split()
        for key in self.members:
            if key in unused:
                self.report.unused.append(self.path_of(key))
            elif key in unapplied:
                self.warn(
                    key, N_("Kept, but not applied: what it restricts in OpenClaw is not restricted here.")
                )
            elif key not in read and key != INCLUDE and not self.report.is_full:
                hint = did_you_mean(key, sorted(read + unapplied + unused))
                self.warn(key, N_("Unknown key. It is kept, and has no effect.") + hint)
        return self

    def check_repeats_and_includes(self) -> None:
        for key, count in Counter(item.key for item in self.node.items).items():
            if count > 1:
                self.warn(key, N_(f"Written {count} times. Only the last counts, as in OpenClaw."))
        if INCLUDE in self.members:
            self.warn(INCLUDE, N_("Kept, but not followed: rules in the included file are not applied."))

    def section(self, key: str, node: Node | None = None) -> "Section":
        node = node or self.node.get(key) or Node({}, self.node.start, self.node.start)
        if not isinstance(node.value, dict):
            self.refuse(key, N_("must be an object, in { }."), node)
        return Section(self.report, node, self.path_of(key))

    def elements(self, key: str, example: str) -> list[Node] | None:
        if (node := self._member(key)) is None:
            return None
        if not isinstance(node.value, list):
            self.refuse(key, N_(f"must be a list, such as {example}."))
        return node.value

    def names(self, key: str) -> tuple[str, ...] | None:
        """Return a list of strings, or None if it is absent. Blank ones are dropped, as in OpenClaw."""
        nodes = self.elements(key, '["one", "another"]')
        if nodes is None:
            return None
        self.report.entries += len(nodes)
        if len(nodes) > MAX_ENTRIES or self.report.entries > MAX_ENTRIES_IN_ALL:
            self.refuse(
                key, N_(f"is too long. A list holds {MAX_ENTRIES} names, a file {MAX_ENTRIES_IN_ALL:,}.")
            )
        return tuple(
            filter(None, (self._checked_text(f"{key}[{index}]", node) for index, node in enumerate(nodes)))
        )

    def text(self, key: str) -> str | None:
        node = self._member(key)
        return None if node is None else self._checked_text(key, node)

    def choice(self, key: str, choices: Collection[str]) -> str | None:
        text = self.text(key)
        if text is not None and text.lower() not in choices:
            hint = " " + N_("Variables are never expanded.") if "${" in text else did_you_mean(text, choices)
            self.refuse(key, N_(f"must be one of {', '.join(choices)}.") + hint)
        return text and text.lower()

    def flag(self, key: str) -> bool | None:
        if (node := self._member(key)) is None:
            return None
        if not isinstance(node.value, bool):
            self.refuse(key, N_("must be true or false, without quotes."))
        return node.value

    def _member(self, key: str) -> Node | None:
        """Return a member, or None if it is absent or only includes another file."""
        node = self.node.get(key)
        if node and node.get(INCLUDE):
            self.section(key).check_repeats_and_includes()
            return None
        return node

    def _checked_text(self, key: str, node: Node) -> str:
        if not isinstance(node.value, str):
            self.refuse(key, N_("must be text, in quotes."), node)
        text = node.value.strip()
        if len(text) > MAX_LENGTH or "\0" in text:
            self.refuse(key, N_(f"must be plain text of at most {MAX_LENGTH} characters."), node)
        if "${" in text.replace("$${", ""):
            self.warn(key, N_("Variables are never expanded, so this is taken as written."), node)
        return text
