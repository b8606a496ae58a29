"""Cuts a reply into messages that a channel accepts, each readable by itself."""

import re

FENCE = "```"
FENCES = re.compile(r"```(?:[\w+#.-]{1,20}(?=\n))?")
BREAKS = ("\n\n", "\n", " ")


def split(text: str, longest: int) -> list[str]:
    """On a paragraph, a line or a space. A block of code is closed at a cut, and opened again after it."""
    parts, rest = [], text.strip()
    while _fitting(rest, longest) < len(rest):
        part, after = _cut(rest, _fitting(rest, longest - len(f"\n{FENCE}")))
        # A word after a fence names its language only if the line really ends there.
        fences, rest = FENCES.findall(part + "\n" * rest.startswith("\n", len(part))), after
        if len(fences) % 2 == 0:
            parts.append(part.rstrip())
            rest = rest.lstrip("\n")
        elif part.rstrip().endswith(fences[-1]):  # It has only just opened.
            parts.append(part.rstrip().removesuffix(fences[-1]).rstrip())
            rest = f"{fences[-1]}\n{rest}"
        else:
            parts.append(f"{part}\n{FENCE}")
            rest = rest.removeprefix(FENCE) if rest.startswith(FENCE) else f"{fences[-1]}\n{rest}"
    return [part for part in (*parts, rest) if part.strip()]


def as_code(text: str) -> str:
    """A zero-width space between backticks keeps the text from closing its own block."""
    inside = re.sub("`(?=`)", "`\u200b", text)
    return f"{FENCE}\n{inside}\n{FENCE}"


def _fitting(text: str, units: int) -> int:
    """How many characters fit, where an emoji may count for two."""
    return len(text[:units].encode("utf-16-le")[: units * 2].decode("utf-16-le", "ignore"))


def _cut(text: str, room: int) -> tuple[str, str]:
    """A break in the first half would make a needlessly short message."""
    for mark in BREAKS:
        if (at := text.rfind(mark, room // 2, room + len(mark))) > 0:
            return text[:at], text[at + len(mark) :]
    if (fence := text.find(FENCE, room - 2, room + 2)) > 0:
        room = fence
    return text[:room], text[room:]
