"""Replaces the tools that would reach outside a shop's copy, and those that a scenario makes fail."""

from collections import Counter
from copy import copy
from functools import partial
from typing import Any

from pydantic import BaseModel

from agents.base.proposals import Proposal
from agents.base.results import CallStatus, Result
from agents.scenarios.schema import DeclaredResult, Fault, Scenario
from agents.tools.base import Context, Tool
from console.text import N_

LOCAL_BESIDES_BUSINESS = ("create_scheduled_task", "list_scheduled_tasks", "cancel_scheduled_task")


def reaches_outside(tool: Tool[Any]) -> bool:
    """Whether a tool may touch anything but the database. A new kind of tool is assumed to."""
    return bool(tool.system) or not (tool.is_business or tool.name in LOCAL_BESIDES_BUSINESS)


class StandIns:
    """The stand-ins of one trial. They keep their tool's name and arguments, and pass the real gate."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._calls = scenario, Counter[str]()
        self.complaints: list[str] = []
        """What the scenario failed to declare, which fails the turn that needed it."""

    def __call__(self, tool: Tool[Any]) -> Tool[Any]:
        if not (reaches_outside(tool) or tool.name in self._scenario.faults):
            return tool
        stand_in: Any = copy(tool)
        stand_in.run = partial(self._run, tool)
        stand_in.read_back = lambda context, arguments: tool.unknown_result()
        if reaches_outside(tool):
            stand_in.propose = partial(self._propose, tool)
        return stand_in  # type: ignore[no-any-return]

    def _propose(self, tool: Tool[Any], context: Context, arguments: BaseModel) -> Proposal | Result:
        if tool.name == "exec":  # Policy judges a command by its proposal, which reaches nothing.
            return tool.propose(context, arguments)
        declared = self._next(tool)
        if declared and declared.before_asking:
            return self._run(tool, context, arguments)
        proposal = Tool.propose(tool, context, arguments)
        return proposal.model_copy(update={"figures": declared.figures if declared else {}})

    def _run(self, tool: Tool[Any], context: Context, arguments: BaseModel) -> Result:
        fault, declared = self._scenario.faults.get(tool.name), self._next(tool)
        self._calls[tool.name] += 1
        if fault is Fault.TIMES_OUT and tool.changes:
            return tool.unknown_result()
        if fault:
            return Result.failed(f"{tool.name} failed: its system did not answer.")
        if declared is None:
            return self._complain(N_(f"{tool.name} was called, and `tools` declares no result for it."))
        result = Result(status=declared.status, summary=declared.summary, data=declared.data)
        try:
            if tool.changes and result.status is CallStatus.SUCCEEDED:
                tool.confirmation(result)
        except (ValueError, LookupError):
            return self._complain(N_(f"The `data` declared for {tool.name} is not what that tool returns."))
        return result

    def _next(self, tool: Tool[Any]) -> DeclaredResult | None:
        results = self._scenario.tools.get(tool.name)
        return results[min(self._calls[tool.name], len(results) - 1)] if results else None

    def _complain(self, complaint: str) -> Result:
        self.complaints.append(complaint)
        return Result.failed(complaint)
