"""The form in which an operator declares an HTTP action."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from django import forms
from django.core.validators import RegexValidator
from django.utils.translation import gettext_lazy as _

from agents.connectors import schemas
from agents.connectors.base import MIN_SECRET
from agents.connectors.fields import ONE_LINE, SecretField
from agents.connectors.http import conditions, url_templates
from agents.connectors.http.url_templates import CALL_ID
from console.errors import Refusal
from console.text import N_

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

METHODS = ("POST", "GET", "PUT", "PATCH", "DELETE")
AUTHENTICATIONS = {
    "bearer": _("Bearer token"),
    "basic": _("Username and password (Basic)"),
    "header": _("Key in a header"),
    "query": _("Key in the query"),
    "none": _("None"),
}
EXAMPLE = {"type": "object", "properties": {"reference": {"type": "string"}}, "required": ["reference"]}
_NAME = re.compile(r"[A-Za-z0-9_.-]+")
_RESERVED_HEADERS = re.compile(
    r"(?i)host|accept.*|connection|upgrade|te|expect|(?:content|transfer|keepword)-.*|idempotency-key"
)


class _UrlField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=500, widget=forms.TextInput({"class": "mono"}), **options)

    def validate(self, value: str) -> None:
        super().validate(value)
        if value and (fault := url_templates.template_error(value)):
            raise forms.ValidationError(fault)


class _ConditionField(forms.CharField):
    def __init__(self, label: "StrOrPromise", example: str, help_text: "StrOrPromise") -> None:
        widget = forms.TextInput({"class": "mono", "placeholder": example})
        super().__init__(label=label, required=False, max_length=200, widget=widget, help_text=help_text)

    def validate(self, value: str) -> None:
        try:
            conditions.holds(value, None)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None


class HttpActionForm(forms.Form):
    description = forms.CharField(
        label=_("What it does"),
        max_length=1000,
        widget=forms.Textarea({"rows": 2}),
        help_text=_("For the model. Begin with a verb, and say when to use it."),
    )
    method = forms.ChoiceField(label=_("Method"), choices=[(each, each) for each in METHODS], initial="POST")
    url = _UrlField(
        label="URL", help_text=_("{name} stands for an argument. Put no key here: this field is shown.")
    )
    schema = forms.CharField(
        label=_("Arguments, as a JSON Schema"),
        max_length=schemas.MAX_SCHEMA_BYTES,
        initial=json.dumps(EXAMPLE, indent=2),
        widget=forms.Textarea({"rows": 11, "class": "mono", "spellcheck": "false"}),
        help_text=_("Those not in the URL go in the query for GET and DELETE, or else in a JSON body."),
    )
    authentication = forms.ChoiceField(label=_("Authentication"), choices=AUTHENTICATIONS, initial="bearer")
    key_name = forms.CharField(
        label=_("Username, or the key's name"),
        required=False,
        max_length=100,
        validators=[ONE_LINE],
        help_text=_(
            "The name of the header or query parameter, such as X-Api-Key. A bearer token needs none."
        ),
    )
    key = SecretField(
        label=_("Token, key or password"),
        required=False,
        min_length=MIN_SECRET,
        validators=[
            RegexValidator(r"\A[ -~]+\Z", _("Paste it by itself: one line, without accented letters."))
        ],
    )
    changes = forms.BooleanField(
        label=_("It changes something"),
        required=False,
        initial=True,
        help_text=_("Untick this only if it is harmless to send twice."),
    )
    success = _ConditionField(
        _("It is done when"),
        "status = done",
        _("A path in the JSON reply with its value, or alone if being there is enough, such as data.id."),
    )
    accepted = _ConditionField(
        _("It is accepted, but not done, when"), "status = queued | review", _("As is status 202.")
    )
    refused = _ConditionField(
        _("It is refused when"), "error", _("So that an error inside a 200 is a plain failure.")
    )
    read_back = _UrlField(
        label=_("Read-back URL"),
        required=False,
        help_text=_("Fetched when a reply is lost, and judged like it. {call_id} is the Idempotency-Key."),
    )
    test_url = _UrlField(
        label=_("Test URL"),
        required=False,
        help_text=_("A harmless GET that needs the key. Without it, Test connection sends no request."),
    )
    confirmation_en = forms.CharField(
        label=_("Confirmation in English"),
        required=False,
        max_length=300,
        validators=[ONE_LINE],
        help_text=_("Added to the reply once it is done."),
    )
    confirmation_vi = forms.CharField(
        label=_("Confirmation in Vietnamese"), required=False, max_length=300, validators=[ONE_LINE]
    )

    def clean_schema(self) -> str:
        text: str = self.cleaned_data["schema"]
        try:
            schema = json.loads(text)
        except json.JSONDecodeError as error:
            raise forms.ValidationError(
                N_(f"This is not JSON: see line {error.lineno}. {error.msg}.")
            ) from None
        except (ValueError, RecursionError):
            raise forms.ValidationError(
                N_("The schema is nested too deeply, or a number is too long.")
            ) from None
        if fault := schemas.schema_error(schema):
            raise forms.ValidationError(fault)
        return text

    def clean(self) -> None:
        if not self.errors:
            data = self.cleaned_data
            for field, fault in [*_url_errors(data), *_condition_errors(data), *_key_errors(data)]:
                self.add_error(field, fault)


def _url_errors(data: dict[str, Any]) -> Iterator[tuple[str, str]]:
    schema = json.loads(data["schema"])
    declared = set(schema.get("properties", {}))
    required = {
        name for name in declared if isinstance(schema.get("required"), list) and name in schema["required"]
    }
    for field in ("url", "read_back", "test_url"):
        if not (url := data[field]):
            continue
        if url_templates.origin_of(url) != url_templates.origin_of(data["url"]):
            yield field, N_("The key goes to one host only. Begin it like the action's URL.")
        names = url_templates.placeholders(url)
        if field == "test_url" and (names or (data["changes"] and url == data["url"])):
            yield field, N_("Name a page that is harmless to fetch, without placeholders.")
        elif missing := names - required - {CALL_ID}:
            yield field, N_(f"List “{min(missing)}” under both “properties” and “required” in the schema.")
    if data["read_back"] and CALL_ID not in url_templates.placeholders(data["read_back"]):
        yield (
            "read_back",
            N_("Put {call_id} in it, or the result of an earlier call could pass for this one's."),
        )
    fixed = url_templates.query_names(data["url"]) - url_templates.placeholders(data["url"])
    if taken := declared & {CALL_ID, *fixed, *[data["key_name"]] * (data["authentication"] == "query")}:
        yield (
            "schema",
            N_(f"The model may not set “{min(taken)}”, since Keepword does. Remove that argument."),
        )


def _condition_errors(data: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if data["changes"] and not data["success"]:
        yield "success", N_("Say what in the reply proves it. A status of 200 does not.")
    proof = data["success"] and conditions.parse(data["success"])
    if proof and (proof.is_negated or not (proof.path or proof.values)):
        yield "success", N_("Name what a success holds. The lack of an error proves nothing.")
    if not data["changes"] and data["method"] not in ("GET", "POST"):
        yield "changes", N_(f"A {data['method']} request changes something. Tick this.")
    if bool(data["confirmation_en"]) != bool(data["confirmation_vi"]):
        yield "confirmation_vi", N_("Write the confirmation in both languages, or in neither.")


def _key_errors(data: dict[str, Any]) -> Iterator[tuple[str, str]]:
    authentication, name = data["authentication"], data["key_name"]
    if authentication == "basic" and (not name or ":" in name):
        yield "key_name", N_("Enter the username. It cannot hold a colon.")
    if authentication in ("header", "query") and not _NAME.fullmatch(name):
        yield "key_name", N_("Enter the key's name, in letters, digits, dots, - and _.")
    if authentication == "header" and _RESERVED_HEADERS.fullmatch(name):
        yield "key_name", N_("Keepword sets that header itself. Name another.")
