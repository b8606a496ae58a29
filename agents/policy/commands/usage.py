"""Describes a program's options and operands as data, and derives a command's effects from that."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from agents.policy.commands.effects import (
    INLINE,
    STARTS,
    Access,
    Analyser,
    Concern,
    Effect,
    RunsScript,
    StartsProgram,
    UsesPath,
)
from agents.policy.commands.verdicts import Rule

_STANDARD_INPUT = re.compile(r"-|/dev/stdin|/(dev|proc/self)/fd/\d+")
_FORK_LOOP = re.compile(r"\bfork\W{0,4}while\b|\b(while\W{1,3}(True|1)|loop)\W{1,20}(os\.)?fork\b")
_REMAINDER_ROLES = ("command", "script", "package", "program")


def by_name(table: Mapping[str, Analyser]) -> dict[str, Analyser]:
    """Expand a table whose keys hold several names, separated by spaces, into one entry for each name."""
    return {name: reader for names, reader in table.items() for name in names.split()}


@dataclass
class Arguments:
    """A command line split into options and operands. The methods take names separated by spaces."""

    options: list[tuple[str, str | None]] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)

    def has(self, names: str) -> bool:
        return any(name in names.split() for name, _ in self.options)

    def values(self, names: str) -> list[str]:
        return [value for name, value in self.options if name in names.split() and value is not None]


@dataclass(frozen=True)
class Usage:
    """A description of a program's command line. Calling it with arguments yields their effects.

    Each field lists options, separated by spaces. Whatever is not described is taken for a path that is read.
    `--x=` takes a value only when it is attached, and `--x:` takes a name before its value.
    """

    text: str = ""
    """Options whose value is not a path."""
    read: str = ""
    write: str = ""
    enter: str = ""
    """Options whose value is a path that is read, one that is written, and a folder that is entered."""
    run: str = ""
    """Options whose value is a shell command."""
    code: str = ""
    """Options whose value is inline code."""
    flags: str = ""
    """Options without a value, `*` allowed. Needed only before a command, a script or a subcommand."""
    risky: Mapping[str, str] = field(default_factory=dict)
    """Flags that need confirmation, and why."""
    risk: str = ""
    """Why the program itself needs confirmation, when no subcommand follows."""
    unless: str = ""
    """Flags that make the program only read, which lifts `risk`."""
    operands: str = "read"
    """The role of each operand, the last one repeating: text, read, write or enter. These take all the rest:
    command, script (shell text), package (a command that need not be listed) and program (a source file)."""
    instead: str = ""
    """Options that replace the first operand, as `-e` replaces grep's pattern."""
    subcommands: Mapping[str, Analyser] = field(default_factory=dict)
    """The analyser of each subcommand. The key `*` stands for any other."""
    also: Callable[[Arguments], Iterable[Effect]] | None = None
    """Yields the further effects that the other fields cannot describe."""

    def __call__(self, argv: Sequence[str]) -> Iterator[Effect]:
        return self.effects(self.split(argv))

    def split(self, argv: Sequence[str]) -> Arguments:
        arguments, rest = Arguments(), iter(argv)
        for word in rest:
            if word == "--":
                arguments.operands += rest
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                arguments.options.append(
                    self._take_value(self._expand_abbreviation(name), value if equals else None, rest)
                )
            elif word.startswith("-") and word != "-":
                arguments.options += self._split_short_options(word, rest)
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
                yield from _value_effects(self._roles.get(name, "read"), value)
            elif self._options_come_first and arguments.operands and not self._is_known(name):
                # It may take the next word as its value, and then another word is the command.
                rule = Rule.SYNTAX if self.operands.endswith(("command", "script")) else Rule.RISK
                yield Concern(f"has an option that is not known, {name[:40]!a}", rule)
        if self.subcommands and arguments.operands:
            name, *rest = arguments.operands
            if rest != ["--help"]:
                yield from by_name(self.subcommands).get(name, self.subcommands["*"])(rest)
        else:
            yield from self._operand_effects(arguments, only_reads)
        if self.also:
            yield from self.also(arguments)

    def _operand_effects(self, arguments: Arguments, only_reads: bool) -> Iterator[Effect]:
        roles = self.operands.split()
        if arguments.has(self.instead):
            roles = roles[1:] or ["read"]
        if roles == ["program"] and not arguments.operands and not only_reads:
            yield from _remainder_effects("program", ["-"])
        for index, operand in enumerate(arguments.operands):
            role = roles[min(index, len(roles) - 1)]
            if role in _REMAINDER_ROLES:
                yield from _remainder_effects(role, arguments.operands[index:])
                return
            yield from _value_effects("read" if only_reads and role == "write" else role, operand)

    def _split_short_options(self, word: str, rest: Iterator[str]) -> Iterator[tuple[str, str | None]]:
        """Split a word such as `-xvf` into its options, the last of which may have a value."""
        for index, letter in enumerate(word[1:], 2):
            name, attached = f"-{letter}", word[index:]
            if name in self._roles or attached.startswith(("/", "..", "~", "=", "@")):
                yield self._take_value(name, attached or None, rest)
                return
            yield name, None

    def _take_value(self, name: str, value: str | None, rest: Iterator[str]) -> tuple[str, str | None]:
        if value is None and name in self._roles and f"{name}=" not in self._declared:
            if f"{name}:" in self._declared:
                next(rest, None)
            value = next(rest, None)
        return name, value

    def _expand_abbreviation(self, name: str) -> str:
        """Return the option that `name` abbreviates, since many programs take any unique prefix.

        Only the options that make a verdict stricter are tried.
        """
        if self._is_known(name):
            return name
        strict = [*self._risks, *(option for option, role in self._roles.items() if role in ("write", "run"))]
        return next((option for option in [*strict, *self.instead.split()] if option.startswith(name)), name)

    def _is_known(self, name: str) -> bool:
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

    @property
    def _options_come_first(self) -> bool:
        return bool(self.subcommands) or self.operands.endswith(_REMAINDER_ROLES)


PLAIN = Usage()
TEXT = Usage(operands="text")


def _value_effects(role: str, value: str) -> Iterator[Effect]:
    match role:
        case "read":
            yield UsesPath(value)
        case "write" if value != "-":
            yield UsesPath(value, Access.WRITE)
        case "enter":
            yield UsesPath(value, Access.ENTER)
        case "run":
            yield from (Concern(STARTS), RunsScript(value))
        case "code":
            yield Concern("is a fork bomb", Rule.HARD_BLOCK) if _FORK_LOOP.search(value) else Concern(INLINE)


def _remainder_effects(role: str, words: Sequence[str]) -> Iterator[Effect]:
    match role:
        case "command" | "package":
            yield StartsProgram(words, is_package=role == "package")
        case "script":
            yield from _value_effects("run", " ".join(words))
        case "program":
            if _STANDARD_INPUT.fullmatch(words[0]):
                yield Concern("runs whatever code its input holds")
            yield from PLAIN(words)
