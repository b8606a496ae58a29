"""Drives the router and the real tools without the runtime, whose receipts would slow hundreds of turns."""

from dataclasses import dataclass, replace
from uuid import uuid4

from django.db import transaction
from pydantic import ValidationError

from agents.base.results import CallStatus, Result
from agents.llm.base import AssistantMessage, Prompt, ToolMessage, ToolSpec, UserMessage
from agents.llm.router import Router
from agents.models import Channel
from agents.policy.rules import Policy
from agents.runtime import inbox
from agents.runtime.amendments import withdraw
from agents.runtime.inbox import add_notice
from agents.runtime.prompts import TURNS_WITH_CALLS
from agents.tools import all_tools
from agents.tools.base import Context


@dataclass
class Answer:
    reply: str
    calls: list


class Shopper:
    """A new customer of the agent's shop, or a member of its staff."""

    def __init__(self, agent, is_staff=False):
        self.principal = inbox.principal_of(agent, f"api:{uuid4()}", "Shopper", is_staff=is_staff)
        self.conversation = inbox.accept(agent, Channel.API, self.principal, "c", "1", "hello").conversation
        self.shop, self.turns = agent.shop, []

    def context(self):
        return Context(
            self.shop,
            self.principal,
            self.conversation,
            uuid4(),
            transaction.atomic,
            Policy(),
            add_notice,
            withdraw,
        )

    def call(self, name, /, **given):
        tool, context = all_tools()[name], self.context()
        try:
            arguments = tool.arguments.model_validate(given)
        except ValidationError as error:
            return Result(status=CallStatus.FAILED, summary=str(error))
        proposal = tool.propose(context, arguments)
        return (
            proposal
            if isinstance(proposal, Result)
            else tool.run(replace(context, proposal=proposal), arguments)
        )

    def say(self, text):
        old, recent = self.turns[:-TURNS_WITH_CALLS], self.turns[-TURNS_WITH_CALLS:]
        history = [m for turn in old for m in (turn[0], turn[-1])] + [m for turn in recent for m in turn]
        tools = tuple(ToolSpec(name, "", {}) for name in all_tools())
        turn = [UserMessage(text)]
        while (answer := Router().answer(Prompt("", (*history, *turn), tools), 0)).calls:
            turn.append(AssistantMessage("", answer.calls))
            turn += [ToolMessage(c, self.call(c.name, **c.arguments).for_model()) for c in answer.calls]
        self.turns.append([*turn, AssistantMessage(answer.text)])
        return Answer(answer.text, [message for message in turn if isinstance(message, ToolMessage)])

    def talk(self, script):
        """Says each of the messages that ` > ` separates, and returns the last reply."""
        return [self.say(message) for message in script.split(" > ")][-1].reply

    @property
    def orders(self):
        return self.principal.orders.order_by("number")

    @property
    def bought(self):
        lines = (line for order in self.orders for line in order.lines.all())
        return "; ".join(f"{line.quantity} {line.product} {line.variant}".strip() for line in lines)
