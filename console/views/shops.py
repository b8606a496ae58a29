"""Entering a shop, and its settings: details, members and API keys."""

from collections import Counter

from django.contrib import messages
from django.db.models import F
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from console import apikeys, installation, members
from console.access import MEMBERS, OPERATORS, ShopRequest, UserRequest, shop_action, shop_view, signed_in
from console.forms import ApiKeyForm, InvitationForm, RoleForm, ShopSettingsForm, refusal_as_form_error
from console.models import Role
from console.submissions import show_once, take_secret
from console.translation import localize

LANDINGS = {Role.MERCHANT: "knowledge", Role.AUDITOR: "audit"}


@signed_in
def home(request: UserRequest) -> HttpResponse:
    if shop := request.user.shops().first():
        return redirect("shop", shop.slug)
    return redirect("system" if request.user.is_admin else "account")


@shop_view(MEMBERS)
def enter(request: ShopRequest) -> HttpResponse:
    return redirect(LANDINGS.get(request.role, "overview"), request.shop.slug)


@shop_view(OPERATORS)
def details(request: ShopRequest) -> HttpResponse:
    shop = request.shop
    form = ShopSettingsForm(request.POST or None, initial=model_to_dict(shop))
    if form.is_valid():
        installation.update_shop(request.actor, shop, **form.cleaned_data)
        messages.success(request, _("Saved."))
        return redirect("settings", shop.slug)
    return render(request, "console/settings_details.html", {"form": form})


@shop_view(OPERATORS)
def member_list(request: ShopRequest) -> HttpResponse:
    form = InvitationForm(request.POST or None)
    if form.is_valid():
        with refusal_as_form_error(form, "email"):
            return show_once(request, members.invite(request.actor, request.shop, **form.cleaned_data))
    context = {
        "form": form,
        "link": take_secret(request),
        "members": request.shop.members.select_related("user").order_by("user__email"),
        "invitations": request.shop.invitations.order_by("email"),
    }
    return render(request, "console/settings_members.html", context)


@shop_action(OPERATORS)
def change_member(request: ShopRequest, member: int) -> HttpResponse:
    found = get_object_or_404(request.shop.members, pk=member)
    form = RoleForm(request.POST)
    if found.user == request.user:
        messages.error(request, _("You cannot change your own membership. Ask another operator or an admin."))
    elif "remove" in request.POST:
        revoked = members.remove(request.actor, found)
        done = _("%(email)s is removed.") % {"email": found.user.email}
        messages.success(request, done + _describe_revoked(revoked))
    elif form.is_valid():
        role = form.cleaned_data["role"]
        revoked = members.set_role(request.actor, request.shop, found.user, role)
        done = _("%(email)s now has the %(role)s role.") % {
            "email": found.user.email,
            "role": role.label.lower(),
        }
        messages.success(request, done + _describe_revoked(revoked))
    return redirect("members", request.shop.slug)


def _describe_revoked(revoked: Counter[str]) -> str:
    counts = ", ".join(
        ngettext("%(total)s %(noun)s", "%(total)s %(noun)ss", count)
        % {"total": count, "noun": localize(noun)}
        for noun, count in revoked.items()
    )
    return " " + _("This also ended %(counts)s.") % {"counts": counts} if counts else ""


@shop_action(OPERATORS)
def withdraw_invitation(request: ShopRequest, invitation: int) -> HttpResponse:
    members.withdraw(request.actor, get_object_or_404(request.shop.invitations, pk=invitation))
    messages.success(request, _("The invitation is withdrawn."))
    return redirect("members", request.shop.slug)


@shop_view(OPERATORS)
def key_list(request: ShopRequest) -> HttpResponse:
    form = ApiKeyForm(request.POST or None)
    if form.is_valid():
        return show_once(request, apikeys.create(request.actor, request.shop, **form.cleaned_data))
    keys = request.shop.api_keys.order_by(F("revoked_at").desc(nulls_first=True), "-created_at")
    context = {
        "form": form,
        "token": take_secret(request),
        "keys": keys.select_related("made_by"),
        "operators": set(request.shop.members.filter(role__in=OPERATORS).values_list("user", flat=True)),
    }
    return render(request, "console/settings_keys.html", context)


@shop_action(OPERATORS)
def revoke_key(request: ShopRequest, key: int) -> HttpResponse:
    apikeys.revoke(request.actor, get_object_or_404(request.shop.api_keys, pk=key))
    messages.success(request, _("The key is revoked."))
    return redirect("keys", request.shop.slug)
