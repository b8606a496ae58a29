"""Saves a fact about the person whom the conversation is with."""

from pydantic import AliasChoices, BaseModel, Field

from agents.base.messages import Message, phrase
from agents.base.proposals import Proposal
from agents.base.results import Result
from agents.models import Memory
from agents.store.requests import Text
from agents.tools import memories
from agents.tools.base import Context, Tool
from console.text import N_

_NO_QUOTES = str.maketrans(dict.fromkeys('"“”„‟«»＂〞″', "'"))


class Fact(BaseModel, frozen=True):
    text: Text = Field(
        min_length=1,
        max_length=memories.MAX_TEXT,
        description="One fact, as a short sentence in the user's language",
        validation_alias=AliasChoices("text", "fact", "memory", "content", "note"),
    )


class Remember(Tool[Fact]):
    name = "remember"
    label = "Remember a person"
    description = (
        "Save a note to memory about this user, such as a preference, for later conversations. Use it when "
        "they ask you to remember something. Never save passwords or card numbers."
    )
    arguments = Fact
    changes = True
    for_customers = True
    is_told_by_model = True
    is_personal = True

    def propose(self, context: Context, arguments: Fact) -> Proposal:
        return Proposal(title=phrase("Remember this"), detail=_quoted(arguments.text))

    def run(self, context: Context, arguments: Fact) -> Result:
        with context.fenced():
            memory = memories.save(
                context.conversation.agent, context.principal, arguments.text, context.call_id
            )
        return _saved_result(memory, context)

    def read_back(self, context: Context, arguments: Fact) -> Result | None:
        memory = Memory.objects.filter(saved_by=context.call_id).first()
        return _saved_result(memory, context) if memory else None

    def confirmation(self, result: Result) -> Message:
        return phrase("I will remember: {fact}", fact=_quoted(str(result.data["text"])))


def _saved_result(memory: Memory, context: Context) -> Result:
    summary = (
        N_("Saved to memory.")
        if memory.saved_by == context.call_id
        else N_("This was saved to memory before.")
    )
    return Result.succeeded(summary, data={"text": memory.text})


def _quoted(text: str) -> str:
    """Put the model's text in quotation marks that it cannot close."""
    return f"“{text.translate(_NO_QUOTES)}”"


TOOL = Remember()
