"""Form fields for connectors' settings."""

from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.utils.translation import gettext_lazy as _

from console import outbound

MAX_SECRET = 4000
ONE_LINE = RegexValidator(r"\A[^\x00-\x1f\x7f]*\Z", _("Paste it by itself, on one line."))
ONE_WORD = RegexValidator(r"\A[!-~]+\Z", _("Paste it by itself: it has no spaces or accented letters."))


class SecretField(forms.CharField):
    """A credential that is stored encrypted and never shown again.

    By default it accepts only text that is valid in an HTTP header.
    """

    def __init__(self, **options: Any) -> None:
        widget = forms.PasswordInput({"autocomplete": "new-password"})
        super().__init__(**{"max_length": MAX_SECRET, "validators": [ONE_WORD], "widget": widget, **options})


class SecretTextarea(forms.Textarea):
    """A textarea that never shows the submitted value again."""

    def format_value(self, value: Any) -> None:
        return None


class AddressField(forms.CharField):
    """A base URL. Cleaning removes any trailing slash."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"label": _("Address"), "max_length": 500, **options})

    def clean(self, value: Any) -> str:
        url = str(super().clean(value)).rstrip("/")
        if url and (fault := outbound.url_error(url)):
            raise forms.ValidationError(fault)
        return url
