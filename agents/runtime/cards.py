"""Finds the paragraphs of a reply that a chat shows as cards or with buttons.

They are found when the reply is sent and stored with it, so a later change of wording does not lose them.
"""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from agents.base.messages import Text, joined
from agents.base.notices import Notice
from agents.base.results import CallStatus
from agents.base.voice import Voice
from agents.models import Approval, Call
from agents.tools import find_tool
from audit.models import ERASED

Approver = Approval.Approver


class Layout(BaseModel, frozen=True):
    language: str
    calls: list[int]
    approvals: list[int]
    spans: list[tuple[int, int]]
    """Where the reply says in words what the cards of those calls and approvals show."""
    asks_rating: bool = False

    def without_cards(self, reply: str) -> str:
        if any(end > len(reply) for _, end in self.spans):  # An erased reply is only a short mark.
            return reply
        for start, end in sorted(self.spans, reverse=True):
            reply = reply[:start] + reply[end:].removeprefix("\n\n")
        return reply.strip()


def find_layout(reply: str, voice: Voice, calls: Sequence[Call], waiting: Sequence[Approval] = ()) -> Layout:
    """Lay out a turn's reply. `waiting` has the confirmations that it may show again."""
    done = {call.pk: words for call in calls if (words := _card_words(call, reply, voice))}
    asked = asked_in(calls)
    if waiting and reply.endswith(voice.say(_question(Notice.CONFIRM, waiting))):
        asked = [*dict.fromkeys([*asked, *waiting])]
    paragraphs = {*done.values(), *map(voice.say, _questions(asked))}
    starts = {words: f"\n\n{reply}\n\n".rfind(f"\n\n{words}\n\n") for words in paragraphs}
    return Layout(
        language=voice.language,
        calls=[*done],
        approvals=[each.pk for each in asked],
        spans=[(start, start + len(words)) for words, start in starts.items() if start >= 0],
    )


def asked_in(calls: Sequence[Call]) -> list[Approval]:
    return [call.requested_approval for call in calls if hasattr(call, "requested_approval")]


def confirmation_of(call: Call) -> Text:
    """Say what a call did, if it succeeded. Only tools for customers have wording fit to show them."""
    tool, result = find_tool(call.tool), call.result
    if not (tool and tool.for_customers and call.intent_id and result):
        return ""
    is_done = result.status is CallStatus.SUCCEEDED and result.summary != ERASED
    return tool.confirmation(result) if is_done else ""


def _card_words(call: Call, reply: str, voice: Voice) -> str:
    """Return the words of a call's card. It has none if the model said the same in its own."""
    tool, words = find_tool(call.tool), voice.say(confirmation_of(call))
    return "" if tool and tool.is_told_by_model and words not in reply else words


def _questions(asked: Sequence[Approval]) -> Iterator[Text]:
    """Yield the paragraphs in which a reply asks for these approvals."""
    for approver, notice in ((Approver.CUSTOMER, Notice.CONFIRM), (Approver.STAFF, Notice.ASKED_STAFF)):
        if theirs := [each for each in asked if each.approver == approver]:
            yield _question(notice, theirs)


def _question(notice: Notice, requests: Sequence[Approval]) -> Text:
    return notice.message(request=joined("\n", (each.proposal.text for each in requests)))
