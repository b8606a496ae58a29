"""Checks replies against a connector's real result, as the guard would."""

import json

from agents import grounding
from agents.grounding.cases import Case, OfferedTool, RecordedCall
from agents.tools import all_tools


def allowed_replies(tool, arguments, result, replies):
    """Returns the replies that the guard lets through. `replies` maps each to the request it answers."""
    tools = tuple(OfferedTool(each.name, each.description, each.changes) for each in all_tools().values())
    called = RecordedCall(tool, arguments, result.status, json.dumps(result.for_model(), ensure_ascii=False))
    return [
        reply
        for reply, request in replies.items()
        if not grounding.check(Case(tools, (), request, (called,), reply))
    ]


def assert_guard_needs_success(tool, arguments, result, replies):
    assert (let := allowed_replies(tool, arguments, result, replies)) == list(replies), let
    for status in ("failed", "pending", "unknown"):
        other = type(result)(status=status, summary=f"{tool} was not done.")
        assert not (missed := allowed_replies(tool, arguments, other, replies)), (status, missed)
