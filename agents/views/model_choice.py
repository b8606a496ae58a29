"""The pages that set the default model, an agent's fallback and its reader, and test a model unsaved."""

from collections.abc import Callable
from copy import copy

from django.conf import settings
from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from agents.llm.base import ModelError, OverBudget
from agents.llm.ceilings import Payer
from agents.llm.choice import endpoint_of, model_label, reader_model, second_model
from agents.llm.providers import PROVIDERS
from agents.models import Agent, DefaultModel, FallbackModel, ModelChoice, ReaderModel
from agents.runtime import agent_settings
from agents.views.forms import DefaultModelForm, FallbackForm, ModelForm, ReaderForm
from console.access import OPERATORS, ShopRequest, UserRequest, admin_only, shop_view
from console.changes import Actor
from console.database import release_connection
from console.forms import refusal_as_message
from console.text import N_
from console.translation import localize


@admin_only
def default_model(request: UserRequest) -> HttpResponse:
    stored = DefaultModel.objects.first() or DefaultModel()
    if "check" in request.POST:
        return check_model(request, stored)
    form = DefaultModelForm(request.POST or None, initial=model_to_dict(stored))
    if form.is_valid():
        with refusal_as_message(request):
            agent_settings.set_default_model(request.actor, form.chosen)
            messages.success(request, _("Saved. Agents without a model of their own use it from now on."))
        return redirect("system-model")
    context = {"form": form, "stored": stored, "from_variable": settings.MODEL}
    return render(request, "agents/model/default.html", context)


@shop_view(OPERATORS)
def fallback_model(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_object_or_404(request.shop.agents, slug=agent)
    stored, save = second_model(found) or FallbackModel(), agent_settings.set_fallback_model
    return _edit(request, found, stored, FallbackForm, save, template="fallback", then="agent")


@shop_view(OPERATORS)
def reader(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_object_or_404(request.shop.agents, slug=agent)
    stored, save = reader_model(found) or ReaderModel(), agent_settings.set_reader_model
    return _edit(request, found, stored, ReaderForm, save, template="reader", then="guard")


def _edit(
    request: ShopRequest,
    agent: Agent,
    stored: ModelChoice,
    form_class: type[ModelForm],
    save: Callable[[Actor, Agent, agent_settings.ModelInput | None], None],
    *,
    template: str,
    then: str,
) -> HttpResponse:
    """Show, test or save one of an agent's further models. `then` names the page that follows a save."""
    if "check" in request.POST:
        return check_model(request, stored)
    form = form_class(request.POST or None, initial=model_to_dict(stored) if stored.pk else {})
    if form.is_valid():
        save(request.actor, agent, form.chosen)
        messages.success(request, _("Saved."))
        return redirect(then, request.shop.slug, agent.slug)
    return render(request, f"agents/model/{template}.html", {"agent": agent, "form": form, "stored": stored})


def check_model(request: UserRequest, stored: ModelChoice) -> HttpResponse:
    """Answer a form's List models or Test button, without saving.

    A stored key is used only with the address that it was saved for.
    """
    form = ModelForm(request.POST, needs_name=request.POST["check"] == "test")
    if not form.is_valid():
        found: dict[str, object] = {"error": " ".join(localize(each[0]) for each in form.errors.values())}
    else:
        form.typed_model.apply_to(choice := copy(stored))
        shop = getattr(request, "shop", None)
        is_test = form.needs_name or choice.provider not in PROVIDERS
        try:
            found = _test_model(choice, shop and Payer(shop)) if is_test else _list_models(choice)
        except (ModelError, OverBudget) as error:
            found = {"error": localize(error)}
    return render(request, "agents/model/check_result.html", found)


def _test_model(choice: ModelChoice, payer: Payer | None) -> dict[str, object]:
    from agents.llm.trial import try_model

    label, endpoint = model_label(choice), endpoint_of(choice)
    if endpoint is None:
        raise ModelError(N_("The built-in router asks no model, so there is nothing to test."))
    release_connection()
    return {"label": label, "trial": try_model(endpoint, 2 * endpoint.timeout, payer)}


def _list_models(choice: ModelChoice) -> dict[str, object]:
    from agents.llm.trial import list_models

    endpoint = endpoint_of(choice)
    release_connection()
    if not (names := endpoint and list_models(endpoint)):
        raise ModelError(
            N_("The provider lists no chat model for this key. If you know one's name, type it.")
        )
    return {"names": names, "chosen": choice.model_name}
