"""Words events for a person, in the active language."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _

from console.alerts.models import Event, Kind

MAX_LINES = 8  # With the longest shop names, they fit Telegram's 4,096 characters.
LISTS: dict[str, str] = {
    **dict.fromkeys((Kind.HANDOFF, Kind.APPROVAL, Kind.RETURN, Kind.UNKNOWN_OUTCOME), "inbox"),
    Kind.ORDER: "orders",
}


@dataclass(frozen=True)
class Line:
    text: str
    url: str


@dataclass(frozen=True)
class Alert:
    title: str
    lines: Sequence[Line]

    @property
    def text(self) -> str:
        return "\n\n".join(f"{line.text}\n{line.url}" for line in self.lines)


def alert_of(events: Sequence[Event]) -> Alert:
    """Word events as one alert, with a line for each kind in each shop. Those that wait come first."""
    groups: dict[tuple[str, int | None], dict[str, Event]] = {}
    for event in sorted(events, key=lambda each: Kind.values.index(each.kind)):
        groups.setdefault((event.kind, event.shop_id), {})[event.key] = event  # A repeat replaces its first.
    lines = [_line([*group.values()]) for group in groups.values()]
    title = lines[0].text if len(lines) == 1 else _("%(first)s, and more") % {"first": lines[0].text}
    if len(lines) > MAX_LINES:
        lines[MAX_LINES - 1 :] = [Line(_("There is more in the console."), f"{settings.PUBLIC_URL}/")]
    return Alert(title, lines)


def notice(text: str) -> Alert:
    """Make an alert about alerts themselves, which links to where they are chosen."""
    return Alert(text, [Line(text, choices_url())])


def choices_url() -> str:
    return f"{settings.PUBLIC_URL}{reverse('alerts')}"


def _line(events: Sequence[Event]) -> Line:
    first, shop = events[0], events[0].shop
    text, url = f"{' '.join(shop.name.split()) if shop else 'Keepword'}: {Kind(first.kind).label}", first.url
    if len(events) > 1:
        text = f"{text} × {len(events):,}"
        if shop and first.kind in LISTS:
            url = f"{settings.PUBLIC_URL}{reverse(LISTS[first.kind], args=[shop.slug])}"
    if all(event.repeat for event in events):
        text = _("%(alert)s (still waiting)") % {"alert": text}
    return Line(text, url)
