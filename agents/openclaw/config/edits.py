"""Changes values in JSON5 text, and leaves every comment and every other character where it was."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from pydantic import JsonValue

from agents.openclaw.config.syntax import COMMENT, SPACE, STRING, Item, Node


@dataclass(frozen=True)
class ListEdit:
    """Changes to a list: the edits of its elements by index (None removes one), and strings to append."""

    changed: "dict[int, Edit]" = field(default_factory=dict)
    appended: tuple[str, ...] = ()


Edit: TypeAlias = "dict[str, Edit] | ListEdit | str | bool | None"
"""A change to a value. A dict edits the keys that it names, None removes the value, and others replace it."""

_Splice = tuple[int, int, str]  # The start and end of a span, and its new text.
_STRING_OR_COMMENT = re.compile(f"{STRING}|({COMMENT})")


def apply_edit(text: str, root: Node, edit: Edit) -> str:
    return replace_spans(text, _Splicer(text).change(root, edit))


def replace_spans(text: str, splices: Iterable[_Splice]) -> str:
    pieces, at = [], 0
    for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [text[at:start], replacement]
        at = end
    return "".join([*pieces, text[at:]])


def value_of(edit: Edit) -> JsonValue:
    """Return the value that an edit creates where there was none."""
    if isinstance(edit, dict):
        return {key: value_of(value) for key, value in edit.items() if value is not None}
    return list(edit.appended) if isinstance(edit, ListEdit) else edit


class _Splicer:
    """Works out which spans of the text an edit replaces."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"

    def change(self, node: Node, edit: Edit) -> Iterator[_Splice]:
        if isinstance(edit, dict) and isinstance(node.value, dict):
            members = node.value
            changed = {
                index: edit[item.key]
                for index, item in enumerate(node.items)
                if item.key in edit and (edit[item.key] is None or members[item.key] is item.node)
            }
            new = {key: value for key, value in edit.items() if key not in members and value is not None}
            added = [f"{json.dumps(key)}: {json.dumps(value_of(value))}" for key, value in new.items()]
            yield from self.change_items(node, changed, added)
        elif isinstance(edit, ListEdit) and isinstance(node.value, list):
            yield from self.change_items(node, edit.changed, [json.dumps(each) for each in edit.appended])
        elif edit != node.value:
            yield node.start, node.end, self.comments(node.start, node.end) + json.dumps(value_of(edit))

    def change_items(self, node: Node, changed: dict[int, Edit], added: list[str]) -> Iterator[_Splice]:
        """Edit an object or a list. A trailing comma or its absence is kept, so plain JSON stays JSON."""
        trailing = bool(node.items) and node.items[-1].comma is not None
        kept = []
        for index, item in enumerate(node.items):
            if index in changed and changed[index] is None:
                yield from self.remove(item)
                continue
            kept.append(item)
            if index in changed:
                yield from self.change(item.node, changed[index])
        if kept and added and kept[-1].comma is None:
            yield kept[-1].node.end, kept[-1].node.end, ","
        if kept and not added and not trailing and kept[-1].comma is not None:
            yield kept[-1].comma, kept[-1].comma + 1, ""
        if added:
            yield self.append(node, added, "," * trailing, spaced=bool(kept))

    def append(self, node: Node, added: list[str], trailing: str, *, spaced: bool) -> _Splice:
        at = node.start + len(self.text[node.start : node.end - 1].rstrip(SPACE))
        if re.search("[\n\r\u2028\u2029]", self.text[at : node.end]):  # The line may end in a comment.
            indent = self.indent(node.items[-1].start) if node.items else self.indent(node.start) + "  "
            return at, at, ",".join(self.newline + indent + each for each in added) + trailing
        return at, at, " " * spaced + ", ".join(added) + trailing

    def remove(self, item: Item) -> Iterator[_Splice]:
        start, comments = item.start, self.comments(item.start, item.node.end)
        if not comments:
            start = self.removal_start(item)
        yield start, item.node.end, comments
        if item.comma is not None:
            yield item.comma, item.comma + 1, ""

    def removal_start(self, item: Item) -> int:
        """Return where to cut an item from: with its leading spaces, or its line if it is alone there."""
        start = item.start
        while self.text[start - 1] in " \t":
            start -= 1
        if self.text[start - 1] not in "\r\n":
            return start
        rest = re.compile(r",?[ \t]*[\r\n]").match(self.text, item.node.end)
        return start - (2 if self.text.endswith("\r\n", 0, start) else 1) if rest else item.start

    def comments(self, start: int, end: int) -> str:
        """Return the comments within a span that is about to be replaced, so that they can be kept."""
        found = filter(None, _STRING_OR_COMMENT.findall(self.text, start, end))
        return "".join(comment + self.newline + self.indent(start) for comment in found)

    def indent(self, position: int) -> str:
        line = self.text[max(self.text.rfind(end, 0, position) for end in "\r\n") + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]
