"""The admin's pages: the state of the installation, its shops and its users."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from console import installation
from console.access import UserRequest, admin_only
from console.forms import NewShopForm, PrivateHostsForm, refusal_as_form_error
from console.models import Installation, Shop, User
from console.pagination import page_of
from console.status import read_services
from console.submissions import show_once, take_secret


@admin_only
def status(request: UserRequest) -> HttpResponse:
    listed = "\n".join(Installation.get().private_hosts)
    form = PrivateHostsForm(request.POST or None, initial={"hosts": listed})
    if form.is_valid():
        installation.set_private_hosts(request.actor, form.cleaned_data["hosts"])
        messages.success(request, _("Saved."))
        return redirect("system")
    context = {"form": form, "services": read_services(), "embedder": settings.EMBEDDER}
    return render(request, "console/system_status.html", context)


@admin_only
def shop_list(request: UserRequest) -> HttpResponse:
    form = NewShopForm(request.POST or None)
    if form.is_valid():
        with refusal_as_form_error(form, "slug"):
            shop = installation.create_shop(request.actor, **form.cleaned_data)
            messages.success(request, _("%(shop)s is ready. Invite its people.") % {"shop": shop.name})
            return redirect("members", shop.slug)
    page = page_of(request, Shop.objects.annotate(member_count=Count("members")).order_by("name", "slug"))
    return render(request, "console/system_shops.html", {"form": form, "page": page})


@admin_only
def user_list(request: UserRequest) -> HttpResponse:
    users = User.objects.prefetch_related("memberships__shop").order_by("email")
    return render(request, "console/system_users.html", {"page": page_of(request, users)})


@admin_only
def reset_link(request: UserRequest, user: int) -> HttpResponse:
    person = get_object_or_404(User, pk=user)
    if request.method == "POST":
        return show_once(request, installation.issue_reset_link(request.actor, person))
    return render(request, "console/system_reset.html", {"person": person, "link": take_secret(request)})
