"""The Overview's report: its figures, the conversations behind each, its CSV file and its weekly email."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from agents.models import Agent, Channel
from agents.models.conversations import CHANNEL_LABELS, DIRECT_CHANNELS
from agents.reports import charts, counting, export, figures, totals, weekly
from agents.reports.figures import Figure
from agents.reports.scope import MAX_DAYS, Scope
from console.access import MERCHANTS, ShopRequest, shop_action, shop_view
from console.downloads import csv_download
from console.errors import Refusal
from console.pagination import page_of
from console.translation import localize

DEFAULT_DAYS = 30
FIRST_DAY, LAST_DAY = date(2000, 1, 1), date(2999, 12, 31)
PERIODS = (  # Each with how many days ago it begins and ends.
    (gettext_lazy("Today"), 0, 0),
    (gettext_lazy("Yesterday"), 1, 1),
    (gettext_lazy("7 days"), 6, 0),
    (gettext_lazy("30 days"), 29, 0),
    (gettext_lazy("90 days"), 89, 0),
)


def _day_field(label: Any) -> forms.DateField:
    limits = [MinValueValidator(FIRST_DAY), MaxValueValidator(LAST_DAY)]
    return forms.DateField(label=label, validators=limits, widget=forms.DateInput({"type": "date"}))


class ScopeForm(forms.Form):
    since = _day_field(gettext_lazy("From"))
    until = _day_field(gettext_lazy("To"))
    agent = forms.ChoiceField(label=gettext_lazy("Agent"), required=False)
    channel = forms.ChoiceField(label=gettext_lazy("Channel"), required=False)

    def __init__(self, request: ShopRequest) -> None:
        self.shop, today = request.shop, timezone.localdate()
        usual = {"since": str(today - timedelta(DEFAULT_DAYS - 1)), "until": str(today)}
        super().__init__(usual | {name: value for name, value in request.GET.items() if value})
        self.agents = {each.slug: each for each in Agent.objects.filter(shop=self.shop)}
        channels = [each for each in CHANNEL_LABELS if each not in (Channel.CONSOLE, *DIRECT_CHANNELS)]
        choices = {
            "agent": [("", _("All agents")), *((slug, each.name) for slug, each in self.agents.items())],
            "channel": [("", _("All channels")), *((each, _channel_name(each)) for each in channels)],
        }
        for name, listed in choices.items():
            self.fields[name].choices = listed  # type: ignore[attr-defined]

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and not 0 <= (until - since).days < MAX_DAYS:
            problem = _("Choose a last day on or after the first, for %(days)s days at most.")
            self.add_error("until", problem % {"days": MAX_DAYS})

    def scope(self) -> Scope | None:
        if not self.is_valid():
            return None
        given = self.cleaned_data
        return Scope(
            self.shop, given["since"], given["until"], self.agents.get(given["agent"]), given["channel"]
        )


@dataclass(frozen=True)
class Link:
    """Some words, and the query string of the page that they open."""

    text: str
    query: str


@dataclass(frozen=True)
class Breakdown:
    title: str
    figures: list[Figure]
    rows: list[tuple[str, list[Link]]]


def overview_context(request: ShopRequest) -> dict[str, object]:
    form = ScopeForm(request)
    if not (scope := form.scope()):
        return {"form": form}
    revenues = totals.revenues(scope)
    every = figures.all_figures(revenues)
    readings = totals.compare(scope, [*every, figures.OLD_ENOUGH])
    groups = {
        _("How conversations ended"): figures.ENDINGS,
        _("Why a person was needed"): figures.REASONS,
        _("Ratings"): figures.RATINGS,
    }
    columns = [
        figures.CONVERSATIONS,
        figures.ORDERS,
        *revenues,
        figures.SETTLED,
        figures.HANDOFFS,
        figures.COST,
    ]
    return _filters(form, scope) | {
        "headlines": [readings[each] for each in figures.headlines(revenues)],
        "settled_share": totals.settled_share(readings),
        "charts": charts.by_day(scope, [figures.CONVERSATIONS, *revenues]),
        "groups": [
            (
                title,
                [readings[each] for each in group],
                sum(int(readings[each].value.number or 0) for each in group),
            )
            for title, group in groups.items()
        ],
        "others": [readings[each] for each in (*figures.ORDER_NOTES, *figures.USAGE)],
        "questions": totals.top_questions(scope),
        "breakdowns": _breakdowns(form, scope, columns),
        "figures": [each for each in every if each not in revenues[1:]],
        "can_email": bool(settings.EMAIL_URL),
        "subscription": request.shop.report_subscriptions.filter(user=request.user).first(),
    }


@shop_view(MERCHANTS)
def figure(request: ShopRequest) -> HttpResponse:
    """Show how one figure is counted, its days, agents and channels, and the rows behind it."""
    form = ScopeForm(request)
    if not (scope := form.scope()):
        return render(request, "agents/reports/figure.html", {"form": form})
    found = _named_figure(request)
    rows = scope.rows(found.model).filter(found.where).order_by("-at", "-pk")
    page = page_of(request, rows.prefetch_related("agent", "conversation__principal", "turn__message"))
    question = request.GET.get("question", "") if found.key == figures.NOT_FOUND.key else ""
    context = _filters(form, scope, figure=found.key, question=question) | {
        "reading": totals.compare(scope, [found])[found],
        "chart": charts.by_day(scope, [found])[0],
        "breakdowns": _breakdowns(form, scope, [found], question=question),
        "page": page,
        "question": question,
    }
    return render(request, "agents/reports/figure.html", context)


@shop_view(MERCHANTS)
def download(request: ShopRequest) -> HttpResponse:
    form = ScopeForm(request)
    if not (scope := form.scope()):
        return render(request, "agents/reports/figure.html", {"form": form}, status=422)
    return csv_download(f"{request.shop.slug}-report-{scope.since}-{scope.until}", *export.table(scope))


@shop_action(MERCHANTS)
def subscription(request: ShopRequest) -> HttpResponse:
    try:
        if "subscribe" in request.POST:
            weekly.subscribe(request.user, request.shop, get_language() or "")
            messages.success(request, _("You will get last week’s report each Monday morning."))
        else:
            weekly.unsubscribe(request.user, request.shop)
            messages.success(request, _("You will get no more weekly reports."))
    except Refusal as refusal:
        messages.error(request, localize(str(refusal)))
    return redirect("overview", request.shop.slug)


def _named_figure(request: ShopRequest) -> Figure:
    key, question = request.GET.get("figure", figures.CONVERSATIONS.key), request.GET.get("question")
    name, _, currency = key.partition("_")
    revenues = [figures.revenue_in(currency)] if name == figures.REVENUE.key else []
    found = next((each for each in figures.all_figures(revenues) if each.key == key), None)
    if not found:
        raise Http404
    is_narrowed = question and found is figures.NOT_FOUND
    return replace(found, where=found.where & Q(question=question)) if is_narrowed else found


def _filters(form: ScopeForm, scope: Scope, **kept: str) -> dict[str, object]:
    today = timezone.localdate()
    periods = [
        Link(str(label), scope.query(since=today - timedelta(first), until=today - timedelta(last), **kept))
        for label, first, last in PERIODS
    ]
    return {
        "form": form,
        "scope": scope,
        "periods": periods,
        "kept": kept,
        "own_query": scope.query(**kept),
        "any_day_query": scope.query(since=None, until=None, question=kept.get("question")),
        "is_catching_up": counting.is_catching_up(scope.shop),
    }


def _breakdowns(form: ScopeForm, scope: Scope, columns: list[Figure], **kept: str) -> list[Breakdown]:
    def cells(values: totals.Values, **part: str) -> list[Link]:
        return [
            Link(totals.written(each, values[each]), scope.query(figure=each.key, **kept, **part))
            for each in columns
        ]

    by_agent, by_channel = totals.measure(scope, columns, "agent"), totals.measure(scope, columns, "channel")
    agents = [
        (each.name, cells(by_agent[each.pk], agent=slug))
        for slug, each in form.agents.items()
        if each.pk in by_agent
    ]
    channels = [(_channel_name(each), cells(by_channel[each], channel=each)) for each in sorted(by_channel)]
    return [Breakdown(_("By agent"), columns, agents), Breakdown(_("By channel"), columns, channels)]


def _channel_name(channel: str) -> str:
    return localize(CHANNEL_LABELS.get(channel, channel))
