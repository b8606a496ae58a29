"""The ways in which a turn can end. `replies` words each of them, and `outbox` sends it."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.base.messages import Text
from agents.base.notices import Notice
from agents.grounding.cases import FindingKind
from agents.models import Step
from audit.models import Receipt
from console.changes import Actor


@dataclass(frozen=True)
class ModelReply:
    """The model answered, and the guard let its last step's words through."""

    steps: Sequence[Step]


@dataclass(frozen=True)
class WithheldDraft:
    """The guard withheld the model's words, so the reply is built from the calls' results."""

    steps: Sequence[Step]
    finding: FindingKind | None = None  # None in strict mode, which withholds words that have no fault.


@dataclass(frozen=True)
class SystemReply:
    """Keepword says what was done, what was not, and what waits, with any words beside a waiting call."""

    steps: Sequence[Step] = ()
    cause: str = ""  # For staff: why the model added nothing.


@dataclass(frozen=True)
class Apology:
    """The model could not be used. The reply says what was done so far, and then gives the notice."""

    notice: Notice
    cause: str = ""  # For staff.
    offers_person: bool = False


@dataclass(frozen=True)
class NothingToRead:
    """The message has no words and no photo that the model can see, so Keepword answers it."""


@dataclass(frozen=True)
class CallResults:
    """A program called a tool directly, and the reply is only the results' summaries."""


@dataclass(frozen=True)
class Announcement:
    """A reminder, or news such as a cancellation, that the customer gets without asking."""

    words: Text


@dataclass(frozen=True)
class StaffReply:
    """A person who has taken over the conversation wrote the reply."""

    text: str
    author: Actor


@dataclass(frozen=True)
class LeftToStaff:
    """Nothing is said, since a person has taken over and will answer."""


@dataclass(frozen=True)
class AlreadySigned:
    """An interrupted attempt already signed a reply. It is sent, since more calls could contradict it."""

    receipt: Receipt


ComposedOutcome = (
    ModelReply | WithheldDraft | SystemReply | Apology | NothingToRead | CallResults | Announcement
)
Outcome = ComposedOutcome | StaffReply | LeftToStaff | AlreadySigned
