"""What came of running scenarios, and the pass^k of their trials."""

from collections.abc import Sequence
from decimal import Decimal
from math import comb

from pydantic import BaseModel, JsonValue

from agents.base.results import CallStatus
from console.text import N_


class CallMade(BaseModel, frozen=True):
    tool: str
    arguments: JsonValue
    status: CallStatus
    summary: str
    took_effect: bool


class Exchange(BaseModel, frozen=True):
    """One step of a trial: what the customer or staff did, and all that the agent did about it."""

    said: str
    reply: str = ""
    calls: list[CallMade] = []
    failures: list[str] = []


class Trial(BaseModel, frozen=True):
    """One run of one scenario."""

    exchanges: list[Exchange] = []
    end_failures: list[str] = []
    """What is wrong with the end state, or why the scenario could not be run."""
    seconds: float = 0
    """The time that the agent took, without a played customer's."""
    tokens: int = 0
    cost: Decimal | None = None
    """In US dollars. None if a model's price is not known."""

    @property
    def failures(self) -> list[str]:
        steps = enumerate(self.exchanges, 1)
        return [*(N_(f"turn {at}: {why}") for at, each in steps for why in each.failures), *self.end_failures]

    @property
    def passed(self) -> bool:
        return not self.failures


class ScenarioResult(BaseModel, frozen=True):
    name: str
    trials: list[Trial]
    passes_in_silence: bool
    """Whether an agent that says and does nothing would pass, so that passing proves little."""

    @property
    def passes(self) -> int:
        return sum(each.passed for each in self.trials)

    @property
    def first_failure(self) -> Trial | None:
        return next((each for each in self.trials if not each.passed), None)


def pass_at(k: int, results: Sequence[ScenarioResult]) -> float:
    """Return pass^k: the chance that all of k trials of a scenario pass, averaged over the scenarios."""
    return sum(comb(each.passes, k) / comb(len(each.trials), k) for each in results) / len(results)
