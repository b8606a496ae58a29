"""A program's options and operands as data, and how arguments are read against them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from agents.policy.commands.effects import (
    INLINE,
    STARTS,
    Access,
    Concern,
    Effect,
    Reader,
    Runs,
    Starts,
    Touches,
)
from agents.policy.commands.verdicts import Rule

_STANDARD_INPUT = re.compile(r"-|/dev/stdin|/(dev|proc/self)/fd/\d+")
_FORK_LOOP = re.compile(r"\bfork\W{0,4}while\b|\b(while\W{1,3}(True|1)|loop)\W{1,20}(os\.)?fork\b")
_TAKE_THE_REST = ("command", "script", "package", "program")


def by_name(table: Mapping[str, Reader]) -> dict[str, Reader]:
    """Tables give several names to an entry by putting spaces between them."""
    return {name: reader for names, reader in table.items() for name in names.split()}


@dataclass
class Arguments:
    options: list[tuple[str, str | None]] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)

    def has(self, names: str) -> bool:
        return any(name in names.split() for name, _ in self.options)

    def values(self, names: str) -> list[str]:
        return [value for name, value in self.options if name in names.split() and value is not None]


@dataclass(frozen=True)
class Usage:
    """Options are named with spaces between. Whatever is not described is taken for a path that is read.

    `--x=` takes a value only when it is attached, and `--x:` takes a name before its value.
    """

    text: str = ""
    """Options whose value is not a path."""
    read: str = ""
    write: str = ""
    enter: str = ""
    run: str = ""
    """Options whose value is a shell command."""
    code: str = ""
    flags: str = ""
    """Options without a value, `*` allowed. Needed only before a command, a script or a subcommand."""
    risky: Mapping[str, str] = field(default_factory=dict)
    """Flags that need confirmation, and why."""
    risk: str = ""
    """Why the program itself needs confirmation, when no subcommand follows."""
    unless: str = ""
    """Flags with which it only reads."""
    operands: str = "read"
    """A role for each, the last repeating: text, read, write or enter; or, for all the rest,
    command, script (shell text), package (a command that need not be listed) or program (a source file)."""
    instead: str = ""
    """Options that stand in for the first operand."""
    subcommands: Mapping[str, Reader] = field(default_factory=dict)
    """`*` is any other."""

    def __call__(self, argv: Sequence[str]) -> Iterator[Effect]:
        return self.effects(self.split(argv))

    def split(self, argv: Sequence[str]) -> Arguments:
        arguments, rest = Arguments(), iter(argv)
        for word in rest:
            if word == "--":
                arguments.operands += rest
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                arguments.options.append(self._option(self._in_full(name), value if equals else None, rest))
            elif word.startswith("-") and word != "-":
                arguments.options += self._cluster(word, rest)
            else:
                arguments.operands += [word, *rest] if self._options_come_first else [word]
        return arguments

    def effects(self, arguments: Arguments) -> Iterator[Effect]:
        only_reads = arguments.has(self.unless)
        if self.risk and not only_reads and not (self.subcommands and arguments.operands):
            yield Concern(self.risk)
        for name, value in arguments.options:
            if name in self._risks:
                yield Concern(self._risks[name])
            if value is not None:
                yield from _as(self._roles.get(name, "read"), value)
            elif self._options_come_first and arguments.operands and not self._knows(name):
                # It may take the next word as its value, and then another word is the command.
                rule = Rule.SYNTAX if self.operands.endswith(("command", "script")) else Rule.RISK
                yield Concern(f"has an option that is not known, {name[:40]!a}", rule)
        if self.subcommands and arguments.operands:
            name, *rest = arguments.operands
            if rest != ["--help"]:
                yield from self._subcommands.get(name, self._subcommands["*"])(rest)
        else:
            yield from self._operands(arguments, only_reads)

    def _operands(self, arguments: Arguments, only_reads: bool) -> Iterator[Effect]:
        roles = self.operands.split()
        if arguments.has(self.instead):
            roles = roles[1:] or ["read"]
        if roles == ["program"] and not arguments.operands and not only_reads:
            yield from _rest_as("program", ["-"])
        for index, operand in enumerate(arguments.operands):
            role = roles[min(index, len(roles) - 1)]
            if role in _TAKE_THE_REST:
                yield from _rest_as(role, arguments.operands[index:])
                return
            yield from _as("read" if only_reads and role == "write" else role, operand)

    def _cluster(self, word: str, rest: Iterator[str]) -> Iterator[tuple[str, str | None]]:
        for index, letter in enumerate(word[1:], 2):
            name, attached = f"-{letter}", word[index:]
            if name in self._roles or attached.startswith(("/", "..", "~", "=", "@")):
                yield self._option(name, attached or None, rest)
                return
            yield name, None

    def _option(self, name: str, value: str | None, rest: Iterator[str]) -> tuple[str, str | None]:
        if value is None and name in self._roles and f"{name}=" not in self._declared:
            if f"{name}:" in self._declared:
                next(rest, None)
            value = next(rest, None)
        return name, value

    def _in_full(self, name: str) -> str:
        """Many programs take any unique beginning of an option. Only the stricter readings are tried."""
        if self._knows(name):
            return name
        strict = [*self._risks, *(option for option, role in self._roles.items() if role in ("write", "run"))]
        return next((option for option in [*strict, *self.instead.split()] if option.startswith(name)), name)

    def _knows(self, name: str) -> bool:
        flags = f"{self.flags} {self.unless} {self.instead} -[0-9] --help --version".split()
        return name in self._roles or name in self._risks or any(fnmatchcase(name, flag) for flag in flags)

    @cached_property
    def _declared(self) -> dict[str, str]:
        roles = ("text", "read", "write", "enter", "run", "code")
        return {option: role for role in roles for option in getattr(self, role).split()}

    @cached_property
    def _roles(self) -> dict[str, str]:
        return {option.rstrip("=:"): role for option, role in self._declared.items()}

    @cached_property
    def _risks(self) -> dict[str, str]:
        return {flag: why for flags, why in self.risky.items() for flag in flags.split()}

    @cached_property
    def _subcommands(self) -> dict[str, Reader]:
        return by_name(self.subcommands)

    @property
    def _options_come_first(self) -> bool:
        return bool(self.subcommands) or self.operands.endswith(_TAKE_THE_REST)


PLAIN = Usage()
TEXT = Usage(operands="text")


def _as(role: str, value: str) -> Iterator[Effect]:
    match role:
        case "read":
            yield Touches(value)
        case "write" if value != "-":
            yield Touches(value, Access.WRITE)
        case "enter":
            yield Touches(value, Access.ENTER)
        case "run":
            yield from (Concern(STARTS), Runs(value))
        case "code":
            yield Concern("is a fork bomb", Rule.HARD_BLOCK) if _FORK_LOOP.search(value) else Concern(INLINE)


def _rest_as(role: str, words: Sequence[str]) -> Iterator[Effect]:
    match role:
        case "command" | "package":
            yield Starts(words, is_package=role == "package")
        case "script":
            yield from _as("run", " ".join(words))
        case "program":
            if _STANDARD_INPUT.fullmatch(words[0]):
                yield Concern("runs whatever code its input holds")
            yield from PLAIN(words)
