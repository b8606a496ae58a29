"""The errors of a request to an outside system. Each message names the cause and the next step."""

from collections.abc import Iterator
from contextlib import contextmanager

from console.errors import Refusal


class Rejected(Refusal):
    """The request was not carried out, so nothing changed in the outside system."""

    code = ""  # The system's own name for the error, where its connector needs that.


class NotFound(Rejected):
    pass


class Broken(Rejected):
    """No request will work until an operator fixes the connection."""


class TokenRejected(Broken):
    """The access token was refused. `HttpConnector` renews it once and sends the request again."""


class Throttled(Rejected):
    """The system is limiting requests. Even a write may be sent again, after `wait` seconds."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Unreachable(Rejected):
    """The system could not be reached, so the request was never sent."""


class UnknownOutcomeError(Refusal):
    """A write may or may not have taken effect: there was a timeout, a server error or a garbled answer."""


@contextmanager
def before_writing() -> Iterator[None]:
    """Wrap the reads that prepare a write, so that their failure is reported as `Rejected`.

    The write has not been sent yet, so its outcome is not unknown.
    """
    try:
        yield
    except UnknownOutcomeError as error:
        raise Rejected(f"{error} Nothing was changed; try later.") from None
