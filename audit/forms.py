"""The filters of the audit search, as they stand in its address."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from django import forms

from audit import people
from audit.breakdown import RISKS
from audit.descriptions import OUTCOMES
from audit.indexing import Kind
from audit.search import Filters
from console.changes import Actor
from console.models import Shop
from console.pagination import MAX_QUERY

MAX_NAMESAKES = 8
FIRST_DAY, LAST_DAY = date(2000, 1, 1), date(2999, 12, 31)


def _text(label: str, hint: str, kind: str = "text") -> forms.CharField:
    widget = forms.TextInput({"type": kind, "placeholder": hint, "autocomplete": "off"})
    return forms.CharField(label=label, required=False, max_length=MAX_QUERY, widget=widget)


def _word(label: str) -> forms.CharField:
    """Its choices are what the shop has. Another word is no error, and matches nothing."""
    return forms.CharField(label=label, required=False, max_length=MAX_QUERY, widget=forms.Select)


def _choice(label: str, known: dict[str, tuple[str, str]]) -> forms.ChoiceField:
    choices = [("", "Any"), *((value, word) for value, (_, word) in known.items())]
    errors = {"invalid_choice": f"Choose one of: {', '.join(known)}."}
    return forms.ChoiceField(label=label, required=False, choices=choices, error_messages=errors)


def _day(label: str) -> forms.DateField:
    widget = forms.DateInput({"type": "date", "min": str(FIRST_DAY), "max": str(LAST_DAY)})
    errors = {"invalid": "Write a day as year-month-day, such as 2026-03-03."}
    return forms.DateField(
        label=label, required=False, input_formats=["%Y-%m-%d"], widget=widget, error_messages=errors
    )


class SearchForm(forms.Form):
    q = _text("Order or id", "Such as order 1042", "search")
    customer = _text("Customer or staff", "Name, handle or email")
    since = _day("From")
    until = _day("To")
    agent = _word("Agent")
    tool = _word("Tool")
    risk = _choice("Risk", RISKS)
    outcome = _choice("Outcome", OUTCOMES)

    def __init__(self, shop: Shop, data: Any) -> None:
        super().__init__(data, label_suffix="")
        self.shop = shop
        self.found: list[Actor] = []
        """Whom the typed customer could mean."""

    def clean(self) -> None:
        given = self.cleaned_data
        for name in ("since", "until"):
            if given.get(name) and not FIRST_DAY <= given[name] <= LAST_DAY:
                self.add_error(name, f"Choose a year from {FIRST_DAY.year} to {LAST_DAY.year}.")
        if given.get("since") and given.get("until") and given["since"] > given["until"]:
            self.add_error("until", "The last day is before the first. Swap them.")
        if typed := given.get("customer"):
            self.found = people.search(self.shop, typed, MAX_NAMESAKES)
            if not self.found:
                self.add_error("customer", f"Nobody here is called “{typed}”. Try a part of the name.")
            elif self.found[1:]:
                self.add_error("customer", f"“{typed}” fits several people. Choose one, or type more.")

    @property
    def filters(self) -> Filters:
        """Only once it is valid."""
        given = dict(self.cleaned_data)
        principal = self.found[0].id if given.pop("customer") else ""
        return Filters(text=given.pop("q"), principal=principal, **given)

    def offer(self, kinds: Sequence[Kind]) -> None:
        for name in ("agent", "tool"):
            values = {getattr(kind, name) for kind in kinds} | {self.data.get(name, "")[:MAX_QUERY]}
            self.fields[name].widget.choices = [
                ("", "Any"),
                *((each, each) for each in sorted(values - {""})),
            ]
