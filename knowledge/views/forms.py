"""The knowledge pages' forms."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pydantic
from django import forms
from django.forms import BoundField
from django.http import QueryDict

from console.text import normalized
from knowledge.layouts import LAYOUTS, Column, DecimalMark, Mapping, Role, TabMapping
from knowledge.models import Version
from knowledge.report import TabReport
from knowledge.sources.base import Choices, SourceKind
from knowledge.tables import MAX_BYTES

MAX_QUESTION = 500
MAX_ANSWER = 20_000
MAX_SETTING = 2000
SKIP = "skip"


class UploadForm(forms.Form):
    file = forms.FileField(
        widget=forms.FileInput(
            {"accept": ".csv,.tsv,.txt,.xlsx,.xlsm,.xls,.ods", "data-max-bytes": MAX_BYTES}
        ),
        error_messages={
            "required": "Choose a file first.",
            "empty": "That file is empty. Add your rows, or export it again.",
        },
    )


class AnswerForm(forms.Form):
    question = forms.CharField(max_length=MAX_QUESTION, help_text="As a customer would ask it.")
    answer = forms.CharField(max_length=MAX_ANSWER, widget=forms.Textarea({"rows": 5}))

    def clean_question(self) -> str:
        return normalized("NFC", " ".join(self.cleaned_data["question"].split()))

    def clean_answer(self) -> str:
        return normalized("NFC", "\n".join(self.cleaned_data["answer"].splitlines()))


class ConnectForm(forms.Form):
    """Made from a kind's settings, so that a new kind needs no form of its own."""

    settings: pydantic.BaseModel

    def __init__(self, kind: SourceKind[Any], data: QueryDict | None, choices: Choices | None = None) -> None:
        super().__init__(data)
        self.kind = kind
        for name, field in kind.settings.model_fields.items():
            box = (
                forms.ChoiceField(choices=choices[name])
                if choices and name in choices
                else forms.CharField(max_length=MAX_SETTING)
            )
            box.label, box.help_text = field.title or name.capitalize(), field.description or ""
            box.required = field.is_required()
            self.fields[f"setting_{name}"] = box
        self.fields["name"] = forms.CharField(
            max_length=100, required=False, help_text="Leave this empty to use its own title."
        )

    def clean(self) -> None:
        if self.errors:
            return
        typed = {name: self.cleaned_data[f"setting_{name}"] for name in self.kind.settings.model_fields}
        try:
            self.settings = self.kind.settings.model_validate({k: v for k, v in typed.items() if v})
        except pydantic.ValidationError as invalid:
            for error in invalid.errors():
                field = f"setting_{error['loc'][0]}" if error["loc"] else None
                self.add_error(field, error["msg"].removeprefix("Value error, "))


@dataclass(frozen=True)
class ColumnRow:
    name: str
    samples: tuple[str, ...]
    field: BoundField


@dataclass(frozen=True)
class TabRows:
    name: str
    report: TabReport
    layout: BoundField
    columns: list[ColumnRow]
    hidden: list[ColumnRow]
    """Folded away where an export has dozens of them."""


class SeenForm(forms.Form):
    """What a review showed. With it, the choices made there can be read after its draft is deleted."""

    source = forms.IntegerField(widget=forms.HiddenInput)
    seen = forms.JSONField(widget=forms.HiddenInput)

    def clean_seen(self) -> Any:
        try:
            Mapping.model_validate(self.cleaned_data["seen"])
        except ValueError:
            raise forms.ValidationError("Reload the page.") from None
        return self.cleaned_data["seen"]


class ColumnsForm(forms.Form):
    """A version's mapping. A box that is not sent keeps its choice."""

    MAX_UNFOLDED = 4
    MAX_BOXES = 900  # Django refuses a form of more than a thousand.

    decimal_mark = forms.ChoiceField(
        label="Prices are written", required=False, choices=[(mark.value, mark.label) for mark in DecimalMark]
    )
    currency = forms.RegexField(
        r"\A[A-Za-z]{3}\Z",
        label="Currency, where a price names none",
        required=False,
        strip=True,
        widget=forms.TextInput({"placeholder": "USD, VND…"}),
        error_messages={"invalid": "Use a currency’s three letters, such as USD or VND."},
    )

    def __init__(self, version: Version, data: QueryDict | None = None) -> None:
        self.version, mapping = version, version.mapping
        initial = {"decimal_mark": mapping.decimal_mark.value, "currency": mapping.currency}
        layouts = [
            *((layout.name, layout.label) for layout in LAYOUTS.values()),
            (SKIP, "Leave this tab out"),
        ]
        fields = {}
        for t, tab in enumerate(mapping.tabs):
            fields[f"tab-{t}"] = forms.ChoiceField(choices=layouts if len(mapping.tabs) > 1 else layouts[:-1])
            initial[f"tab-{t}"] = tab.layout if tab.included else SKIP
            for c, column in enumerate(tab.columns if tab.included else ()):
                fields[f"role-{t}-{c}"] = forms.ChoiceField(
                    choices=[(role.value, role.label) for role in Role]
                )
                initial[f"role-{t}-{c}"] = column.role.value
        super().__init__(None if data is None else initial | data.dict(), initial=initial)
        self.fields.update(fields)

    @property
    def tabs(self) -> Iterator[TabRows]:
        room = self.MAX_BOXES - len(self.version.mapping.tabs)
        for t, (tab, report) in enumerate(
            zip(self.version.mapping.tabs, self.version.report.tabs, strict=True)
        ):
            rows = [
                ColumnRow(column.name, report.samples[c], self[f"role-{t}-{c}"])
                for c, column in enumerate(tab.columns[:room] if tab.included else ())
            ]
            room -= len(rows)
            hidden = [row for row in rows if row.field.initial == Role.HIDDEN]
            hidden = hidden if len(hidden) > self.MAX_UNFOLDED else []
            yield TabRows(tab.name, report, self[f"tab-{t}"], [r for r in rows if r not in hidden], hidden)

    @property
    def mapping(self) -> Mapping:
        return Mapping(
            tabs=tuple(self._tab(t, tab) for t, tab in enumerate(self.version.mapping.tabs)),
            decimal_mark=DecimalMark(self.cleaned_data["decimal_mark"]),
            currency=self.cleaned_data["currency"].upper(),
        )

    def applied_to(self, other: Mapping) -> Mapping:
        """Make this form's changes, and no others, to another version's mapping. Names match them up."""
        chosen, tabs = self.mapping, {tab.name: tab for tab in other.tabs}
        for before, after in zip(self.version.mapping.tabs, chosen.tabs, strict=True):
            if after == before:
                continue
            theirs = tabs.get(after.name, before)
            if (after.layout, after.included) != (before.layout, before.included):
                tabs[after.name] = after
            else:
                changed = [each for each in after.columns if each not in before.columns]
                new = {each.name: each for each in changed}
                columns = [new.pop(each.name, each) for each in theirs.columns]
                tabs[after.name] = theirs.model_copy(update={"columns": (*columns, *new.values())})
        prices: dict[str, Any] = {
            name: getattr(chosen, name) for name in ("decimal_mark", "currency") if name in self.changed_data
        }
        return other.model_copy(update={"tabs": tuple(tabs.values()), **prices})

    def _tab(self, t: int, tab: TabMapping) -> TabMapping:
        layout = self.cleaned_data[f"tab-{t}"]
        if layout == SKIP:
            return tab.model_copy(update={"included": False})
        if layout != tab.layout:
            return TabMapping(name=tab.name, layout=layout, columns=())  # Its columns are guessed again.
        columns = (
            Column(name=column.name, role=Role(self.cleaned_data.get(f"role-{t}-{c}", column.role)))
            for c, column in enumerate(tab.columns)
        )
        return TabMapping(name=tab.name, layout=layout, columns=tuple(columns))
