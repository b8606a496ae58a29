"""Parses JSON5 and remembers where everything is, so that a file can be edited in place.

The `json5` package keeps no positions. An error here never quotes the text, which may hold a secret.
"""

import re
from dataclasses import dataclass
from typing import NoReturn

from console.errors import Refusal

MAX_DEPTH = 64

SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
COMMENT = r"//[^\n\r\u2028\u2029]*|/\*[\s\S]*?\*/"
_DOUBLE_QUOTED = r'"(?:[^"\\\n\r]++|\\\r\n|\\[\s\S])*+"'
_SINGLE_QUOTED = r"'(?:[^'\\\n\r]++|\\\r\n|\\[\s\S])*+'"
STRING = f"{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}"
LINE_END = re.compile(r"\r\n?|\n")

_GAP = re.compile(f"(?:[{SPACE}]+|{COMMENT})*+")
_STRING = re.compile(STRING)
_WORD = re.compile(rf"[^{SPACE}{{}}\[\],:/\"']+")
_NUMBER = re.compile(
    r"[+-]?(Infinity|NaN|0[xX][0-9a-fA-F]+|((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?)", re.ASCII
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|\r\n|0[0-9]|[\s\S])")
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True))
_ESCAPED |= dict.fromkeys(("\n", "\r", "\r\n", "\u2028", "\u2029"), "")
_LITERALS = {"true": True, "false": False, "null": None}


@dataclass(frozen=True)
class Number:
    """As written, since no rule is a number."""

    text: str


@dataclass(frozen=True)
class Item:
    """A member of an object, or an element of a list, whose key is then empty."""

    key: str
    start: int
    node: "Node"
    comma: int | None


@dataclass(frozen=True)
class Node:
    value: "dict[str, Node] | list[Node] | str | bool | Number | None"
    """Of a repeated key, the last counts."""
    start: int
    end: int
    items: tuple[Item, ...] = ()

    def get(self, key: str) -> "Node | None":
        """Null counts as absent."""
        found = self.value.get(key) if isinstance(self.value, dict) else None
        return None if found is None or found.value is None else found


def parse(text: str, first_line: int = 1) -> Node:
    parser = _Parser(text, first_line)
    root = parser.value(depth=1)
    if parser.peek():
        parser.fail("the text goes on after its last bracket. Look for one closing bracket too many")
    return root


def line_of(text: str, position: int) -> int:
    return 1 + text.count("\n", 0, position) + text.count("\r", 0, position) - text.count("\r\n", 0, position)


class _Parser:
    def __init__(self, text: str, first_line: int) -> None:
        self.text, self.at, self.lines_before = text, 0, first_line - 1

    def peek(self) -> str:
        """Moves to the next character that matters. Empty at the end."""
        self.take(_GAP)
        if self.text.startswith("/*", self.at):
            self.fail("this comment is never closed. End it with */")
        return self.text[self.at : self.at + 1]

    def take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else ""

    def value(self, depth: int) -> Node:
        first, start = self.peek(), self.at
        if first in ("{", "["):
            return self.container("}" if first == "{" else "]", depth)
        if first in ("'", '"'):
            return Node(self.string(), start, self.at)
        word = self.take(_WORD)
        if word in _LITERALS:
            return Node(_LITERALS[word], start, self.at)
        if word.startswith("```"):
            self.fail("remove the ``` lines around the text", start)
        if not _NUMBER.fullmatch(word):
            self.fail("text must be in straight quotes" if word else "a value is missing", start)
        return Node(Number(word), start, self.at)

    def container(self, closer: str, depth: int) -> Node:
        if depth > MAX_DEPTH:
            self.fail(f"brackets are nested more than {MAX_DEPTH} deep")
        start, self.at = self.at, self.at + 1
        items: list[Item] = []
        while (following := self.peek()) != closer:
            if not following:
                self.fail(f"this bracket is never closed. Add its {closer}", start)
            if items and items[-1].comma is None:
                self.fail(f"a comma or {closer} is missing{self.after(items[-1].node)}")
            items.append(self.item(closer == "}", depth))
        self.at += 1
        value = {item.key: item.node for item in items} if closer == "}" else [item.node for item in items]
        return Node(value, start, self.at, tuple(items))

    def item(self, has_key: bool, depth: int) -> Item:
        start = self.at
        key = self.key() if has_key else ""
        node = self.value(depth + 1)
        if self.peek() != ",":
            return Item(key, start, node, None)
        self.at += 1
        return Item(key, start, node, self.at - 1)

    def key(self) -> str:
        start = self.at
        if self.peek() in ("'", '"'):
            key = self.string()
        else:
            word = self.take(_WORD)
            key = self.unescape(word, start)
            plain = re.sub("(?<=.)[\u200c\u200d]|[$]", "_", key)
            if not plain.isidentifier() or re.search(r"\\[^u]", word):
                self.fail("this key must be in straight quotes" if word else "a key is missing", start)
        if self.peek() != ":":
            self.fail("a colon is missing after the key", start)
        self.at += 1
        return key

    def string(self) -> str:
        start = self.at
        quoted = self.take(_STRING)
        if not quoted:
            self.fail("this quote is not closed on its line")
        return self.unescape(quoted[1:-1], start + 1)

    def unescape(self, written: str, start: int) -> str:
        def character(match: re.Match[str]) -> str:
            code = match[1]
            if code[0] in "ux" and len(code) > 1:
                return chr(int(code[1:], 16))
            if code != "0" and code[0] in "ux0123456789":
                self.fail("this backslash starts no escape. Write a backslash twice", start + match.start())
            return _ESCAPED.get(code, code)

        # Joins escaped surrogate pairs. Lone ones, and bytes that were not UTF-8, become U+FFFD.
        return _ESCAPE.sub(character, written).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def after(self, previous: Node) -> str:
        line = line_of(self.text, previous.end)
        return "" if line == line_of(self.text, self.at) else f" after line {self.lines_before + line}"

    def fail(self, problem: str, position: int | None = None) -> NoReturn:
        position = self.at if position is None else position
        column = position - max(self.text.rfind(end, 0, position) for end in "\r\n")
        line = self.lines_before + line_of(self.text, position)
        raise Refusal(f"Syntax error on line {line}, column {column}: {problem}.")
