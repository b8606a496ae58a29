"""An agent's Guard tab: its mode, the rules in its prompt, and what the guard has caught."""

from collections import Counter
from datetime import timedelta

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.db.models.functions import TruncDate
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.grounding.cases import FindingKind
from agents.llm.base import ROUTER
from agents.llm.choice import model_label, reader_model
from agents.models import Agent, Intervention, Turn
from agents.runtime import agent_settings
from agents.runtime.prompts import PLATFORM_RULES
from console.access import OPERATORS, ShopRequest, shop_view

DAYS, LATEST = 14, 20
KINDS = {
    FindingKind.NO_CALL: gettext_lazy("Claimed with no call"),
    FindingKind.NOT_SUCCEEDED: gettext_lazy("Claimed a call that did not succeed"),
    FindingKind.WRONG_TARGET: gettext_lazy("Claimed something other than was done"),
    FindingKind.WRONG_STATE: gettext_lazy("Claimed what the order's record does not show"),
    FindingKind.INVENTED_ID: gettext_lazy("Invented a number"),
    FindingKind.ECHO: gettext_lazy("Repeated a confirmation"),
    FindingKind.WRITTEN_CALL: gettext_lazy("Wrote a call as text"),
    FindingKind.PRICE: gettext_lazy("Gave a price from nowhere"),
    FindingKind.WRONG_FACT: gettext_lazy("Gave a wrong quantity, date or other figure"),
    FindingKind.DODGED: gettext_lazy("Did not act when asked"),
    FindingKind.PROMISE: gettext_lazy("Made a promise that nothing keeps"),
    FindingKind.UNREAD: gettext_lazy("Could not be checked"),
}


class ModeForm(forms.Form):
    mode = forms.ChoiceField(label=gettext_lazy("Mode"), choices=Agent.Guard, widget=forms.RadioSelect)


@shop_view(OPERATORS)
def guard(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_object_or_404(request.shop.agents, slug=agent)
    form = ModeForm(request.POST or None, initial={"mode": found.guard})
    if form.is_valid():
        agent_settings.set_guard(request.actor, found, Agent.Guard(form.cleaned_data["mode"]))
        messages.success(request, _("Saved. It holds from the next message."))
        return redirect("guard", request.shop.slug, found.slug)
    start = request.shop.start_of(timezone.localdate() - timedelta(days=DAYS - 1))
    recent = Intervention.objects.filter(step__turn__conversation__agent=found, at__gte=start)
    by_day = Counter(dict(recent.values_list(TruncDate("at")).annotate(Count("pk"))))
    days = [start.date() + timedelta(days=offset) for offset in range(DAYS)]
    by_kind = recent.values_list("kind").annotate(count=Count("pk")).order_by("-count")
    turns = Turn.objects.filter(conversation__agent=found, kind=Turn.Kind.MESSAGE, received_at__gte=start)
    latest = recent.select_related("step__said", "step__turn").order_by("-pk")[:LATEST]
    context = {
        "agent": found,
        "form": form,
        "is_router": model_label(found) == ROUTER,
        "reader": reader_model(found),
        "rules": PLATFORM_RULES,
        "days": [(day, by_day[day]) for day in days],
        "total": by_day.total(),
        "daily_peak": max(by_day.values(), default=1),
        "message_count": turns.count(),
        "kinds": [(KINDS[FindingKind(kind)], count) for kind, count in by_kind],
        "latest": [(KINDS[FindingKind(each.kind)], each) for each in latest],
    }
    return render(request, "agents/agent/guard.html", context)
