"""Template tags and filters for agents, turns, calls, orders and containers."""

from datetime import datetime
from decimal import Decimal

from django import template
from django.contrib.humanize.templatetags.humanize import intcomma
from django.template.defaultfilters import floatformat
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from agents.base.attachments import AttachmentKind, AttachmentProblem, AttachmentRecord
from agents.base.results import NO_EFFECT, Result
from agents.llm import ceilings
from agents.llm.base import ROUTER
from agents.llm.choice import model_label
from agents.models import (
    Agent,
    Approval,
    Call,
    Container,
    ModelChoice,
    Order,
    Return,
    Step,
    Turn,
    UnknownOutcome,
)
from agents.models.budgets import Scope
from agents.models.containers import FRESH_FOR
from agents.policy.decisions import MODE_LABELS
from agents.policy.rules import Mode
from agents.runtime.approvals import RESUMED
from agents.runtime.direct_calls import DIRECT
from agents.runtime.handoff_summary import summary_of as handoff_summary
from agents.sandbox.monitoring import SAMPLES
from agents.scenarios.results import CallMade
from agents.store.order_reports import payment_state
from agents.store.reports import PaymentState
from audit.descriptions import OUTCOMES
from console.templatetags.ui import badge
from console.translation import localize
from knowledge.money import money

ORDER_TONES = {"delivered": "good", "fulfilled": "good", "returned": "plain", "cancelled": "plain"}
PAYMENT_BADGES = {
    PaymentState.UNPAID: ("plain", gettext_lazy("Unpaid")),
    PaymentState.PARTLY_PAID: ("warn", gettext_lazy("Partly paid")),
    PaymentState.PAID: ("good", gettext_lazy("Paid")),
    PaymentState.PARTLY_REFUNDED: ("plain", gettext_lazy("Partly refunded")),
    PaymentState.REFUNDED: ("plain", gettext_lazy("Refunded")),
}
RETURN_TONES = {"requested": "open", "declined": "plain"}
APPROVAL_TONES = {"waiting": "open", "approved": "good", "declined": "bad"}
FINDINGS = {
    None: ("warn", gettext_lazy("Outcome unknown")),
    True: ("good", gettext_lazy("It happened")),
    False: ("plain", gettext_lazy("It did not happen")),
}
MODE_TONES = {Mode.ALLOW: "good", Mode.DENY: "bad"}
ROUTER_LABEL = gettext_lazy("Built-in router")
CHART_HEIGHT = 24
CONTAINER_TONES: dict[str, str] = {
    Container.State.ASLEEP: "plain",
    Container.State.RUNNING: "good",
    Container.State.STOPPED: "warn",
    Container.State.FAILING: "bad",
}
HEADROOM = 1.3  # So that a steady reading does not look like one at its limit.

register = template.Library()
register.filter("money", money)
register.simple_tag(handoff_summary, name="handoff_summary")


@register.filter
def model_of(choice: ModelChoice, default: str = "") -> str:
    label = model_label(choice, default)
    return str(ROUTER_LABEL) if label == ROUTER else label


@register.filter
def uses_router(agent: Agent) -> bool:
    return model_label(agent) == ROUTER


@register.filter
def cost_of(turn: Turn) -> str:
    """Describe which models answered a turn, and its cost in tokens, money and time."""
    steps = list(turn.steps.all())
    models = dict.fromkeys(step.model for step in steps if step.model not in (RESUMED, DIRECT))
    labels = [str(ROUTER_LABEL) if each == ROUTER else each for each in models]
    parts = [_(", then ").join(labels)] if labels else []
    if usage := _usage(steps):
        parts.append(usage)
    if turn.answered_at:
        seconds = (turn.answered_at - turn.received_at).total_seconds()
        parts.append(_("%(seconds)s s") % {"seconds": floatformat(seconds, 2)})
    return " · ".join(parts)


@register.filter
def text_of(turn: Turn) -> str:
    """Return a turn's message: as a person wrote it, or in the page's language if Keepword did."""
    if turn.is_wordless:
        return f"({', '.join(dict.fromkeys(map(attachment_label, turn.attachments)))})"
    if not (turn.is_decision or turn.kind == Turn.Kind.NOTICE):
        return turn.text
    state, _colon, title = turn.text[1:-1].partition(": ")
    for approval in turn.decisions.all():
        if approval.wording.title == title:
            return f"({localize(state)}: {approval.shown_wording.title})"
    return localize(turn.text)


@register.filter
def attachment_label(attachment: AttachmentRecord) -> str:
    labels = {
        AttachmentKind.PHOTO: _("Photo"),
        AttachmentKind.VOICE: _("Voice message"),
        AttachmentKind.STICKER: _("Sticker"),
        AttachmentKind.FILE: _("File, video or location"),
        AttachmentProblem.NOT_FETCHED: _("Photo that could not be fetched"),
        AttachmentProblem.UNREADABLE: _("Photo that could not be opened"),
        AttachmentProblem.TOO_MANY: _("More attachments, which were left out"),
    }
    return labels[attachment.problem or attachment.kind]


@register.filter
def usage_of(step: Step) -> str:
    return _usage([step])


@register.filter
def dollars(cost: Decimal) -> str:
    """Write a cost with enough places for one request, which may cost very little."""
    places = 2 if cost >= 1 or not cost else 4 if cost >= Decimal("0.001") else 6
    return f"${cost:,.{places}f}"


def _usage(steps: list[Step]) -> str:
    sent, received = sum(step.input_tokens for step in steps), sum(step.output_tokens for step in steps)
    if not (sent or received):
        return ""
    tokens = _("%(sent)s tokens in, %(received)s out") % {
        "sent": intcomma(sent),
        "received": intcomma(received),
    }
    costs = [step.cost for step in steps if step.input_tokens]
    if not any(costs):
        return tokens
    price = dollars(sum(filter(None, costs), Decimal()))
    is_partial = any(step.input_tokens and step.whole_cost is None for step in steps)
    return " · ".join([tokens, _("at least %(price)s") % {"price": price} if is_partial else price])


@register.simple_tag
def tokens_today(agent: Agent) -> ceilings.Standing:
    return ceilings.standings(agent.shop)[Scope.AGENT_TOKENS, agent.pk]


@register.simple_tag
def agent_badge(agent: Agent) -> SafeString:
    if agent.archived_at:
        return badge("plain", _("Archived"))
    return badge("warn", _("Paused")) if agent.paused else badge("good", _("Active"))


@register.simple_tag
def call_badge(call: Call) -> SafeString:
    """Show a call's current state. For one that needed an approval, show the decision."""
    result, approval = call.latest_result, getattr(call, "requested_approval", None)
    if approval and approval.state != Approval.State.WAITING:
        return _state_badge(approval)
    return status_badge(result) if result else badge("busy", _("Running"))


@register.filter
def summary_of(call: Call) -> str:
    """Return a call's result in the page's language, with the proposal that it quotes."""
    summary, approval = call.result.summary if call.result else "", getattr(call, "requested_approval", None)
    if approval and summary.endswith(quoted := f" {approval.wording}"):
        return f"{localize(summary.removesuffix(quoted))} {approval.shown_wording}"
    return localize(summary)


@register.filter
def gist_of(call: Call) -> str:
    """Return what a call asked approval for, or else the latest that is known of its result."""
    if approval := getattr(call, "requested_approval", None):
        return str(approval.shown_wording)
    return localize(result.summary) if (result := call.latest_result) else call.tool


@register.simple_tag
def unknown_outcome_badge(outcome: UnknownOutcome) -> SafeString:
    result = None if outcome.settled_at else outcome.call.result
    return status_badge(result) if result else badge(*FINDINGS[outcome.took_effect])


@register.simple_tag
def status_badge(result: Result | CallMade) -> SafeString:
    tone, word = OUTCOMES[result.status]
    return badge(tone, localize(word))


@register.simple_tag
def approval_badge(approval: Approval) -> SafeString:
    if (result := approval.used_by and approval.used_by.result) and result.status in NO_EFFECT:
        return badge("warn", _("Approved, not done"))
    return _state_badge(approval)


def _state_badge(approval: Approval) -> SafeString:
    return badge(APPROVAL_TONES.get(approval.state, "plain"), localize(approval.get_state_display()))


@register.simple_tag
def mode_badge(mode: Mode) -> SafeString:
    return badge(MODE_TONES.get(mode, "open"), localize(MODE_LABELS[mode]).capitalize())


@register.simple_tag
def order_badge(order: Order) -> SafeString:
    status = badge(ORDER_TONES.get(order.status, "open"), order.get_status_display())
    return (
        format_html('<span class="chip">{}</span> {}', pgettext("order", "Test"), status)
        if order.is_test
        else status
    )


@register.simple_tag
def payment_badge(order: Order) -> str:
    if order.paid and order.refund_due:
        return badge("warn", _("Refund due"))
    state = payment_state(order)
    is_moot = state == PaymentState.UNPAID and not order.balance
    return badge(*PAYMENT_BADGES[state]) if state and not is_moot else ""


@register.simple_tag
def return_badge(request: Return) -> SafeString:
    return badge(RETURN_TONES.get(request.status, "good"), request.get_status_display())


@register.simple_tag
def container_badge(container: Container) -> SafeString:
    return badge(CONTAINER_TONES[container.state], localize(container.get_state_display()))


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
