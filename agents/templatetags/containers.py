"""How containers, their readings and their commands are shown."""

from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from agents.models import Call, Container
from agents.models.containers import FRESH_FOR
from agents.sandbox.monitoring import SAMPLES
from console.templatetags.ui import badge

State = Container.State
TONES: dict[str, str] = {
    State.ASLEEP: "plain",
    State.RUNNING: "good",
    State.STOPPED: "warn",
    State.FAILING: "bad",
}
CHART_HEIGHT = 24
HEADROOM = 1.3  # So that a steady reading does not look like one at its limit.

register = template.Library()


@register.simple_tag
def container_badge(container: Container) -> SafeString:
    return badge(TONES[container.state], container.get_state_display())


@register.simple_tag
def freshness(container: Container) -> str:
    """The attribute by which a page greys a running container's readings, even if it hears no more."""
    seen: datetime | None = container.measured_at or container.started_at
    if seen is None:
        return ""
    seconds = max(0, (seen + FRESH_FOR - timezone.now()).total_seconds())
    return format_html('data-fresh-for="{}"{}', f"{seconds:.1f}", "" if seconds else " data-stale")


@register.simple_tag
def trend(samples: list[int], least_top: int = 1) -> SafeString:
    """From zero, with the latest at the right. The figure beside it says the same in words."""
    top, first = max(*samples, least_top) * HEADROOM, SAMPLES - len(samples)
    points = " ".join(
        f"{first + index},{CHART_HEIGHT - 1 - sample / top * (CHART_HEIGHT - 2):.1f}"
        for index, sample in enumerate(samples)
    )
    return format_html(
        '<svg class="trend" viewBox="0 0 {last} {height}" preserveAspectRatio="none" aria-hidden="true">'
        '<polygon points="{first},{height} {points} {last},{height}"/><polyline points="{points}"/></svg>',
        first=first,
        last=SAMPLES - 1,
        height=CHART_HEIGHT,
        points=points,
    )


@register.filter
def command_of(call: Call) -> str:
    """Its arguments as they came, where they hold no command."""
    arguments = call.arguments.value
    return str(arguments.get("command", arguments) if isinstance(arguments, dict) else arguments)


@register.filter
def tail(text: str, most: int | None) -> str:
    return f"…{text[-most:]}" if most and len(text) > most else text
