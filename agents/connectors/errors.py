"""How a request to another system goes wrong. Each message names the cause and the next step."""

from collections.abc import Iterator
from contextlib import contextmanager

from console.errors import Refusal


class Rejected(Refusal):
    """The system said no to this request, and nothing happened."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class NotFound(Rejected):
    pass


class Broken(Rejected):
    """No request will work until an operator mends the connection."""


class TokenRejected(Broken):
    """The access token is renewed once, and the request sent again."""


class Throttled(Rejected):
    """It was not carried out, so even a write may be sent again after `wait` seconds."""

    def __init__(self, message: str, wait: float | None = None, code: str = "") -> None:
        super().__init__(message, code)
        self.wait = wait


class Unreachable(Rejected):
    """The request never left."""


class UnknownOutcomeError(Refusal):
    """A timeout, a server's error or a garbled answer. A write may have taken effect all the same."""


@contextmanager
def before_writing() -> Iterator[None]:
    """Goes around the reads that prepare a write. If one of them fails, nothing is in doubt."""
    try:
        yield
    except UnknownOutcomeError as doubt:
        raise Rejected(f"{doubt} Nothing was changed; try later.") from None
