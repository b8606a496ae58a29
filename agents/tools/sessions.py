"""Finds the conversation whose receipts a tool is asked about."""

from typing import Annotated

from django.db.models import Q
from pydantic import Field

from agents.models import Conversation
from console.errors import Refusal

SessionName = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")] | None


def session_named(current: Conversation, name: str | None) -> Conversation:
    """Find one of this agent's conversations by its name or its chain's. A customer finds only their own."""
    if not name or name in (current.name, "current"):
        return current
    visible = current.agent.conversations.filter(Q(chain__name=name) | Q(name=name)).select_related("chain")
    own = visible.filter(principal=current.principal)
    found = own if own.exists() or not current.principal.is_staff else visible
    match [*found[:2]]:
        case [only]:
            return only
        case []:
            raise Refusal(f'No session "{name}" was found. Leave the id out to use this one.')
    raise Refusal(f'Several sessions are named "{name}". Give the id of its chain instead.')
