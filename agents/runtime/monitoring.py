"""Tells operators how turns and calls went: log lines with ids and nobody's words, and Overview problems."""

import logging
from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from agents.base.results import Result
from agents.llm.base import OverBudget
from agents.models import Call, Reply, Turn
from console import problems, throwaway
from console.text import N_

log = logging.getLogger(__name__)


def turn_ended(reply: Reply) -> None:
    turn = reply.turn
    if reply.trouble not in ("", OverBudget.USED_UP):  # The budget has reported a problem of its own.
        _report_problem(turn, N_(f"{turn.conversation.agent.name} could not answer"), reply.trouble)
    outcome = "trouble" if reply.trouble else "replied" if reply.receipt_id else "left_to_staff"
    facts = {"channel": turn.conversation.channel, "kind": turn.kind, "attempts": turn.attempts}
    _log_on_commit("Turn ended", turn, **facts, outcome=outcome, seconds=_seconds_since(turn.received_at))


def call_ended(call: Call, result: Result) -> None:
    seconds = _seconds_since(call.admitted_at) if call.admitted_at else 0
    facts = {"call": call.uid, "tool": call.tool, "status": result.status, "seconds": seconds}
    _log_on_commit("Call ended", call.step.turn, **facts)


def report_model_warnings(turn: Turn, warnings: Sequence[str]) -> None:
    """Show on the Overview what is amiss with a model that answered. With no warning, clear its problem."""
    agent = turn.conversation.agent
    if warnings:
        _report_problem(turn, N_(f"{agent.name}’s model needs attention"), " ".join(warnings))
    else:
        problems.resolve(agent.shop, _problem_key(turn))


def report_reader(turn: Turn, failure: str) -> None:
    """Show on the Overview why the reader could not read a draft. With no failure, clear its problem."""
    agent = turn.conversation.agent
    if failure:
        meanwhile = N_("Until it works, only English and Vietnamese replies of the model are sent.")
        title = N_(f"{agent.name}’s drafts cannot be read for the guard")
        _report_problem(turn, title, f"{failure} {meanwhile}", "reader")
    else:
        problems.resolve(agent.shop, _problem_key(turn, "reader"))


def _report_problem(turn: Turn, title: str, detail: str, about: str = "answers") -> None:
    """Report a problem with a link to the conversation, by which erasure finds a detail that quotes it."""
    shop = turn.conversation.agent.shop
    link = reverse("conversation", args=[shop.slug, turn.conversation_id])
    problems.report(shop, _problem_key(turn, about), title, detail, link)


def _problem_key(turn: Turn, about: str = "answers") -> str:
    return f"agent-{turn.conversation.agent_id}-{about}"


def _log_on_commit(message: str, turn: Turn, **facts: object) -> None:
    if log.isEnabledFor(logging.INFO) and not throwaway.is_open():
        agent = turn.conversation.agent
        ids = {"shop": agent.shop.slug, "agent": agent.slug, "conversation": turn.conversation_id}
        transaction.on_commit(lambda: log.info(message, extra={"facts": {**ids, "turn": turn.uid, **facts}}))


def _seconds_since(moment: datetime) -> float:
    return round((timezone.now() - moment).total_seconds(), 3)
