"""Splits a reply into messages that fit a channel's length limit, each readable by itself."""

import re

FENCE = "```"
FENCES = re.compile(r"```(?:[\w+#.-]{1,20}(?=\n))?")
BREAKS = ("\n\n", "\n", " ")


def split(text: str, longest: int, *, counts_bytes: bool = False) -> list[str]:
    """Split text into parts of at most `longest` UTF-16 units or bytes, at a paragraph, a line or a space.

    A code block is closed where it is cut, and reopened in the next part.
    """
    parts, rest = [], text.strip()
    while _fitting(rest, longest, counts_bytes) < len(rest):
        part, after = _cut(rest, _fitting(rest, longest - len(f"\n{FENCE}"), counts_bytes))
        # A word after a fence names its language only if the line really ends there.
        fences, rest = FENCES.findall(part + "\n" * rest.startswith("\n", len(part))), after
        if len(fences) % 2 == 0:
            parts.append(part.rstrip())
            rest = rest.lstrip("\n")
        # The block has only just opened, so move its fence to the next part.
        elif part.rstrip().endswith(fences[-1]):
            parts.append(part.rstrip().removesuffix(fences[-1]).rstrip())
            rest = f"{fences[-1]}\n{rest}"
        else:
            parts.append(f"{part}\n{FENCE}")
            rest = rest.removeprefix(FENCE) if rest.startswith(FENCE) else f"{fences[-1]}\n{rest}"
    return [part for part in (*parts, rest) if part.strip()]


def as_code(text: str) -> str:
    """Wrap text in a code block. Zero-width spaces between its backticks keep it from closing the block."""
    inside = re.sub("`(?=`)", "`\u200b", text)
    return f"{FENCE}\n{inside}\n{FENCE}"


def fits(text: str, units: int) -> bool:
    return _fitting(text, units) == len(text)


def _fitting(text: str, units: int, counts_bytes: bool = False) -> int:
    """Return how many characters fit in `units`. An emoji may take two UTF-16 units, or four bytes."""
    encoding, size = ("utf-8", 1) if counts_bytes else ("utf-16-le", 2)
    return len(text[:units].encode(encoding)[: units * size].decode(encoding, "ignore"))


def _cut(text: str, room: int) -> tuple[str, str]:
    """Cut text in two at the best break within `room`, but not in its first half, which would waste space."""
    for mark in BREAKS:
        if (at := text.rfind(mark, room // 2, room + len(mark))) > 0:
            return text[:at], text[at + len(mark) :]
    if (fence := text.find(FENCE, room - 2, room + 2)) > 0:
        room = fence
    return text[:room], text[room:]
