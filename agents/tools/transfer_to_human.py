"""Puts the conversation in the Inbox, for a person to take over."""

from django.utils import timezone
from pydantic import AliasChoices, BaseModel, Field

from agents.base.messages import Message
from agents.base.notices import Notice
from agents.base.results import Result
from agents.models import Conversation
from agents.models.events import record_handoff
from agents.tools.base import Context, Tool
from console import live
from console.text import N_


class Transfer(BaseModel, frozen=True):
    reason: str | None = Field(
        None,
        max_length=2000,
        description="What the customer needs, for staff to read",
        validation_alias=AliasChoices("reason", "summary"),
    )


class TransferToHuman(Tool[Transfer]):
    name = "transfer_to_human"
    label = "Ask for a person"
    description = (
        "Transfer the conversation to a human member of staff, when the customer asks for a person or "
        "accepts the offer of one, or needs what you have no tool for."
    )
    arguments = Transfer
    changes = True
    for_customers = True
    is_told_by_model = True
    waits_for_staff = True

    def run(self, context: Context, arguments: Transfer) -> Result:
        with context.fenced():
            ask_for_a_person(context.conversation)
        summary = N_(
            "Transferred to the shop's inbox. Nobody has joined yet, so promise no reply or time of your "
            "own. Staff who open it can write here."
        )
        return Result.succeeded(summary)

    def read_back(self, context: Context, arguments: Transfer) -> Result | None:
        """Let an interrupted call run again, since asking twice is the same as asking once."""
        return None

    def confirmation(self, result: Result) -> Message:
        return Notice.TRANSFERRED.message()


def ask_for_a_person(conversation: Conversation) -> None:
    """Put a conversation in the Inbox. The agent goes on answering until someone takes over."""
    now = timezone.now()
    with_agent = Conversation.objects.filter(pk=conversation.pk, handed_off_at=None)
    if with_agent.update(handed_off_at=now, waiting_since=now, news_at=now, is_resolved=False):
        record_handoff(conversation, now)
    conversation.refresh_from_db(fields=["handed_off_at"])
    live.publish(conversation.agent.shop_id, conversation.topic, "inbox", "overview", "conversations")


TOOL = TransferToHuman()
