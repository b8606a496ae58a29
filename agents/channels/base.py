"""What a chat channel declares. The Channels tab, the Overview and the Status API need nothing more."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar

from django import forms

from agents.models import Channel, Link

MAX_LIST_TEXT = 20_000


class Condition(StrEnum):
    CONNECTED = "connected"
    CONNECTING = "connecting"
    FAILED = "failed"
    OFF = "off"


@dataclass(frozen=True)
class State:
    condition: Condition
    detail: str = ""  # Who it is connected as, or else the cause and the next step.


@dataclass(frozen=True)
class Secret:
    label: str
    help_text: str


class ChatChannel:
    kind: ClassVar[Channel]
    icon: ClassVar[str]
    about: ClassVar[str]  # One sentence, for an operator who has not connected it yet.
    form: ClassVar[type[forms.Form]]  # Its cleaned data is JSON, and becomes the link's `settings`.
    secret: ClassVar[Secret | None] = None
    extras: ClassVar[str] = ""  # A template that is drawn under a link's state, with `link`.

    @property
    def label(self) -> str:
        return str(self.kind.label)

    @property
    def address(self) -> str:
        """Where its secret is sent. The secret opens for no other."""
        return self.kind

    def test(self, link: Link) -> str:
        """Says what works, or raises a `Refusal` that says what to do. It sends nobody a message."""
        raise NotImplementedError

    def state(self, link: Link) -> State:
        """Of a link that is switched on. Lists ask for it, so it makes no query and no request."""
        return State(Condition.CONNECTED)

    def extras_context(self, link: Link) -> dict[str, object]:
        return {}


class ListField(forms.CharField):
    """Entries on lines of their own, or between commas. `entry` cleans one, or raises `ValidationError`."""

    def __init__(self, entry: Callable[[str], str], *, most: int, placeholder: str = "", **options: Any):
        widget = forms.Textarea({"rows": 2, "class": "mono", "placeholder": placeholder})
        super().__init__(**{"required": False, "max_length": MAX_LIST_TEXT, "widget": widget, **options})
        self.entry, self.most = entry, most

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        entries = list(dict.fromkeys(map(self.entry, super().clean(value).replace(",", " ").split())))
        if len(entries) > self.most:
            raise forms.ValidationError(f"List at most {self.most}.")
        return entries
