"""Turns a JSON5 file into a tree that records where each value is written, so it can be edited in place.

pyjson5 checks the syntax and decodes strings, but keeps no positions, so `_locate` finds those in text that
it has accepted. An error here never quotes the text, which may hold a secret.
"""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyjson5

from console.errors import Refusal
from console.text import N_

MAX_DEPTH = 64

SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
COMMENT = r"//[^\n\r\u2028\u2029]*|/\*[\s\S]*?\*/"
STRING = r""""(?:[^"\\]++|\\[\s\S])*+"|'(?:[^'\\]++|\\[\s\S])*+'"""

_TOKEN = re.compile(rf"(?:[{SPACE}]+|{COMMENT})*+({STRING}|[^{SPACE}{{}}\[\],:/]+|.)")
_ESCAPE = re.compile(r"\\(?:u(?i:d[89ab]\w\w\\ud[c-f]\w\w|(d[89a-f][\da-f]{2}))|(U)|.)")
_LITERALS = {"true": True, "false": False, "null": None}
# What to tell the user, by a word of pyjson5's message. The first match counts.
_PROBLEMS = {
    "nesting": N_(f"brackets are nested more than {MAX_DEPTH} deep"),
    "Extra data": N_("the text goes on after its last bracket. Look for one closing bracket too many"),
    "'string'": N_("this quote is not closed on its line"),
    "'comment'": N_("this comment is never closed. End it with */"),
    "'array'": N_("this bracket is never closed. Add its ]"),
    "'object'": N_("this bracket is never closed. Add its }"),
    "'comma' or": N_("a comma or a closing bracket is missing before this"),
    "'colon'": N_("a colon is missing after the key"),
    "Identifier": N_("this key must be in straight quotes, or a key is missing"),
    "hexadecimal|escape": N_("a backslash here starts no escape. Write a backslash twice"),
    r"found U\+0060": N_("remove the ``` lines around the text"),
    "": N_("text must be in straight quotes, or a value is missing"),
}


@dataclass(frozen=True)
class Source:
    """A file's text, with the encoding that gives back the same bytes."""

    text: str
    """Bytes that are not UTF-8 are kept in it as surrogates."""
    encoding: str

    @classmethod
    def decode(cls, data: bytes) -> "Source":
        encoding: str = json.detect_encoding(data)
        if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
            encoding += "-be"  # Python would write it back in the machine's byte order.
        try:
            return cls(data.decode(encoding, "surrogateescape" if "8" in encoding else "strict"), encoding)
        except UnicodeDecodeError:
            name = encoding[:6].upper()
            raise Refusal(f"The file's {name} text is damaged. Save it again as UTF-8.") from None

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")


@dataclass(frozen=True)
class Number:
    """A number, kept as it is written, since no rule computes with one."""

    text: str


@dataclass(frozen=True)
class Item:
    """A member of an object, or an element of a list, whose key is then empty."""

    key: str
    start: int
    node: "Node"
    comma: int | None
    """The position of the comma after it, if there is one."""


@dataclass(frozen=True)
class Node:
    """A value, and the span of the text that it is written in."""

    value: "dict[str, Node] | list[Node] | str | bool | Number | None"
    """If an object repeats a key, its last value counts. `items` has them all."""
    start: int
    end: int
    items: tuple[Item, ...] = ()

    def get(self, key: str) -> "Node | None":
        """Return an object's member, or None if it is absent or null."""
        found = self.value.get(key) if isinstance(self.value, dict) else None
        return None if found is None or found.value is None else found


def parse(text: str, first_line: int = 1) -> Node:
    """Parse JSON5 text. A syntax error is a Refusal that names its line, counted from `first_line`."""
    checked = _replace_refused_escapes(text)
    try:
        pyjson5.decode(checked, maxdepth=MAX_DEPTH)
    except pyjson5.Json5DecoderException as error:
        raise _syntax_error(error.message or "", checked, first_line) from None
    tokens = _TOKEN.finditer(text)
    return _locate(next(tokens), tokens)


def line_of(text: str, position: int) -> int:
    return 1 + text.count("\n", 0, position) + text.count("\r", 0, position) - text.count("\r\n", 0, position)


def _locate(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> Node:
    """Read the value that begins with the token `first`, consuming the rest of its tokens."""
    written = first[1]
    if written[0] in "'\"":
        return Node(_decode_string(written), *first.span(1))
    if written not in "{[":
        return Node(_LITERALS[written] if written in _LITERALS else Number(written), *first.span(1))
    items, token = [], next(tokens)
    while token[1] not in "}]":
        start, key, comma = token.start(1), "", None
        if written == "{":
            key, _colon, token = _decode_string(token[1]), next(tokens), next(tokens)
        node, token = _locate(token, tokens), next(tokens)
        if token[1] == ",":
            comma, token = token.start(1), next(tokens)
        items.append(Item(key, start, node, comma))
    value = {item.key: item.node for item in items} if written == "{" else [item.node for item in items]
    return Node(value, first.start(1), token.end(), tuple(items))


def _decode_string(written: str) -> str:
    """Decode a string or an unquoted key. Bytes that were not UTF-8 become U+FFFD."""
    quoted = written if written[0] in "'\"" else f'"{written}"'
    return re.sub("[\udc80-\udcff]", "\ufffd", pyjson5.decode(_replace_refused_escapes(quoted)))


def _replace_refused_escapes(text: str) -> str:
    r"""Respell what JSON5 allows and pyjson5 refuses: a lone surrogate, and the `\U` of "C:\Users"."""
    return _ESCAPE.sub(lambda escape: r"\ufffd" if escape[1] else escape[2] or escape[0], text)


def _syntax_error(message: str, text: str, first_line: int) -> Refusal:
    """Reword pyjson5's message, which quotes a character and gives an offset instead of a line."""
    position = max(int(near[1]) - 1, 0) if (near := re.search(r"near (\d+)", message)) else 0
    if "Extra data" in message and (extra := _TOKEN.match(text, position + 1)):
        position = extra.start(1)
    problem = next(problem for words, problem in _PROBLEMS.items() if re.search(words, message))
    column = position - max(text.rfind(end, 0, position) for end in "\r\n")
    line = first_line - 1 + line_of(text, position)
    return Refusal(f"Syntax error on line {line}, column {column}: {problem}.")
