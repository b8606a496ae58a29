"""The Budgets page of a shop's settings: each ceiling, beside what has been spent against it."""

from decimal import Decimal

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agents.llm import ceilings
from agents.models import Agent
from agents.models.budgets import TOKENS_PER_DOLLAR, Scope
from console.access import OPERATORS, ShopRequest, shop_view
from console.models import Role

MAX_DOLLARS = Decimal(10**6)


class BudgetForm(forms.Form):
    """A field for each ceiling. Only an admin's can change the one on the default model."""

    def __init__(self, request: ShopRequest) -> None:
        super().__init__(request.POST or None)
        self.standings = ceilings.standings(request.shop)
        self.targets: dict[str, tuple[Scope, Agent | None]] = {}
        self._add("shop", Scope.SHOP, _("The whole shop, a month"))
        self._add("shared", Scope.SHARED, _("On the default model, a month"))
        self.fields["shared"].disabled = request.role != Role.ADMIN
        self.fields["shared"].help_text = _("Its key is the installation’s, so only an admin sets this.")
        self._add("customer", Scope.CUSTOMER, _("Each customer, a day"))
        self.fields["customer"].help_text = _("The figure is of the customer who has cost most today.")
        for agent in request.shop.agents.all():
            self._add(
                f"agent_{agent.slug}", Scope.AGENT, _("%(name)s, a month") % {"name": agent.name}, agent
            )

    def _add(self, name: str, scope: Scope, label: str, agent: Agent | None = None) -> None:
        self.targets[name] = (scope, agent)
        self.fields[name] = forms.DecimalField(
            label=label,
            required=False,
            min_value=0,
            max_value=MAX_DOLLARS,
            decimal_places=2,
            initial=self._standing(name).ceiling,
            show_hidden_initial=True,  # So that saving leaves alone what someone else changed meanwhile.
            widget=forms.NumberInput({"placeholder": _("No ceiling")}),
        )

    def _standing(self, name: str) -> ceilings.Standing:
        scope, agent = self.targets[name]
        return self.standings[scope, agent.pk if agent else 0]

    def rows(self) -> list[tuple[forms.BoundField, ceilings.Standing]]:
        return [(field, self._standing(field.name)) for field in self]


@shop_view(OPERATORS)
def budgets(request: ShopRequest) -> HttpResponse:
    form = BudgetForm(request)
    if form.is_valid():
        with transaction.atomic():
            for name in form.changed_data:
                scope, agent = form.targets[name]
                ceilings.set_ceiling(request.actor, request.shop, scope, form.cleaned_data[name], agent)
        messages.success(request, _("Saved. It holds from the next message."))
        return redirect("budgets", request.shop.slug)
    return render(request, "agents/budgets/page.html", {"form": form, "tokens_per_dollar": TOKENS_PER_DOLLAR})
