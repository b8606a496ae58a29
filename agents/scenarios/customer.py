"""Has a language model play a customer who pursues a goal."""

import time
from collections.abc import Sequence

from agents.llm.base import AssistantMessage, Message, Prompt, UserMessage
from agents.llm.choice import AgentModel, reader_model, request_timeout
from agents.models import Agent
from agents.runtime.inbox import MAX_TEXT
from agents.scenarios.results import Exchange
from console.errors import Refusal

DONE = "[done]"
OPENING = "Hello, how can I help you?"
INSTRUCTIONS = f"""You are a customer who is writing to a shop's chat. You are never the shop.
Write only your next message: one or two short sentences, in the language of your goal.
Give details when you are asked for them. Invent none that your goal does not hold.
When you are asked to confirm something that matches your goal, answer with the one word for yes.
Once your goal is reached, or plainly cannot be, write only {DONE}

Your goal:
"""


def next_message(agent: Agent, goal: str, so_far: Sequence[Exchange]) -> str | None:
    """Return what the customer writes next, or None if they are done. The agent's reader or model plays."""
    model = AgentModel(reader_model(agent) or agent)
    if model.is_router:
        raise Refusal("A played customer needs a language model, and this agent runs on the built-in router.")
    messages: list[Message] = [UserMessage(OPENING)]
    for each in so_far:  # The roles are swapped: the model's own words are the customer's.
        messages += [AssistantMessage(each.said), UserMessage(each.reply or "…")]
    prompt = Prompt(INSTRUCTIONS + goal, tuple(messages), ())
    text = model.answer(prompt, time.monotonic() + request_timeout()).text
    return text.replace(DONE, "").replace("\0", "").strip()[:MAX_TEXT] or None
