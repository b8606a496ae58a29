"""The messages in which a reply goes to a chat channel, and how sending one can fail."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class Button:
    label: str
    payload: str  # What the channel reports when it is pressed. At most 64 ASCII characters.


@dataclass(frozen=True)
class Card:
    """A product, or how to pay for an order. Its words are plain text."""

    title: str
    detail: str
    picture_url: str = ""
    picture: bytes = b""  # A PNG of our own, for a service that cannot fetch it from `picture_url`.
    link: str = ""
    link_label: str = ""


@dataclass(frozen=True)
class Part:
    """One message of a reply: text in the channel's markup, perhaps with buttons, or else cards.

    Cards only illustrate the text before them, so those that cannot be sent are left out.
    """

    place: str  # The conversation's name.
    text: str
    key: str  # The same whenever this part is sent again.
    answers: str = ""  # In a group, the id of the member's message.
    buttons: tuple[Button, ...] = ()
    cards: tuple[Card, ...] = ()
    is_late: bool = False  # Whether it is sent after the usual reply window, in the longer one for staff.


class SendError(Exception):
    """A channel did not take a message.

    With `is_final`, trying again cannot help. With `is_in_doubt`, the message may have arrived all the same.
    """

    def __init__(
        self,
        reason: str,
        *,
        is_final: bool = False,
        is_in_doubt: bool = False,
        retry_after: timedelta = timedelta(0),
    ) -> None:
        super().__init__(reason)
        self.is_final, self.is_in_doubt, self.retry_after = is_final, is_in_doubt, retry_after
