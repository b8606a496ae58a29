"""What a program would do with its arguments, whatever the policy."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from agents.policy.commands.verdicts import Rule

CHANGES = "makes changes"
DELETES = "deletes files"
INLINE = "runs inline code"
INSTALLS = "installs, removes or fetches software"
OVERWRITES = "writes or overwrites files"
REMOTE = "sends data or changes something remote"
STARTS = "starts another program"


class Access(Enum):
    READ = auto()
    WRITE = auto()
    ERASE = auto()  # The folder and everything in it.
    ENTER = auto()


@dataclass(frozen=True)
class Touches:
    path: str
    access: Access = Access.READ


@dataclass(frozen=True)
class Starts:
    argv: Sequence[str]
    is_package: bool = False
    """Then it is part of what started it, and safeBins need not list it."""
    takes_input: bool = False
    """Then more arguments come from the pipe."""


@dataclass(frozen=True)
class Runs:
    script: str | None
    """Shell text, or None for whatever comes from the pipe."""


@dataclass(frozen=True)
class Concern:
    predicate: str
    rule: Rule = Rule.RISK
    """A risk needs confirmation. Any other rule denies."""


Effect = Touches | Starts | Runs | Concern
Reader = Callable[[Sequence[str]], Iterable[Effect]]
