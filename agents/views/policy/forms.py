"""The policy editor's forms, and the parsing of the numbers that operators type into limits.

A draft lives in the browser, and each request carries all of it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import BadRequest
from django.http import QueryDict
from django.utils.translation import gettext_lazy
from pydantic import RootModel, TypeAdapter, ValidationError

from agents.models.versions import MAX_REASON
from agents.policy.decisions import PERIOD_LABELS
from agents.policy.differences import LIST_LABELS, SETTING_LABELS
from agents.policy.rules import MAX_ENTRIES, MAX_LIMITS, Comparison, Entry, Limit, Rules, ToolRule
from agents.tools import all_tools
from agents.tools.base import Tool
from agents.views.comparisons import OverrideForm
from console.errors import Refusal
from console.text import N_
from knowledge.layouts.prices import PriceColumn

MAX_COUNT = 1_000_000
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")


def parse_number(typed: str) -> str:
    """Normalise a typed number: 2,000,000, 2.000.000 and 2tr all give "2000000"."""
    if _PLAIN.fullmatch(typed) and not _THOUSANDS_OR_DECIMALS.fullmatch(typed):
        return _format_plain(Decimal(typed))
    price = PriceColumn().read(typed)
    if price.amount:
        return _format_plain(price.amount)
    if not price.readings:
        raise Refusal(f"“{typed}” is not a number. Type one such as 500, 2,000,000 or 2tr.")
    small, large = map(_format_plain, price.readings)
    if re.search(r"[.,]000\b", typed):  # Nobody writes five hundred as 500.000.
        return large
    raise Refusal(f"“{typed}” could be {large} or {small}. Type {large} or {format_number(small)}.")


def parse_count(typed: str) -> int:
    number = parse_number(typed)
    if not number.isdigit() or int(number) > MAX_COUNT:
        raise Refusal(f"“{typed}” is not a number of calls. Type a whole number up to {MAX_COUNT:,}.")
    return int(number)


def format_number(number: str) -> str:
    """Format a number so that `parse_number` reads it back without ambiguity."""
    if _THOUSANDS_OR_DECIMALS.fullmatch(number):
        return f"{number}0"
    return f"{int(number):,}" if re.fullmatch(r"[1-9][0-9]{6,11}", number) else number


def _format_plain(number: Decimal) -> str:
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


MAX_ENTRY = 200
INHERITED_LISTS = ("also_allow", "safe_bins")
_LIMIT_PARTS = ("then", "argument", "comparison", "value")
_NUL = re.compile(r"(?<!\\)(\\\\)*\\u0000")  # A NUL escaped in JSON, which PostgreSQL cannot store.
_NAMED_RULE = TypeAdapter(tuple[Entry, ToolRule])


def arguments_of(tool: Tool[Any]) -> list[str]:
    """Return the names of the arguments and figures that a limit on this tool can test."""
    is_declared = issubclass(tool.arguments, RootModel)
    named = tool.schema().get("properties", ()) if is_declared else tool.arguments.model_fields
    return list(dict.fromkeys([*tool.figures, *named]))


def serialize_rule(name: str, rule: ToolRule) -> str:
    """Return the rule of a tool that is not installed as JSON, for a hidden field to carry."""
    return _NAMED_RULE.dump_json((name, rule)).decode()


class DraftForm:
    """Parses a posted draft. `rules` holds the valid parts, and `errors` the problems by tool or list."""

    def __init__(self, data: QueryDict) -> None:
        self._data = data
        self.errors: dict[str, list[str]] = defaultdict(list)
        try:
            tools = dict(map(_NAMED_RULE.validate_json, data.getlist("kept")))
            tools |= {name: rule for name in data.getlist("tool") if (rule := self._rule(name)) != ToolRule()}
            settings = {field: data.get(field) or None for field in SETTING_LABELS}
            lists = {field: self._entries(field) for field in LIST_LABELS}
            self.rules = Rules.model_validate({"tools": tools, **settings, **lists})
        except ValueError as error:  # No input made through the editor can cause this.
            raise BadRequest("This is not a draft from the policy editor.") from error

    @contextmanager
    def _collect_error(self, name: str) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.errors[name].append(str(refusal))

    def _entries(self, field: str) -> list[str] | None:
        if field in INHERITED_LISTS and not self._data.get(f"{field}.set"):
            return None
        entries = []
        for entry in dict.fromkeys(filter(None, map(str.strip, self._data.getlist(field)))):
            with self._collect_error(field):
                entries.append(_validate_text(entry))
        if (excess := len(entries) - MAX_ENTRIES) > 0:
            self.errors[field].append(N_(f"A list holds {MAX_ENTRIES} entries at most. Remove {excess:,}."))
        return entries[:MAX_ENTRIES]

    def _rule(self, name: str) -> ToolRule:
        limits, counts = [], {}
        rows = list(zip(*(self._data.getlist(f"tool.{name}.{part}") for part in _LIMIT_PARTS), strict=True))
        if (excess := len(rows) - MAX_LIMITS) > 0:
            self.errors[name].append(N_(f"A tool has {MAX_LIMITS} limits at most. Remove {excess:,}."))
        for row in rows[:MAX_LIMITS]:
            with self._collect_error(name):
                limits.append(_parse_limit(name, *row))
        for field in PERIOD_LABELS:
            with self._collect_error(name):
                typed = self._data.get(f"tool.{name}.{field}", "").strip()
                counts[field] = parse_count(_validate_text(typed)) if typed else None
        mode, is_open = self._data.get(f"tool.{name}.mode"), f"tool.{name}.open" in self._data
        return ToolRule.model_validate(
            {"mode": mode, "open_to_customers": is_open, "limits": limits, **counts}
        )


def _parse_limit(name: str, then: str, argument: str, comparison: str, typed: str) -> Limit:
    tool, value = all_tools().get(name), _validate_text(typed.strip())
    if tool and argument not in arguments_of(tool):
        raise Refusal(f"{name} has no “{argument}”. Choose something else to test, or remove the limit.")
    if not value:
        raise Refusal(f"The limit on the {argument} has no value. Type one, or remove the limit.")
    if comparison != Comparison.CONTAINS:
        if tool and _is_text(tool, argument):
            raise Refusal(f"The {argument} is not a number. Choose “contains”, or test something else.")
        value = parse_number(value)
    return Limit.model_validate(
        {"then": then, "argument": argument, "comparison": comparison, "value": value}
    )


def _is_text(tool: Tool[Any], argument: str) -> bool:
    if argument in tool.figures:
        return tool.figures[argument] is str
    schema = tool.arguments.model_json_schema()["properties"].get(argument, {})
    return schema.get("type") in ("string", "array")


def _validate_text(typed: str) -> str:
    if len(typed) > MAX_ENTRY:
        raise Refusal(f"“{typed[:30]}…” is longer than {MAX_ENTRY} characters. Shorten it.")
    if "\0" in typed:
        raise Refusal(f"“{typed.replace(chr(0), '')}” holds a NUL character. Type it afresh.")
    return typed


class PublishForm(OverrideForm):
    """Takes the reason for publishing, and carries the exact rules that were reviewed."""

    draft = forms.CharField(widget=forms.HiddenInput)
    reason = forms.CharField(
        label=gettext_lazy("Reason"),
        max_length=MAX_REASON,
        help_text=gettext_lazy("Kept in the history, and on the receipt."),
        error_messages={"required": gettext_lazy("Say why, so that whoever reads the history will know.")},
        widget=forms.TextInput({"autocomplete": "off"}),
    )

    def clean_draft(self) -> Rules:
        with suppress(ValidationError):
            if not _NUL.search(self.cleaned_data["draft"]):
                return Rules.model_validate_json(self.cleaned_data["draft"])
        raise forms.ValidationError("This is not a draft from the policy editor.")
