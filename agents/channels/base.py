"""The base class of every chat channel, and a form field for lists."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.models import Link
from console.errors import Refusal
from console.secrets import seal, unseal
from console.text import N_

MAX_LIST_TEXT = 20_000


class Condition(StrEnum):
    CONNECTED = "connected"
    CONNECTING = "connecting"
    FAILED = "failed"
    OFF = "off"

    @property
    def label(self) -> str:
        labels = {
            "connected": _("Connected"),
            "connecting": _("Connecting"),
            "failed": _("Failed"),
            "off": _("Off"),
        }
        return str(labels[self])


@dataclass(frozen=True)
class LinkState:
    condition: Condition
    detail: str = ""  # Who it is connected as, or else what is wrong and what to do.


@dataclass(frozen=True)
class SecretPrompt:
    """The label and help text of the field for a channel's secret, such as a bot token."""

    label: str
    help_text: str
    is_optional: bool = False


class ChatChannel:
    """A kind of chat service. An agent is connected to one by a `Link`.

    The Channels tab, the Overview and the Status API are drawn from this interface alone.
    """

    kind: ClassVar[str]
    label: ClassVar[str]
    icon: ClassVar[str]
    about: ClassVar[str]  # One sentence, for an operator who has not connected it yet.
    steps: ClassVar[tuple[str, ...]] = ()  # How to set it up.
    form: ClassVar[type[forms.Form]] = forms.Form  # Its cleaned data is JSON: the link's `settings`.
    secrets: ClassVar[dict[str, SecretPrompt | None]] = {}
    """The form's fields for secrets, with None for one that the channel obtains. Add new ones at the end."""
    reconnects_on_edit: ClassVar[bool] = False
    extras: ClassVar[str] = ""  # The name of an extra template, shown under a link's state. It gets `link`.

    @property
    def address(self) -> str:
        """The address that the secrets are sent to. They cannot be decrypted for any other."""
        return self.kind

    def secrets_of(self, link: Link) -> dict[str, str]:
        """Decrypt a link's secrets, which are stored one on each line. A missing one is blank."""
        stored = unseal(link.secret, bound_to=self.address).split("\n") if link.secret else []
        return dict.fromkeys(self.secrets, "") | dict(zip(self.secrets, stored, strict=False))

    def set_secrets(self, link: Link, **changed: str) -> None:
        """Replace some of a link's secrets, unsaved. If the others cannot be opened, all must be entered."""
        try:
            values = self.secrets_of(link)
        except Refusal:  # They were sealed for another address or key.
            required = {name for name, prompt in self.secrets.items() if prompt and not prompt.is_optional}
            if required - changed.keys():
                raise
            values = dict.fromkeys(self.secrets, "")
        values |= changed
        link.secret = seal("\n".join(values.values()), bound_to=self.address)

    def test(self, link: Link) -> str:
        """Check a link without messaging anyone, and return a summary of what works.

        Raises a `Refusal` that tells the operator what to fix.
        """
        raise NotImplementedError

    def state(self, link: Link) -> LinkState:
        """Return the state of an enabled link. Lists call this, so it must make no query or request."""
        return LinkState(Condition.CONNECTED)

    def is_being_set_up(self, link: Link) -> bool:
        """Whether a link still awaits a step of its setup, so that its failing is nothing to report."""
        return False

    def extras_context(self, link: Link) -> dict[str, object]:
        return {}


class ListField(forms.CharField):
    """A list of entries, separated by lines, spaces or commas.

    `entry` cleans one entry, or raises `ValidationError`.
    """

    def __init__(self, entry: Callable[[str], str], *, most: int, placeholder: str = "", **options: Any):
        widget = forms.Textarea({"rows": 2, "class": "mono", "placeholder": placeholder})
        super().__init__(**{"required": False, "max_length": MAX_LIST_TEXT, "widget": widget, **options})
        self.entry, self.most = entry, most

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        entries = list(dict.fromkeys(map(self.entry, super().clean(value).replace(",", " ").split())))
        if len(entries) > self.most:
            raise forms.ValidationError(N_(f"List at most {self.most}."))
        return entries
