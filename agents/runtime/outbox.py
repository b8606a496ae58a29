"""Ends a turn: its reply, the reply's receipt and the end of its wait are one transaction."""

import re
from enum import Enum

from django.urls import reverse
from django.utils import timezone

from agents.language import Language, language_of
from agents.models import Call, Reply, Step, Turn
from agents.results import CallStatus
from agents.runtime import receipts
from agents.runtime.lease import Lease
from agents.tools import find_tool
from audit import content
from console import live, problems

WHOLE_SENTENCES = re.compile(r".*(?:[.!?…](?=\s)|\n)", re.DOTALL)


class Notice(Enum):
    """What Keepword says in the model's place, in English and in Vietnamese."""

    TROUBLE = (
        "Sorry, I cannot finish answering just now. Please try again in a little while.",
        "Xin lỗi, hiện mình chưa thể trả lời trọn vẹn. Bạn vui lòng thử lại sau ít phút nhé.",
    )
    PAUSED = (
        "This assistant is paused for now. The shop can read your message.",
        "Trợ lý đang tạm dừng. Cửa hàng vẫn đọc được tin nhắn của bạn.",
    )
    UNSURE = (
        "I could not confirm that your request went through. Please ask the shop before you repeat it.",
        "Mình chưa chắc yêu cầu đã được thực hiện hay chưa. Bạn hỏi cửa hàng trước khi gửi lại nhé.",
    )
    CUT_OFF = (
        "(My answer was cut short. Ask me to go on.)",
        "(Câu trả lời bị cắt ngắn. Bạn nhắn để mình nói tiếp nhé.)",
    )

    def say(self, language: Language) -> str:
        english, vietnamese = self.value
        return vietnamese if language is Language.VIETNAMESE else english


def deliver(lease: Lease, turn: Turn, step: Step) -> None:
    """Replies with the model's words. If they were cut off, half a sentence or price is left out."""
    text = step.text
    if step.cut_off:
        whole = WHOLE_SENTENCES.match(text)
        language = _language(turn)
        parts = [whole[0].strip() if whole else "", *_deeds(turn, language), Notice.CUT_OFF.say(language)]
        text = "\n\n".join(filter(None, parts))
    with lease.fenced():
        _commit(turn, text)
        problems.resolve(turn.conversation.agent.shop, _problem_key(turn))


def apologise(lease: Lease, turn: Turn, notice: Notice, trouble: str = "") -> None:
    """Replies without the model, first owning up to whatever the turn has done already."""
    language, agent = _language(turn), turn.conversation.agent
    with lease.fenced():
        _commit(turn, "\n\n".join([*_deeds(turn, language), notice.say(language)]), trouble)
        if trouble:
            link = reverse("conversation", args=[agent.shop.slug, turn.conversation_id])
            problems.report(agent.shop, _problem_key(turn), f"{agent.name} could not answer", trouble, link)


def _commit(turn: Turn, text: str, trouble: str = "") -> None:
    shop_id = turn.conversation.agent.shop_id
    said = content.store(shop_id, {"text": text})
    Reply.objects.create(turn=turn, content=said, receipt=receipts.reply(turn, said), trouble=trouble)
    turn.answered_at = timezone.now()
    turn.save(update_fields=["answered_at"])
    live.publish(shop_id, turn.topic, turn.conversation.topic, "conversations", "overview")


def _deeds(turn: Turn, language: Language) -> list[str]:
    deeds = []
    for call in Call.objects.filter(step__turn=turn, intent__isnull=False):
        tool, result = find_tool(call.tool), call.result
        if tool and result and result.status is CallStatus.SUCCEEDED:
            deeds.append(tool.confirmation(result, language))
        elif result and result.status in (CallStatus.PENDING, CallStatus.UNKNOWN):
            deeds.append(Notice.UNSURE.say(language))
    return deeds


def _language(turn: Turn) -> Language:
    recent = turn.conversation.turns.filter(pk__lte=turn.pk).select_related("message").order_by("-id")[:5]
    return language_of(each.text for each in recent)


def _problem_key(turn: Turn) -> str:
    return f"agent-{turn.conversation.agent_id}-answers"
