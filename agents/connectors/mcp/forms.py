"""The form fields that both kinds of MCP server have, and a field for headers or environment variables."""

import json
import re
from typing import Any

from django import forms
from django.core.validators import ProhibitNullCharactersValidator
from django.utils.translation import gettext_lazy as _

from agents.connectors.fields import ONE_LINE, SecretField, SecretTextarea
from agents.connectors.mcp.limits import MAX_PAIRS, MAX_PAIRS_LENGTH, MAX_SECONDS, SECONDS, Pairs
from console.text import N_


class PairsField(SecretField):
    """Secret names and values, entered one on each line or as a JSON object, and cleaned to JSON text."""

    def __init__(self, pairs: Pairs, **options: Any) -> None:
        widget = SecretTextarea({"rows": 3, "class": "mono", "spellcheck": "false", "autocomplete": "off"})
        validators = [ProhibitNullCharactersValidator()]
        super().__init__(
            required=False, max_length=MAX_PAIRS_LENGTH, validators=validators, widget=widget, **options
        )
        self.pairs = pairs

    def clean(self, value: Any) -> str:
        """Parse and validate the pairs. No error message quotes the input, which is secret."""
        text = str(super().clean(value))
        found = self._parse_json(text) if text.startswith("{") else self._parse_lines(text)
        if len(found) > MAX_PAIRS:
            raise forms.ValidationError(N_(f"Give {MAX_PAIRS} at most."))
        for number, (name, given) in enumerate(found, 1):
            if fault := self.pairs.fault_in(name, given):
                raise forms.ValidationError(N_(f"Entry {number} {fault}"))
        return json.dumps(dict(found)) if found else ""

    def _parse_lines(self, text: str) -> list[tuple[str, str]]:
        parts = [line.partition(self.pairs.separator) for line in text.splitlines() if line.strip()]
        if not all(separator for _, separator, _ in parts):
            raise forms.ValidationError(N_(f"Write one on each line, such as {self.pairs.example}."))
        return [
            (name.strip(), re.sub(r"""\A(["'])(.*)\1\Z""", r"\2", rest.strip())) for name, _, rest in parts
        ]

    def _parse_json(self, text: str) -> list[tuple[str, str]]:
        try:
            found = json.loads(text)
        except (ValueError, RecursionError):
            found = None
        if not (isinstance(found, dict) and all(isinstance(each, str) for each in found.values())):
            raise forms.ValidationError(
                N_("This is no JSON object of texts. Write one on each line instead.")
            )
        return [*found.items()]


class ServerForm(forms.Form):
    seconds = forms.IntegerField(
        label=_("Seconds for a call"),
        initial=SECONDS,
        min_value=1,
        max_value=MAX_SECONDS,
        help_text=_("After that a reading call fails, and a changing one goes to the Inbox as unknown."),
    )
    include = forms.CharField(
        label=_("Only these tools"),
        required=False,
        max_length=4000,
        validators=[ONE_LINE],
        help_text=_(
            "The server's own names, with commas between them. * stands for anything. Empty takes all."
        ),
    )
    exclude = forms.CharField(
        label=_("Not these tools"), required=False, max_length=4000, validators=[ONE_LINE]
    )
