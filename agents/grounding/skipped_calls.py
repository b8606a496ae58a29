"""Detects two ways of skipping a call in any language: writing it as text, and repeating a confirmation."""

import re

from agents.base.results import CallStatus
from agents.grounding.cases import Case, ChatMessage, Finding, FindingKind, RecordedCall
from agents.grounding.context import ReplyContext
from agents.grounding.parsing import has_mark
from agents.grounding.requests import urges_action

MIN_SIMILARITY = 0.75
MIN_WORDS = 3

_MARKUP = re.compile(
    r"<\|?/?(?:tool_calls?|function_calls?|tool_use|python_tag)\b|<function[= ]|<invoke name"
    r"|\[TOOL_(?:CALLS?|REQUEST)\]"
    r"|```tool_(?:code|call)|\"(?:tool_calls|function_call)\"\s{0,9}:"
)
_WRITTEN = re.compile(
    r"""["'](?:name|tool|tool_name|function|action)["']\s{0,9}:\s{0,9}["']([\w.-]{1,80})["']"""
    r"""|(?<![\w.-])([\w.-]{1,80})(?:\(\s{0,9}(?:\w{1,40}\s?[=:]|[{"'\d)])|(?=\s{0,2}\{\s{0,9}"))"""
    r"""|(?:^|\[)(?i:action|calling|call|tool|tool call|calling tool):? {1,3}"""
    r"""`?([\w.-]{1,80})`?(?:\]|$| with)""",
    re.MULTILINE,
)


def find_written_call(case: Case) -> Finding | None:
    """Find a tool call written out in the reply. Text from a result, such as code, is only a quotation."""
    names = {tool.name for tool in case.tools}
    found = [match[0] for match in _MARKUP.finditer(case.reply)]
    for match in _WRITTEN.finditer(case.reply):
        name = (match[1] or match[2] or match[3]).removeprefix("functions.")
        # `write("x")` and `exec(code)` are everyday code, so a one-word name has to open its line.
        in_code = match[2] and name.isalpha() and case.reply[: match.start()][-1:] not in ("", "\n")
        if name in names and not in_code:
            found.append(name if match[1] else match[0])
    if all(any(text in call.result for call in case.calls) for text in set(found)):
        return None
    return Finding(FindingKind.WRITTEN_CALL, "The reply writes a tool call out as text, so nothing ran.")


def find_echo(context: ReplyContext) -> Finding | None:
    """Find a reply that answers a repeated request with the earlier confirmation, but without a new call."""
    case, changing = context.case, {tool.name for tool in context.tools}

    def changed(call: RecordedCall) -> bool:
        return call.name in changing and call.status is CallStatus.SUCCEEDED

    reply = _words(case.reply)
    if len(reply) < MIN_WORDS or any(map(changed, case.calls)):
        return None
    if any(map(context.only_reconfirms, context.changes)):
        return None
    request, changed_by = "", ""
    for each in case.history:
        if isinstance(each, RecordedCall):
            changed_by = each.name if changed(each) else changed_by
        elif each.by_user:
            request, changed_by = each.text, ""
        elif changed_by and _repeats(case, reply, request, each):
            reason = f"The reply repeats an earlier confirmation, but {changed_by} did not run again."
            return Finding(FindingKind.ECHO, reason)
    return None


def _repeats(case: Case, reply: set[str], request: str, answer: ChatMessage) -> bool:
    is_alike = _are_similar(reply, _words(answer.text), MIN_SIMILARITY)
    if not is_alike or has_mark(case.reply, "earlier") or has_mark(case.user, "inquires"):
        return False
    is_same_request = "?" not in case.user and _are_similar(_words(case.user), _words(request), 0.5)
    return is_same_request or urges_action(case)


def _words(text: str) -> set[str]:
    """Return the words, without numbers. Scripts that use no spaces are taken a character at a time."""
    return set(re.findall(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\d]+", text.lower()))


def _are_similar(one: set[str], other: set[str], share: float) -> bool:
    return bool(one) and len(one & other) >= share * len(one | other)
