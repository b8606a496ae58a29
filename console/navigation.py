"""The sidebar: which shop it shows, and which sections a role may open."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import resolve, reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from console.access import AUDITORS, MERCHANTS, OPERATORS, role_in
from console.models import Role, Shop, User

SECTIONS = [
    ("overview", _("Overview"), "layout-dashboard"),
    ("inbox", _("Inbox"), "inbox"),
    ("conversations", _("Conversations"), "messages-square"),
    ("orders", _("Orders"), "shopping-bag"),
    ("reminders", _("Reminders"), "alarm-clock"),
    ("agents", _("Agents"), "bot"),
    ("policy", _("Policy"), "sliders-horizontal"),
    ("connections", _("Connections"), "plug"),
    ("knowledge", _("Knowledge"), "book-open"),
    ("audit", _("Audit"), "shield-check"),
    ("settings", _("Settings"), "settings"),
]
THEMES = ("light", "dark")


@dataclass(frozen=True)
class Link:
    label: str
    icon: str
    url: str
    current: bool


def context(request: HttpRequest) -> dict[str, Any]:
    """Give every template the theme, the current shop and role, and the sidebar's links."""
    theme = request.COOKIES.get("keepword_theme")
    values: dict[str, Any] = {"theme": theme if theme in THEMES else "system"}
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return values
    shops = list(user.shops())
    shop: Shop | None = getattr(request, "shop", None) or next(iter(shops), None)
    role: Role | None = getattr(request, "role", None) or role_in(shop, user)
    return values | {
        "shop": shop,
        "shops": shops,
        "role": role,
        "sections": list(_sections(shop, role, request.path)),
        "may": {"operate": role in OPERATORS, "sell": role in MERCHANTS, "audit": role in AUDITORS},
    }


def _sections(shop: Shop | None, role: Role | None, path: str) -> Iterator[Link]:
    for name, label, icon in SECTIONS if shop else ():
        url = reverse(name, args=[shop and shop.slug])
        if role in resolve(url).func.access:  # type: ignore[attr-defined]
            yield Link(str(label), icon, url, path.startswith(url))
    if role == Role.ADMIN:
        url = reverse("system")
        yield Link(gettext("System"), "server", url, path.startswith(url))
