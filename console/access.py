"""Access control for views. Every view declares who may open it with one of these decorators."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Literal, TypeVar

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from console.changes import Actor
from console.models import Member, Role, Shop, User

OPERATORS = frozenset({Role.ADMIN, Role.OPERATOR})
MERCHANTS = OPERATORS | {Role.MERCHANT}
AUDITORS = OPERATORS | {Role.AUDITOR}
MEMBERS = frozenset(Role)

Access = Literal["public", "signed in", "admin"] | frozenset[Role]
View = Callable[..., HttpResponseBase]
AnyView = TypeVar("AnyView", bound=Callable[..., Any])


class UserRequest(HttpRequest):
    user: User
    actor: Actor
    htmx: HtmxDetails


class ShopRequest(UserRequest):
    shop: Shop
    role: Role


def role_in(shop: Shop | None, user: User) -> Role | None:
    """Return the user's role in the shop, or None if they have none. An admin has one everywhere."""
    if user.is_admin:
        return Role.ADMIN
    member = Member.objects.filter(shop=shop, user=user).first()
    return Role(member.role) if member else None


def shops_with_role(user: User, roles: frozenset[Role]) -> QuerySet[Shop]:
    """Return the shops in which the user has one of these roles. An admin has every shop."""
    if user.is_admin:
        return Shop.objects.all()
    return Shop.objects.filter(members__user=user, members__role__in=roles)


def public(view: AnyView) -> AnyView:
    return _mark_access(view, "public")


def signed_in(view: View) -> View:
    """Require a signed-in user, and set `request.actor`."""

    @wraps(view)
    def checked(request: UserRequest, **parts: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            # Reload the whole page, or htmx would swap the sign-in page into a part of it.
            return HttpResponseClientRefresh() if request.htmx else redirect_to_login(request.get_full_path())
        request.actor = Actor.of(request.user)
        return view(request, **parts)

    return _mark_access(checked, "signed in")


def admin_only(view: View) -> View:
    @wraps(view)
    def checked(request: UserRequest, **parts: Any) -> HttpResponseBase:
        if not request.user.is_admin:
            raise PermissionDenied
        return view(request, **parts)

    return _mark_access(signed_in(checked), "admin")


def shop_view(roles: frozenset[Role]) -> Callable[[View], View]:
    """Require one of `roles` in the URL's `<shop>`, and set `request.shop` and `request.role`.

    Someone who is not a member gets a 404. The view must reach every object through `request.shop`.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: ShopRequest, shop: str, **parts: Any) -> HttpResponseBase:
            current = get_object_or_404(Shop, slug=shop)
            role = role_in(current, request.user)
            if role is None:
                raise Http404
            request.shop, request.role = current, role
            if role not in roles:
                raise PermissionDenied
            with timezone.override(current.zone):
                return view(request, **parts)

        return _mark_access(signed_in(checked), roles)

    return decorate


def shop_action(roles: frozenset[Role]) -> Callable[[View], View]:
    """Do as `shop_view` does, for a view that takes only POST."""
    return lambda view: shop_view(roles)(require_POST(view))


def _mark_access(view: AnyView, access: Access) -> AnyView:
    """Record the rule on the view, where the sidebar and the access tests read it."""
    view.access = access  # type: ignore[attr-defined]
    return view
