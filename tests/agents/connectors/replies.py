"""Holds replies against a real result, as the guard would."""

import json

from agents import grounding
from agents.grounding.cases import Case, OfferedTool, RecordedCall
from agents.tools import all_tools


def passed(tool, arguments, result, replies):
    """`replies` maps each to the request that it answers. Returns those that the guard lets through."""
    tools = tuple(OfferedTool(each.name, each.description, each.changes) for each in all_tools().values())
    called = RecordedCall(tool, arguments, result.status, json.dumps(result.for_model(), ensure_ascii=False))
    return [
        reply
        for reply, request in replies.items()
        if not grounding.check(Case(tools, (), request, (called,), reply), prices=True)
    ]


def assert_only_success_bears_out(tool, arguments, result, replies):
    assert (let := passed(tool, arguments, result, replies)) == list(replies), let
    for status in ("failed", "pending", "unknown"):
        other = type(result)(status=status, summary=f"{tool} was not done.")
        assert not (missed := passed(tool, arguments, other, replies)), (status, missed)
