"""The demo shop's sample conversations, which are real turns with made-up customers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from django.conf import settings
from django.db import transaction

from agents.llm.base import ToolCall
from agents.models import Agent, Channel, Principal
from agents.runtime import direct_calls, inbox
from agents.runtime.lease import LeaseLost, acquire
from agents.runtime.turn import answer_under_lease, answer_waiting
from console.models import Shop

CONVERSATIONS = (
    ("Do you repair guitars?", "I want to talk to a person"),
    ("Micro Bamboo USB giá bao nhiêu?", "Cho mình đặt 1 cái", "Đồng ý", "Giao hàng mất bao lâu?"),
    ("How much is the Braided Aux Cable?", "I'll take two", "Yes", "What is your return policy?"),
)
REMINDER = {"reminderText": "Sample reminder: look at the unanswered questions.", "runAt": "in 7 days"}


def create_samples(shop: Shop) -> None:
    support, assistant = (shop.agents.get(slug=slug) for slug in ("support", "assistant"))
    with _use_router():
        for number, texts in enumerate(CONVERSATIONS, 1):
            customer = inbox.principal_of(
                support, f"sample:{number}", f"Sample customer {number}", is_staff=False
            )
            for text in texts:
                _send_and_answer(support, customer, text)
    staff = inbox.principal_of(assistant, "sample:staff", "Sample staff", is_staff=True)
    call = ToolCall(uuid4().hex, "create_scheduled_task", {**REMINDER})
    turn = direct_calls.accept(assistant, Channel.API, staff, call, "Set a sample reminder")
    answer_waiting(turn.conversation_id)


def _send_and_answer(agent: Agent, customer: Principal, text: str) -> None:
    """Send a message and answer it here. Taking the lease first keeps workers from using a paid model."""
    with transaction.atomic():
        conversation = inbox.locked_conversation(agent, Channel.API, customer, "sample")
    lease = None
    while lease is None:  # A worker woken for the last message releases the lease at once.
        # On a machine so busy that the lease lapses, a worker finishes the turn.
        with suppress(LeaseLost), acquire(conversation.pk) as lease:
            if lease:
                inbox.accept(agent, Channel.API, customer, conversation.name, uuid4().hex, text)
                answer_under_lease(lease)


@contextmanager
def _use_router() -> Iterator[None]:
    model, settings.MODEL = settings.MODEL, ""
    try:
        yield
    finally:
        settings.MODEL = model
