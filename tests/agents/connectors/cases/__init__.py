"""The inputs of the contract test.

Each HTTP connector has a module here, which names its `Case` in `CASE`.
"""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    kind: str
    server: Callable
    """Makes the stand-in, with whatever `read` and `write` need in it."""
    typed: Callable
    """Returns what an operator would type into the form to connect to the stand-in."""
    wrong: dict
    """Credentials that the stand-in refuses."""
    read: tuple[str, dict]
    """A tool and its arguments. It succeeds for staff."""
    write: tuple[str, dict]
    effects: Callable
    """Returns how many times the write has taken effect in the stand-in."""
    reads_back: bool
    """Whether a write whose answer was lost can be found afterwards."""
    renews: bool
    """Whether it gets its own access tokens."""
    anothers: tuple[str, dict] | None = None
    """A call on a record that is somebody's, and that a stranger must not reach."""
    proof: dict | None = None
    """The further arguments by which its owner proves that it is theirs."""
    reader: Callable | None = None
    """Where a connection has one tool: like `typed`, for a second one named "reader", which serves `read`."""
