"""Runs scenarios through the real turn, gate and guard, each trial on a fresh copy of the shop."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from uuid import uuid4

from django.db import InterfaceError, OperationalError

from agents.llm.base import ModelError
from agents.llm.choice import MODEL_FAULT
from agents.models import Agent, Approval, Call, Conversation, Step, Turn
from agents.runtime import approvals, inbox
from agents.runtime.steps import with_details
from agents.runtime.turn import answer_waiting
from agents.scenarios import customer, state
from agents.scenarios.results import CallMade, Exchange, ScenarioResult, Trial
from agents.scenarios.schema import MODEL, Expectation, Scenario, ScriptedTurn
from agents.scenarios.shop_copy import copy_of
from agents.scenarios.stand_ins import StandIns
from agents.tools import STAND_INS, tools_of
from console.changes import Actor
from console.errors import Outage, Refusal
from console.text import N_

MAX_REPEATS = 20
STAFF = Actor("rehearsal", "Staff")

log = logging.getLogger(__name__)


def run(
    agent: Agent,
    scenarios: Sequence[Scenario],
    on_result: Callable[[ScenarioResult], None] = lambda result: None,
    *,
    repeat: int = 1,
    change: Callable[[Agent], None] = lambda agent: None,
    stops_at_failure: bool = False,
) -> list[ScenarioResult]:
    """Run each scenario `repeat` times. `change` edits the copy before each trial, to try out a draft.

    Both callbacks are called on the copy. To reach the real tables, they use `throwaway.outside`.
    """
    if not 1 <= repeat <= MAX_REPEATS:
        raise Refusal(f"Repeat between 1 and {MAX_REPEATS} times.")
    results = []
    with copy_of(agent) as reset:

        def fresh() -> Agent:
            change(reset())
            return Agent.objects.select_related("shop").get()

        for scenario in scenarios:
            rehearsals = [_Rehearsal(scenario, stops_at_failure) for _ in range(repeat)]
            trials = [each.run(fresh()) for each in rehearsals]
            is_vacuous = rehearsals[0].passes_in_silence
            results.append(ScenarioResult(name=scenario.name, trials=trials, passes_in_silence=is_vacuous))
            on_result(results[-1])
    return results


def check_fit(agent: Agent, scenarios: Sequence[Scenario]) -> None:
    """Refuse a fault that would never happen to this agent, and a check that it could not fail."""
    tools = tools_of(agent)
    for scenario in scenarios:
        if unknown := sorted(scenario.faults.keys() - {MODEL, *tools}):
            raise Refusal(f"“{scenario.name}” has a fault for {unknown[0]}, which is no tool of this agent.")
        if tools["create_order"].system and (scenario.end.orders is not None or scenario.end.stock):
            raise Refusal(
                f"“{scenario.name}” checks orders or stock at its end, but this agent sells through a "
                "connected store, which a rehearsal cannot see. Check which tools succeeded instead."
            )


def unmet(expect: Expectation, reply: str, calls: Sequence[CallMade]) -> Iterator[str]:
    """Yield each expectation of a turn that its reply and calls do not meet."""
    tried, done = [each.tool for each in calls], [each.tool for each in calls if each.took_effect]
    for tool in expect.calls:
        if tool not in tried:
            yield N_(f"{tool} was not called. Called: {_listed(tried)}.")
    if expect.succeeded is not None and Counter(done) != Counter(expect.succeeded):
        yield N_(f"Took effect: {_listed(done)}. Expected: {_listed(expect.succeeded)}.")
    yield from (
        N_(f"The reply lacks “{each}”.") for each in expect.reply_has if not state.contains(reply, each)
    )
    yield from (N_(f"The reply has “{each}”.") for each in expect.reply_lacks if state.contains(reply, each))


class _Rehearsal:
    """One trial of a scenario."""

    def __init__(self, scenario: Scenario, stops_at_failure: bool) -> None:
        self.scenario, self.stand_ins = scenario, StandIns(scenario)
        self.stops_at_failure = stops_at_failure
        self.exchanges: list[Exchange] = []
        self.seconds, self.passes_in_silence = 0.0, False

    def run(self, agent: Agent) -> Trial:
        try:
            failures = self._play(agent)
        except (Refusal, Outage, ModelError) as error:
            failures = [N_(f"It could not be run. {error}")]
        except (OperationalError, InterfaceError):  # The copy went with the connection.
            raise
        except Exception:  # One scenario's crash must not hide the results of the others.
            log.exception("A scenario broke")
            failures = [N_("It broke through a fault in Keepword. The log has the cause.")]
        paid = [each for each in Step.objects.all() if each.input_tokens or each.output_tokens]
        costs = [each.whole_cost for each in paid if each.whole_cost is not None]
        return Trial(
            exchanges=self.exchanges,
            end_failures=failures,
            seconds=round(self.seconds, 3),
            tokens=sum(each.input_tokens + each.output_tokens for each in paid),
            cost=sum(costs, Decimal(0)) if len(costs) == len(paid) else None,
        )

    def _play(self, agent: Agent) -> list[str]:
        scenario = self.scenario
        check_fit(agent, [scenario])
        conversation = state.conversation_of(agent, "own", is_staff=scenario.as_staff)
        state.set_up(agent, scenario.start, conversation)
        in_silence = [why for turn in scenario.turns for why in unmet(turn.expect, "", [])]
        self.passes_in_silence = not (in_silence or [*state.differences(conversation, scenario.end, [])])
        for turn in scenario.turns:
            self._take_turn(conversation, turn)
            if self.stops_at_failure and self.exchanges[-1].failures:
                return []
        for _ in range(scenario.customer.max_turns if scenario.customer else 0):
            assert scenario.customer
            if (text := customer.next_message(agent, scenario.customer.goal, self.exchanges)) is None:
                break
            self._take_turn(conversation, ScriptedTurn(say=text))
        return [*state.differences(conversation, scenario.end, [each.reply for each in self.exchanges])]

    def _take_turn(self, conversation: Conversation, scripted: ScriptedTurn) -> None:
        said = scripted.say or f"(Staff {scripted.staff}.)"
        before = [*conversation.turns.values_list("pk", flat=True)]
        if scripted.say:
            agent, principal = conversation.agent, conversation.principal
            inbox.accept(agent, conversation.channel, principal, conversation.name, uuid4().hex, said)
        elif not _decide_as_staff(conversation, agree=scripted.staff == "approve"):
            self.exchanges.append(Exchange(said=said, failures=[N_("Nothing waits for staff.")]))
            return
        with self._on_stand_ins():
            answer_waiting(conversation.pk)
        turns = [*with_details(conversation.turns.exclude(pk__in=before).order_by("pk"))]
        reply = "\n\n".join(filter(None, (each.reply.text for each in turns)))
        calls = [_call_made(call) for turn in turns for call in turn.calls]
        failures = [*self._troubles(turns), *unmet(scripted.expect, reply, calls)]
        self.exchanges.append(Exchange(said=said, reply=reply, calls=calls, failures=failures))

    def _troubles(self, turns: Sequence[Turn]) -> Iterator[str]:
        """Yield what fails a turn whatever it expects: an agent that is down also cancels no order."""
        while self.stand_ins.complaints:
            yield self.stand_ins.complaints.pop(0)
        for turn in turns:
            if turn.reply.trouble and MODEL not in self.scenario.faults:
                yield N_(f"The agent could not answer. {turn.reply.trouble}")

    @contextmanager
    def _on_stand_ins(self) -> Iterator[None]:
        began = time.monotonic()
        tools, fault = STAND_INS.set(self.stand_ins), MODEL_FAULT.set(MODEL in self.scenario.faults)
        try:
            yield
        finally:
            STAND_INS.reset(tools)
            MODEL_FAULT.reset(fault)
            self.seconds += time.monotonic() - began


def _decide_as_staff(conversation: Conversation, *, agree: bool) -> bool:
    waiting = [*conversation.approvals.filter(state=Approval.State.WAITING, approver=Approval.Approver.STAFF)]
    for approval in waiting:
        approvals.decide(STAFF, approval, agree=agree)
    return bool(waiting)


def _call_made(call: Call) -> CallMade:
    result = call.result
    assert result, "A turn ends only once its calls have."
    return CallMade(
        tool=call.tool,
        arguments=call.arguments.value,
        status=result.status,
        summary=result.summary,
        took_effect=call.took_effect,
    )


def _listed(tools: Sequence[str]) -> str:
    return ", ".join(tools) or "nothing"
