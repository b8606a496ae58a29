"""Template tags and filters for containers, their readings and their commands."""

from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from agents.models import Call, Container
from agents.models.containers import FRESH_FOR
from agents.sandbox.monitoring import SAMPLES
from console.templatetags.ui import badge

TONES: dict[str, str] = {
    Container.State.ASLEEP: "plain",
    Container.State.RUNNING: "good",
    Container.State.STOPPED: "warn",
    Container.State.FAILING: "bad",
}
CHART_HEIGHT = 24
HEADROOM = 1.3  # So that a steady reading does not look like one at its limit.

register = template.Library()


@register.simple_tag
def container_badge(container: Container) -> SafeString:
    return badge(TONES[container.state], container.get_state_display())


@register.simple_tag
def freshness_attributes(container: Container) -> str:
    """Return the attributes with which keepword.js greys out readings once they are stale."""
    seen: datetime | None = container.measured_at or container.started_at
    if seen is None:
        return ""
    seconds = max(0, (seen + FRESH_FOR - timezone.now()).total_seconds())
    return format_html('data-fresh-for="{}"{}', f"{seconds:.1f}", "" if seconds else " data-stale")


@register.simple_tag
def trend_chart(samples: list[int], min_top: int = 1) -> SafeString:
    """Draw samples as an SVG line from zero, latest at the right. It is hidden from screen readers."""
    top, first = max(*samples, min_top) * HEADROOM, SAMPLES - len(samples)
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
    """Return an exec call's command, or its raw arguments if they hold none."""
    arguments = call.arguments.value
    return str(arguments.get("command", arguments) if isinstance(arguments, dict) else arguments)


@register.filter
def tail(text: str, limit: int | None) -> str:
    return f"…{text[-limit:]}" if limit and len(text) > limit else text
