"""The things that a program can do with its arguments, described apart from any policy."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from agents.policy.commands.verdicts import Rule
from console.text import N_

# Common reasons for a `Concern`. Each ends a sentence about the command.
CHANGES = N_("makes changes")
DELETES = N_("deletes files")
INLINE = N_("runs inline code")
INSTALLS = N_("installs, removes or fetches software")
OVERWRITES = N_("writes or overwrites files")
REMOTE = N_("sends data or changes something remote")
STARTS = N_("starts another program")


class Access(Enum):
    READ = auto()
    WRITE = auto()
    ERASE = auto()  # The folder and everything in it.
    ENTER = auto()


@dataclass(frozen=True)
class UsesPath:
    path: str
    access: Access = Access.READ


@dataclass(frozen=True)
class StartsProgram:
    argv: Sequence[str]
    is_package: bool = False
    """Whether it counts as part of what started it, as with `npx`, so that safeBins need not list it."""
    takes_input: bool = False
    """Whether more arguments come from the pipe, as with `xargs`."""


@dataclass(frozen=True)
class RunsScript:
    """The program hands text to a shell."""

    script: str | None
    """None stands for whatever comes from the pipe."""


@dataclass(frozen=True)
class Concern:
    """The program does something that needs confirmation or is denied. `predicate` says what."""

    predicate: str
    rule: Rule = Rule.RISK
    """A risk needs confirmation. Any other rule denies."""


Effect = UsesPath | StartsProgram | RunsScript | Concern
Analyser = Callable[[Sequence[str]], Iterable[Effect]]
"""Takes a program's arguments, and yields what the program would do with them."""
