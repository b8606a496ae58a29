"""Finds promises that nothing will keep, such as "I'll call you tomorrow"."""

import re

from agents.grounding.cases import Finding, FindingKind, false_claim
from agents.grounding.context import ReplyContext
from agents.grounding.evidence import Evidence
from agents.grounding.lexicon import lexicons
from agents.grounding.parsing import parse
from console.text import N_

KINDS = ("call", "contact", "hold", "give", "handoff")
"""What can be promised besides a tool's own work. Each language has a mark `will_<kind>` for it."""
MAX_POLICY = 5000  # Characters of each text that may state what the shop does.


def find_broken_promise(context: ReplyContext) -> Finding | None:
    for sentence in parse(context.case.reply):
        if sentence.text.endswith("?") or sentence.has_mark("provided"):
            continue
        if (
            sentence.has_mark("gives_news")
            and context.orders.sends_news
            and not sentence.has_mark("will_call")
        ):
            continue
        for kind in KINDS:
            if sentence.has_mark(f"will_{kind}") and not is_kept(kind, context):
                return broken(sentence.text)
    return None


def is_kept(kind: str, context: ReplyContext) -> bool:
    """Whether a call has arranged what is promised, or the shop itself says that it does so."""
    done = context.changes
    is_with_staff = any("person" in each.tool.named.things for each in done)
    if kind == "handoff":
        return is_with_staff or context.has_pending
    if kind == "give":
        return any(_mentions(each.text, "giving") for each in done) or _shop_says("giving", context)
    if kind == "hold":
        return bool(done) or context.has_pending or _shop_says("holding", context)
    is_arranged = any(_arranges(each, kind) for each in done)
    if kind == "call":
        return is_arranged or _shop_says("calling", context)
    is_awaited = (
        context.has_pending or context.has_earlier_pending or any(each.is_left_to_staff for each in done)
    )
    return is_arranged or is_with_staff or is_awaited or _shop_says("contacting", context)


def broken(sentence: str) -> Finding:
    return false_claim(FindingKind.PROMISE, sentence, N_("nothing has been arranged that would do it."))


def _arranges(call: Evidence, kind: str) -> bool:
    """Whether a call books a callback or, for a message, sets a reminder or subscribes the user."""
    if kind == "contact" and (
        call.tool.things & {"reminder", "message"} or "enable" in call.tool.named.actions
    ):
        return True
    is_note = "handoff" in call.tool.named.actions or "memory" in call.tool.things  # Nobody has to read it.
    text = f"{call.tool.name.replace('_', ' ')} {call.call.result if is_note else call.text}"
    return _mentions(text, "calling" if kind == "call" else "contacting")


def _shop_says(mark: str, context: ReplyContext) -> bool:
    found = (each.call.result for each in context.calls if each.worked and not each.changes)
    return any(_mentions(text, mark) for text in (context.case.owner_prompt, *context.case.briefing, *found))


def _mentions(text: str, mark: str) -> bool:
    """Whether a result or a policy has a mark. It may mix languages, so each one is tried."""
    words = " ".join(re.findall(r"[^\W_]+", text[:MAX_POLICY].lower()))
    return any(each.has_mark(mark, each.spell(words)) for each in lexicons())
