"""Decides what the model is asked to answer in a turn: a message, or the result of a decision."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.models import Approval, Turn
from agents.runtime.approvals import questions_before
from agents.tools import find_tool

State = Approval.State


@dataclass(frozen=True)
class TurnInput:
    """What the model is asked to answer in a turn."""

    message: str
    origin: str
    """The message that asked for the action. After a yes, it is an earlier one."""
    is_answered: bool = False
    """Whether Keepword's line about a decision answers it already, and the model only goes on from there."""
    is_confirming: bool = False
    """Whether the message left an earlier confirmation waiting."""


def input_for(
    turn: Turn, decisions: Sequence[Approval], open_approvals: Sequence[Approval]
) -> TurnInput | None:
    """Return what the model is to go on with, or None if the turn's decisions leave it nothing to do."""
    if not decisions:
        return TurnInput(turn.text, turn.text, is_confirming=bool(questions_before(turn, open_approvals)))
    approved = [each for each in decisions if each.state == State.APPROVED]
    for approval in approved:
        tool = find_tool(approval.call.tool, turn.conversation.agent)
        if tool and not tool.is_business_action:  # Only the model can put its result into words.
            return TurnInput(approval.origin_turn.text, approval.origin_turn.text)
    is_declined = any(each.state == State.DECLINED for each in decisions)
    if turn.conversation.taken_by or not (approved or is_declined):
        return None
    return TurnInput(turn.text, approved[0].origin_turn.text if approved else turn.text, is_answered=True)
