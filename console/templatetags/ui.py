"""Template tags and filters that every page uses. They need no `{% load %}`."""

import json
import re
from datetime import date, datetime, timedelta

from django import template
from django.templatetags.static import static
from django.utils import timezone
from django.utils.dateformat import format as format_date
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from console.translation import localize

register = template.Library()
register.filter("localized", localize)

TONE_ICONS = {
    "good": "circle-check",
    "warn": "triangle-alert",
    "bad": "circle-x",
    "busy": "loader-circle",
    "plain": "circle-minus",
    "open": "clock",
}


@register.simple_tag
def icon(name: str) -> SafeString:
    sprite = static("vendor/lucide/icons.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name)


@register.simple_tag
def badge(tone: str, word: object) -> SafeString:
    """Render a status as a colour, an icon and a word together."""
    return format_html('<span class="badge {}">{}{}</span>', tone, icon(TONE_ICONS[tone]), word)


@register.simple_tag
def copyable(text: str, label: str = "") -> SafeString:
    """Render text with a button that copies it."""
    return format_html(
        '<span class="copyable"><code>{}</code>'
        '<button type="button" class="icon-button" data-copy="{}" aria-label="{}">{}</button></span>',
        label or text,
        text,
        _("Copy"),
        icon("copy"),
    )


@register.simple_tag(takes_context=True)
def tab(context: template.RequestContext, url: str, label: str, query: str = "") -> SafeString:
    current = "page" if context.request.path == url else "false"
    return format_html(
        '<a href="{}" aria-current="{}">{}</a>', f"{url}?{query}" if query else url, current, label
    )


@register.filter
def when(moment: datetime | None, style: str = "") -> str:
    """Render a time in the shop's zone, as briefly as its age allows, and in full on hover."""
    if moment is None:
        return _("Never")
    local, now = timezone.localtime(moment), timezone.localtime()
    if style:
        short = _format_time(local, style)
    elif local.date() == now.date():
        short = _("Today, %(time)s") % {"time": f"{local:%H:%M}"}
    else:
        short = _format_time(local, "j M, H:i" if abs(now - local) < timedelta(days=300) else "j M Y")
    whole = _format_time(local, "j F Y, H:i:s e")
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), whole, short)


@register.filter
def day(value: date) -> str:
    return _format_time(value, "j M" if value.year == timezone.localdate().year else "j M Y")


def _format_time(moment: date, style: str) -> str:
    """Format a time in an English style, with its day written as the reader's language does."""
    days = {"j F Y": _("j F Y"), "j M Y": _("j M Y"), "j M": _("j M")}
    return format_date(moment, re.sub("|".join(days), lambda day: days[day[0]], style))


@register.filter
def age(moment: datetime) -> str:
    return duration(int((timezone.now() - moment).total_seconds()))


@register.filter
def time_left(moment: datetime) -> str:
    """Say how long it is until a moment. Django's `timeuntil` has no Vietnamese."""
    return duration(int((moment - timezone.now()).total_seconds()))


def duration(seconds: int) -> str:
    """Format seconds in their largest whole unit, but in hours for up to two days."""
    units = ((_("%(count)s days"), 86400, 2), (_("%(count)s h"), 3600, 1), (_("%(count)s min"), 60, 1))
    for text, size, least in units:
        if seconds >= size * least:
            return text % {"count": seconds // size}
    return _("%(count)s s") % {"count": max(seconds, 0)}


@register.filter
def pretty_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
