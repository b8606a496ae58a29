"""The audit search: its form, its page, and its matches as a spreadsheet."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import lazy
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRedirect
from django_stubs_ext import StrOrPromise

from audit import people, timeline
from audit.breakdown import RISKS, breakdown_of
from audit.descriptions import OUTCOMES, describe
from audit.indexing import Kind
from audit.models import Receipt
from audit.search import Filters, Search, order_number
from audit.verification import verify_listed
from console.access import AUDITORS, ShopRequest, shop_view
from console.changes import Actor
from console.downloads import Cell, csv_download
from console.models import Shop
from console.pagination import MAX_QUERY, PAGE_SIZE
from console.text import N_
from console.translation import localize

MAX_EXPORTED = 5_000
BATCH = 250  # A result may hold a picture, so only so many are in memory at once.
COLUMNS = [
    "Time",
    "What happened",
    "Words",
    "Agent",
    "Person",
    "Tool",
    "Risk",
    "Outcome",
    "Subjects",
    "Chain",
    "Sequence",
    "Receipt",
    "Chain broken",
]
MAX_NAMESAKES = 8
FIRST_DAY, LAST_DAY = date(2000, 1, 1), date(2999, 12, 31)


def _text_field(label: StrOrPromise, hint: StrOrPromise, kind: str = "text") -> forms.CharField:
    widget = forms.TextInput({"type": kind, "placeholder": hint, "autocomplete": "off"})
    return forms.CharField(label=label, required=False, max_length=MAX_QUERY, widget=widget)


def _open_choice_field(label: StrOrPromise) -> forms.CharField:
    """A select whose choices are set later. Any other value is valid too, and matches nothing."""
    return forms.CharField(label=label, required=False, max_length=MAX_QUERY, widget=forms.Select)


def _choice_field(label: StrOrPromise, known: dict[str, tuple[str, str]]) -> forms.ChoiceField:
    choices = [
        ("", _("Any")),
        *((value, lazy(localize, str)(word)) for value, (_tone, word) in known.items()),
    ]
    errors = {"invalid_choice": N_(f"Choose one of: {', '.join(known)}.")}
    return forms.ChoiceField(label=label, required=False, choices=choices, error_messages=errors)


def _date_field(label: StrOrPromise) -> forms.DateField:
    widget = forms.DateInput({"type": "date", "min": str(FIRST_DAY), "max": str(LAST_DAY)})
    errors = {"invalid": N_("Write a day as year-month-day, such as 2026-03-03.")}
    return forms.DateField(
        label=label, required=False, input_formats=["%Y-%m-%d"], widget=widget, error_messages=errors
    )


class SearchForm(forms.Form):
    q = _text_field(_("Order or id"), _("Such as 1042"), "search")
    customer = _text_field(_("Customer or staff"), _("Name or email"))
    since = _date_field(_("From"))
    until = _date_field(_("To"))
    agent = _open_choice_field(_("Agent"))
    tool = _open_choice_field(_("Tool"))
    risk = _choice_field(_("Risk"), RISKS)
    outcome = _choice_field(_("Outcome"), OUTCOMES)

    def __init__(self, shop: Shop, data: Any) -> None:
        super().__init__(data, label_suffix="")
        self.shop = shop
        self.matching_people: list[Actor] = []
        """The people whom the typed customer could mean."""

    def clean(self) -> None:
        data = self.cleaned_data
        for name in ("since", "until"):
            if data.get(name) and not FIRST_DAY <= data[name] <= LAST_DAY:
                self.add_error(name, N_(f"Choose a year from {FIRST_DAY.year} to {LAST_DAY.year}."))
        if data.get("since") and data.get("until") and data["since"] > data["until"]:
            self.add_error("until", N_("The last day is before the first. Swap them."))
        if typed := data.get("customer"):
            self.matching_people = people.search(self.shop, typed, MAX_NAMESAKES)
            if not self.matching_people:
                self.add_error("customer", N_(f"Nobody here is called “{typed}”. Try a part of the name."))
            elif self.matching_people[1:]:
                self.add_error("customer", N_(f"“{typed}” fits several people. Choose one, or type more."))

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
            self.fields[name].widget.choices = [("", _("Any")), *choices]


@shop_view(AUDITORS)
def receipts(request: ShopRequest) -> HttpResponse:
    shop, form = request.shop, SearchForm(request.shop, request.GET)
    search = Search(shop, form.filters if form.is_valid() else Filters())
    text = search.filters.text
    if text.startswith("chain_") and shop.chains.filter(name=text).exists():
        answer = redirect("chain", shop.slug, text)
        return HttpResponseClientRedirect(answer.url) if request.htmx else answer
    form.set_choices(search.kinds)
    params = {name: request.GET[name] for name in form.fields if request.GET.get(name)}
    context = {"form": form, "given": params, "query": urlencode(params), "order": order_number(text)}
    if form.is_valid():
        context |= _page_context(request, search)
        context |= {"breakdown": breakdown_of(search, params), "most": MAX_EXPORTED}
    response = render(request, "audit/search.html", context)
    response["HX-Replace-Url"] = f"{request.path}?{urlencode(params)}".rstrip("?")
    return response


@shop_view(AUDITORS)
def spreadsheet(request: ShopRequest) -> HttpResponse:
    form = SearchForm(request.shop, request.GET)
    if not form.is_valid():  # The page says what is wrong.
        return redirect(f"{reverse('audit', args=[request.shop.slug])}?{request.GET.urlencode()}")
    rows = _csv_rows(Search(request.shop, form.filters))
    exported = [*islice(rows, MAX_EXPORTED)]
    name = f"{request.shop.slug}-receipts" + (f"-newest-{MAX_EXPORTED}-only" if next(rows, None) else "")
    return csv_download(name, COLUMNS, exported)


def _page_context(request: ShopRequest, search: Search) -> dict[str, object]:
    """Return a page of matches. It starts at a receipt, not an offset, so a deep page costs no more."""
    newer = search.following(PAGE_SIZE + 1, after) if (after := _cursor_receipt(request, "after")) else []
    if newer[PAGE_SIZE:]:
        page, has_newer, has_older = newer[:PAGE_SIZE][::-1], True, True
    else:
        before = _cursor_receipt(request, "before")
        older = search.newest(PAGE_SIZE + 1, before)
        page, has_newer, has_older = older[:PAGE_SIZE], bool(before), bool(older[PAGE_SIZE:])
    labels = people.labels(request.shop, (each.principal for each in page))
    return {
        "page": page,
        "broken": verify_listed(request.shop, page),
        "answered": timeline.answer_sequences(page),
        "rows": [(describe(each), labels[each.principal]) for each in page],
        "newer": page[0].pk if page and has_newer else None,
        "older": page[-1].pk if has_older else None,
    }


def _cursor_receipt(request: ShopRequest, name: str) -> Receipt | None:
    pk = request.GET.get(name, "")
    if not (pk.isascii() and pk.isdigit() and len(pk) < 19):
        return None
    return Receipt.objects.filter(pk=pk, chain__shop=request.shop).only("at").first()


def _csv_rows(search: Search) -> Iterator[list[Cell]]:
    batch = search.newest(BATCH)
    while batch:
        broken = verify_listed(search.shop, batch)
        staff = {who for each in batch for who in each.subjects if who.startswith(("user:", "key:"))}
        labels = people.labels(search.shop, staff | {each.principal for each in batch})
        for receipt in batch:
            description, at = describe(receipt), timezone.localtime(receipt.at, search.shop.zone)
            kind = description.kind
            yield [
                *(at.isoformat(" ", "seconds"), description.sentence, description.quote),
                *(kind.agent, labels[receipt.principal], kind.tool, receipt.risk, kind.outcome),
                " ".join(labels[each] if each in staff else each for each in receipt.subjects),
                *(receipt.chain.name, receipt.sequence, receipt.urn, broken.get(receipt.chain.name, "")),
            ]
        batch = search.newest(BATCH, batch[-1])
