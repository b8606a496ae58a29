"""The knowledge pages' forms."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pydantic
from django import forms
from django.forms import BoundField
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from console.text import normalized
from console.translation import localize
from knowledge.documents.formats import DOCUMENT_SUFFIXES, SHEET_SUFFIXES
from knowledge.layouts.column_questions import ColumnQuestion
from knowledge.layouts.mapping import Basis, Column, DecimalMark, Mapping, Role, TabMapping
from knowledge.layouts.registry import LAYOUTS
from knowledge.models import Version
from knowledge.report import TabReport
from knowledge.sources import Choices, SourceKind
from knowledge.tables import MAX_BYTES

MAX_QUESTION = 500
MAX_ANSWER = 20_000
MAX_PASTED = 200_000
MAX_EDITED_PASSAGE = 900
MAX_SETTING = 2000
SKIP = "skip"
NO_PRICE = "none"


class UploadForm(forms.Form):
    file = forms.FileField(
        widget=forms.FileInput(
            {"accept": ",".join(SHEET_SUFFIXES + DOCUMENT_SUFFIXES), "data-max-bytes": MAX_BYTES}
        ),
        error_messages={
            "required": _("Choose a file first."),
            "empty": _("That file is empty. Add your rows, or export it again."),
        },
    )


class PasteForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=100,
        help_text=_("Such as “Returns policy”. Paste under the same name again to replace it."),
    )
    text = forms.CharField(
        label=_("Text"),
        max_length=MAX_PASTED,
        widget=forms.Textarea({"rows": 16}),
        help_text=_("Put each heading on a line of its own. Up to 200,000 characters."),
    )


class PassageForm(forms.Form):
    text = forms.CharField(
        label=_("Text"), max_length=MAX_EDITED_PASSAGE, widget=forms.Textarea({"rows": 10})
    )

    def clean_text(self) -> str:
        return normalized("NFC", "\n".join(self.cleaned_data["text"].splitlines()))


class AnswerForm(forms.Form):
    question = forms.CharField(
        label=_("Question"), max_length=MAX_QUESTION, help_text=_("As a customer would ask it.")
    )
    answer = forms.CharField(label=_("Answer"), max_length=MAX_ANSWER, widget=forms.Textarea({"rows": 5}))

    def clean_question(self) -> str:
        return normalized("NFC", " ".join(self.cleaned_data["question"].split()))

    def clean_answer(self) -> str:
        return normalized("NFC", "\n".join(self.cleaned_data["answer"].splitlines()))


class ConnectForm(forms.Form):
    """The form that connects a source. It is made from the kind's settings, so no kind needs its own."""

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
            box.label, box.help_text = (
                localize(field.title or name.capitalize()),
                localize(field.description or ""),
            )
            box.required = field.is_required()
            self.fields[f"setting_{name}"] = box
        self.fields["name"] = forms.CharField(
            label=_("Name"),
            max_length=100,
            required=False,
            help_text=_("Leave this empty to use its own title."),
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
    """The hidden columns, where there are so many that the page folds them away."""


class ReviewedMappingForm(forms.Form):
    """Carries the mapping that a review showed, so that its choices outlive a deleted draft."""

    source = forms.IntegerField(widget=forms.HiddenInput)
    seen = forms.JSONField(widget=forms.HiddenInput)

    def clean_seen(self) -> Any:
        try:
            Mapping.model_validate(self.cleaned_data["seen"])
        except ValueError:
            raise forms.ValidationError(_("Reload the page.")) from None
        return self.cleaned_data["seen"]


class ColumnsForm(forms.Form):
    """Edits a version's mapping. A box that is not sent keeps its choice."""

    MAX_UNFOLDED = 4
    MAX_BOXES = 900  # Django refuses a form of more than a thousand.

    decimal_mark = forms.ChoiceField(
        label=_("Prices are written"),
        required=False,
        choices=lambda: [(mark.value, localize(mark.label)) for mark in DecimalMark],
    )
    currency = forms.RegexField(
        r"\A[A-Za-z]{3}\Z",
        label=_("Currency, where a price names none"),
        required=False,
        strip=True,
        widget=forms.TextInput({"placeholder": "USD, VND…"}),
        error_messages={"invalid": _("Use a currency’s three letters, such as USD or VND.")},
    )

    def __init__(self, version: Version, data: QueryDict | None = None) -> None:
        self.version, mapping = version, version.mapping
        initial = {"decimal_mark": mapping.decimal_mark.value, "currency": mapping.currency}
        layouts = [(layout.name, localize(layout.label)) for layout in LAYOUTS.values()]
        if len(mapping.tabs) > 1:
            layouts.append((SKIP, gettext("Leave this tab out")))
        roles = [(role.value, localize(role.label)) for role in Role]
        fields = {}
        for t, tab in enumerate(mapping.tabs):
            fields[f"tab-{t}"] = forms.ChoiceField(choices=layouts)
            initial[f"tab-{t}"] = tab.layout if tab.included else SKIP
            for c, column in enumerate(tab.columns if tab.included else ()):
                fields[f"role-{t}-{c}"] = forms.ChoiceField(choices=roles)
                initial[f"role-{t}-{c}"] = column.role.value
            # Answers name their columns and roles, so they can be read after the draft has gone.
            fields[f"price-{t}"] = _answer_field([*map(str, range(len(tab.columns))), NO_PRICE])
            fields |= {f"answer-{t}-{c}": _answer_field(list(Role)) for c in range(len(tab.columns))}
        super().__init__(None if data is None else initial | data.dict(), initial=initial)
        self.fields.update(fields)

    @cached_property
    def questions(self) -> list[tuple[ColumnQuestion, BoundField | None]]:
        """Each question about the columns, with its radio buttons if it has any."""
        asked: list[tuple[ColumnQuestion, BoundField | None]] = []
        for question in self.version.report.column_questions:
            if question.column is None:
                field = self[f"price-{question.tab}"]
                choices = [
                    (NO_PRICE if a.column is None else str(a.column), localize(a.label))
                    for a in question.answers
                ]
            else:
                field = self[f"answer-{question.tab}-{question.column}"]
                choices = [(answer.role.value, localize(answer.label)) for answer in question.answers]
            field.field.widget = forms.RadioSelect(choices=choices)
            asked.append((question, field if choices else None))
        return asked

    @property
    def tabs(self) -> Iterator[TabRows]:
        tabs = self.version.mapping.tabs
        room = self.MAX_BOXES - len(tabs)
        for t, (tab, report) in enumerate(zip(tabs, self.version.report.tabs, strict=True)):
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
            tabs=tuple(self._tab_mapping(t, tab) for t, tab in enumerate(self.version.mapping.tabs)),
            absent=self.version.mapping.absent,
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

    def _tab_mapping(self, t: int, tab: TabMapping) -> TabMapping:
        layout = self.cleaned_data[f"tab-{t}"]
        if layout == SKIP:
            return tab.model_copy(update={"included": False})
        chosen = self._chosen_roles(t, tab)
        columns = tuple(
            Column(name=column.name, role=chosen[c], basis=Basis.CHOSEN) if c in chosen else column
            for c, column in enumerate(tab.columns)
        )
        if layout == tab.layout:
            return tab.model_copy(update={"columns": columns, "included": True})
        # Its columns are guessed again, except those that the merchant hid.
        hidden = (c for c in (*columns, *tab.absent) if c.role is Role.HIDDEN and c.basis is Basis.CHOSEN)
        return TabMapping(name=tab.name, layout=layout, columns=(), absent=tuple(hidden), settled=False)

    def _chosen_roles(self, t: int, tab: TabMapping) -> dict[int, Role]:
        """Return the roles that the merchant has just given, by column."""
        chosen = {}
        for c, column in enumerate(tab.columns):
            box = self.cleaned_data.get(f"role-{t}-{c}", column.role)
            if role := self.cleaned_data[f"answer-{t}-{c}"] or (box != column.role and box):
                chosen[c] = Role(role)
        price = self.cleaned_data[f"price-{t}"]
        if price == NO_PRICE:
            asked = (q for q in self.version.report.column_questions if (q.tab, q.column) == (t, None))
            offered = (a.column for question in asked for a in question.answers if a.column is not None)
            chosen = dict.fromkeys(offered, Role.HIDDEN) | chosen
        elif price:
            chosen[int(price)] = Role.PRICE
        # A column that was only guessed to be the price gives way. Prices for each size stand together.
        priced = [c for c, column in enumerate(tab.columns) if column.role is Role.PRICE]
        guessed = len(priced) == 1 and tab.columns[priced[0]].basis is not Basis.CHOSEN
        if price or (guessed and Role.PRICE in chosen.values()):
            chosen = dict.fromkeys(priced, Role.HIDDEN) | chosen
        return chosen


def _answer_field(values: list[str]) -> forms.ChoiceField:
    return forms.ChoiceField(required=False, choices=[(value, value) for value in values])
