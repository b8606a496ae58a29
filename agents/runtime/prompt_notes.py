"""Writes the part of a prompt that changes from turn to turn: the time, and what waits or will be shown."""

from collections.abc import Iterator, Sequence

from agents.models import Approval, Step, Turn
from agents.runtime import replies

State = Approval.State

RECENT_REQUESTS = 3
FATES: dict[str, str] = {
    State.DECLINED: "Declined by the shop's staff, and not done.",
    State.WITHDRAWN: "The user said no or took it back, so it was not done.",
    State.EXPIRED: "Not agreed to in time, and not done. If the user still wants it, call the tool again.",
    State.PASSED_OVER: "Dropped without a yes, and not done. If they still want it, call the tool again.",
}
AGREED: dict[str, str] = {
    Approval.Approver.CUSTOMER: "The user said yes. Its tool's result says whether it was then done.",
    Approval.Approver.STAFF: "Staff approved it. Its tool's result says whether it was then done.",
}
WAITING: dict[str, str] = {
    Approval.Approver.CUSTOMER: "Not done: it waits for the user's yes, which only Keepword can take. Answer "
    "their message, and ask no question of your own. Call the tool again only if they change the request.",
    Approval.Approver.STAFF: "Not done: it waits for staff. Keepword tells the user what they decide.",
}
SHOWN = (
    "# Sent with your reply\nThe user gets these lines in the same message as your words. Do not repeat or "
    "reword them. Write only what they leave unsaid, or nothing."
)
OWN_WORDS = "(Your words go here.)"


def for_step(turn: Turn, earlier: Sequence[Turn], steps: Sequence[Step]) -> str:
    shop = turn.conversation.agent.shop
    # The time of the message is the same at every step, so the turn so far stays in the provider's cache.
    now = f"# Now\nLocal time: {turn.received_at.astimezone(shop.zone):%A %Y-%m-%d %H:%M}, {shop.time_zone}"
    return "\n\n".join([now, *about_requests(turn, earlier, steps)])


def about_requests(turn: Turn, earlier: Sequence[Turn], steps: Sequence[Step]) -> Iterator[str]:
    """Yield the sections on requests to confirm, and on the lines that Keepword sends with the reply."""
    all_steps = [*(step for past in earlier for step in past.steps.all()), *steps]
    has_requests = turn.is_decision or any(step.awaits_approval for step in all_steps)
    if has_requests:
        latest = turn.conversation.approvals.select_related("call", "content").order_by("-pk")
        yield "\n".join(["# Latest requests to confirm", *map(_describe, latest[:RECENT_REQUESTS][::-1])])
    if has_requests or replies.has_own_lines(turn, steps):
        shown = replies.shown_with_reply(turn, steps)
        if shown.all:
            yield "\n\n".join([SHOWN, *shown.before, OWN_WORDS, *shown.after])


def _describe(approval: Approval) -> str:
    fate = FATES.get(approval.state) or (WAITING if approval.is_waiting else AGREED)[approval.approver]
    return f"- {' '.join(str(approval.wording).split())} → {fate}"
