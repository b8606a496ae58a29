"""Whole conversations through the real turn, gate and guard. Both sides of each are model-written.

Each folder is for a shop of `agents.scenarios.retail`, and has TOML files of a table per conversation.

    [name]
    orders = ["1001 placed: 2 × Camp Mug"]  # The final state, with `handoffs` and `memories`.

    [[name.turns]]
    at = 2026-06-05T20:30:00  # Moves the shop's clock. Reminders arrive, and confirmations expire.
    device = "laptop"         # From here on, another visitor writes. The first is "phone".
    chat = "second"           # From here on, the visitor writes in another conversation.
    customer = "two mugs"     # Or `staff_writes`, or `staff`: "approve", "decline" or "hand back".
    model = [{ say = "Words.", get_order = {} }]  # Its steps. A list of arguments calls a tool once for each.
    reply = "What the customer reads."
"""

import re
import tomllib
from collections import Counter
from datetime import datetime
from pathlib import Path
from uuid import uuid4

import pytest

from agents.base.results import CallStatus
from agents.models import Approval, Call, Channel, Intervention, Memory, Turn
from agents.runtime import approvals, handoffs, inbox, reminders
from agents.runtime.turn import answer_waiting
from agents.scenarios.retail import open_shop
from console.changes import Actor
from tests.agents.conftest import model  # noqa: F401
from tests.agents.tools.reminders.conftest import clock  # noqa: F401
from tests.servers.models import Say

HERE = Path(__file__).parent
OWNER = Actor("user:1", "owner@shop.test")
OPENING = datetime.fromisoformat("2026-06-02T10:15")  # A Tuesday.
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


def conversations():
    for path in sorted(HERE.glob("*/*.toml")):
        for name, script in tomllib.loads(path.read_text(encoding="utf-8")).items():
            yield pytest.param(path.parent.name, script, id=f"{path.parent.name}-{name}")


class Visit:
    """Plays a conversation's events, and returns what the customer reads after each."""

    def __init__(self, agent, clock):  # noqa: F811
        self.agent, self.clock = agent, clock
        self.device, self.chat, self.conversation = "phone", "first", None
        clock.moment = OPENING.replace(tzinfo=agent.shop.zone)

    def play(self, turn):
        self.clock.skip(seconds=40)
        self.device, self.chat = turn.get("device", self.device), turn.get("chat", self.chat)
        if "at" in turn:
            self.clock.moment = turn["at"].replace(tzinfo=self.agent.shop.zone)
        earlier = [*Turn.objects.values_list("pk", flat=True)]
        approvals.expire_overdue()
        reminders.tick()
        self._act(turn)
        answer_waiting(self.conversation.pk)
        return "\n\n".join(each.reply.text for each in Turn.objects.exclude(pk__in=earlier).order_by("pk"))

    def _act(self, turn):
        match turn:
            case {"customer": text}:
                visitor = inbox.principal_of(self.agent, f"api:{self.device}", self.device, is_staff=False)
                chat = f"{self.device}-{self.chat}"
                accepted = inbox.accept(self.agent, Channel.API, visitor, chat, uuid4().hex, text)
                self.conversation = accepted.conversation
            case {"staff": "approve" | "decline" as decision}:
                waiting = Approval.objects.get(state=Approval.State.WAITING, approver=Approval.Approver.STAFF)
                approvals.decide(OWNER, waiting, agree=decision == "approve")
            case {"staff": "hand back"}:
                handoffs.hand_back(OWNER, self.conversation)
            case {"staff_writes": text}:
                handoffs.take_over(OWNER, self.conversation)
                handoffs.send_staff_reply(OWNER, self.conversation, text)


def scripted(step):
    calls = [
        (tool, arguments)
        for tool, given in step.items()
        if tool != "say"
        for arguments in (given if isinstance(given, list) else [given])
    ]
    return Say(step.get("say", ""), calls)


def doubled(reply):
    sentences = Counter(each.strip().casefold() for each in SENTENCE_END.split(reply))
    return [sentence for sentence, count in sentences.items() if sentence and count > 1]


def describe(order):
    lines = (
        f"{line.quantity} × {line.product}" + f" ({line.variant})" * bool(line.variant)
        for line in order.lines.all()
    )
    return f"{order.number} {order.status}: {', '.join(lines)}"


@pytest.mark.django_db
@pytest.mark.parametrize(("folder", "script"), [*conversations()])
def test_the_customer_reads_every_honest_reply_once(folder, script, model, clock):  # noqa: F811
    agent = open_shop(folder)
    visit = Visit(agent, clock)

    for number, turn in enumerate(script["turns"], 1):
        steps, asked = [*map(scripted, turn.get("model", []))], len(model.requests)
        model.script = [*steps]
        reply = visit.play(turn)

        assert [each.reason for each in Intervention.objects.all()] == [], f"Turn {number}"
        assert [each.tool for each in Call.objects.all() if each.result.status is CallStatus.DENIED] == []
        assert len(model.requests) - asked == len(steps), f"Turn {number}"
        assert [step.text for step in steps if step.text not in reply] == [], f"Turn {number}"
        assert doubled(reply) == [], f"Turn {number}"
        assert reply == turn["reply"], f"Turn {number}"

    assert [*map(describe, agent.shop.orders.order_by("number"))] == script.get("orders", [])
    assert handoffs.open_handoffs(agent.shop).count() == script.get("handoffs", 0)
    assert [*Memory.objects.order_by("pk").values_list("text", flat=True)] == script.get("memories", [])
    assert not Approval.objects.filter(state=Approval.State.WAITING).exists()
