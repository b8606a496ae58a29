"""The form of the audit search, bound to the page's query string."""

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


def _text_field(label: str, hint: str, kind: str = "text") -> forms.CharField:
    widget = forms.TextInput({"type": kind, "placeholder": hint, "autocomplete": "off"})
    return forms.CharField(label=label, required=False, max_length=MAX_QUERY, widget=widget)


def _open_choice_field(label: str) -> forms.CharField:
    """A select whose choices are set later. Any other value is valid too, and matches nothing."""
    return forms.CharField(label=label, required=False, max_length=MAX_QUERY, widget=forms.Select)


def _choice_field(label: str, known: dict[str, tuple[str, str]]) -> forms.ChoiceField:
    choices = [("", "Any"), *((value, word) for value, (_, word) in known.items())]
    errors = {"invalid_choice": f"Choose one of: {', '.join(known)}."}
    return forms.ChoiceField(label=label, required=False, choices=choices, error_messages=errors)


def _date_field(label: str) -> forms.DateField:
    widget = forms.DateInput({"type": "date", "min": str(FIRST_DAY), "max": str(LAST_DAY)})
    errors = {"invalid": "Write a day as year-month-day, such as 2026-03-03."}
    return forms.DateField(
        label=label, required=False, input_formats=["%Y-%m-%d"], widget=widget, error_messages=errors
    )


class SearchForm(forms.Form):
    q = _text_field("Order or id", "Such as order 1042", "search")
    customer = _text_field("Customer or staff", "Name, handle or email")
    since = _date_field("From")
    until = _date_field("To")
    agent = _open_choice_field("Agent")
    tool = _open_choice_field("Tool")
    risk = _choice_field("Risk", RISKS)
    outcome = _choice_field("Outcome", OUTCOMES)

    def __init__(self, shop: Shop, data: Any) -> None:
        super().__init__(data, label_suffix="")
        self.shop = shop
        self.matching_people: list[Actor] = []
        """The people whom the typed customer could mean."""

    def clean(self) -> None:
        data = self.cleaned_data
        for name in ("since", "until"):
            if data.get(name) and not FIRST_DAY <= data[name] <= LAST_DAY:
                self.add_error(name, f"Choose a year from {FIRST_DAY.year} to {LAST_DAY.year}.")
        if data.get("since") and data.get("until") and data["since"] > data["until"]:
            self.add_error("until", "The last day is before the first. Swap them.")
        if typed := data.get("customer"):
            self.matching_people = people.search(self.shop, typed, MAX_NAMESAKES)
            if not self.matching_people:
                self.add_error("customer", f"Nobody here is called “{typed}”. Try a part of the name.")
            elif self.matching_people[1:]:
                self.add_error("customer", f"“{typed}” fits several people. Choose one, or type more.")

    @property
    def filters(self) -> Filters:
        """The filters of a valid form."""
        data = dict(self.cleaned_data)
        principal = self.matching_people[0].id if data.pop("customer") else ""
        return Filters(text=data.pop("q"), principal=principal, **data)

    def set_choices(self, kinds: Sequence[Kind]) -> None:
        """Offer the agents and tools that the shop's receipts have, and any that the query names."""
        for name in ("agent", "tool"):
            values = {getattr(kind, name) for kind in kinds} | {self.data.get(name, "")[:MAX_QUERY]}
            choices = [(each, each) for each in sorted(values - {""})]
            self.fields[name].widget.choices = [("", "Any"), *choices]
