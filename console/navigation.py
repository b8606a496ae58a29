"""The sidebar: which shop it shows, and which sections a role may open."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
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
    ("orders", _("Orders"), "shopping-bag"),
    ("reminders", _("Reminders"), "alarm-clock"),
    ("agents", _("Agents"), "bot"),
    ("policy", _("Policy"), "sliders-horizontal"),
    ("connections", _("Connections"), "plug"),
    ("knowledge", _("Knowledge"), "book-open"),
    ("audit", _("Audit"), "shield-check"),
    ("settings", _("Settings"), "settings"),
]
UNREAD_COUNTS: dict[str, Callable[[HttpRequest, User, Shop], int]] = {}
"""Higher apps add a function that counts what is unread in a section."""
THEMES = ("light", "dark")


@dataclass(frozen=True)
class Link:
    label: str
    icon: str
    url: str
    current: bool
    unread: Callable[[], int] | None = None  # Called only by a page that draws the sidebar.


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
        "sections": list(_sections(request, user, shop, role)),
        "may": {"operate": role in OPERATORS, "sell": role in MERCHANTS, "audit": role in AUDITORS},
    }


def _sections(request: HttpRequest, user: User, shop: Shop | None, role: Role | None) -> Iterator[Link]:
    path = re.sub(r"^(/shops/[^/]+)/conversations/", r"\1/inbox/", request.path)  # They open in the Inbox.
    for name, label, icon in SECTIONS if shop else ():
        url = reverse(name, args=[shop and shop.slug])
        if role in resolve(url).func.access:  # type: ignore[attr-defined]
            count = UNREAD_COUNTS.get(name)
            unread = partial(count, request, user, shop) if count and shop else None
            yield Link(str(label), icon, url, path.startswith(url), unread)
    if role == Role.ADMIN:
        url = reverse("system")
        yield Link(gettext("System"), "server", url, path.startswith(url))
