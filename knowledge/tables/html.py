"""The text that a browser would show of some HTML, without what is struck out."""

import re
from collections import Counter
from collections.abc import Iterator

_BLOCKS = "p|div|br|hr|li|ul|ol|dl|dt|dd|tr|table|h[1-6]|blockquote|section|article|pre|figure"
_INLINE = "a|b|i|u|em|strong|span|font|small|big|sub|sup|code|mark|ins|center|label|td|th|html|body"
_STRUCK = "s|del|strike"
_UNREAD = "script|style|iframe|noscript|svg|template"
_KNOWN = f"{_BLOCKS}|{_INLINE}|{_STRUCK}|{_UNREAD}|img|meta|link"
# `a <b and c> d` and `size <S>` are prose: only a closing tag, an attribute or a block proves markup.
_MARKUP = re.compile(
    rf"</(?:{_KNOWN})\s*>|<(?:{_KNOWN})\s+[\w:-]+\s*=|<(?:{_BLOCKS}|script|style|del|strike)\s*/?>|<!--"
    r"|<[a-z][\w-]*+\s++(?:style\s*=|hidden\s*+(?:>|[\w-]++=))",
    re.I,
)
_DROPPED = re.compile(rf"<!--.*?(?:-->|\Z)|<({_UNREAD})\b.*?(?:</\1\s*>|\Z)", re.I | re.S)
_TAG = re.compile(r"""<[/!?]?([a-z][\w:-]*+)((?:[\s/](?:"[^"<]*+"|[^<>])*+)?)>""", re.I)
_ATTRIBUTE = re.compile(r"""([\w:-]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|\S++))?""")
_BARE_LINK = re.compile(
    r"""(<a\s[^<>]{0,200}?href=["'](https?://[^"'<>\s]++)["'][^<>]*+>)"""
    r"\s*+((?:click |this |tại |ở )?(?:here|link|đây))\s*</a>",
    re.I,
)
_BLOCK = re.compile(_BLOCKS)
_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
# HTML lets these go without an end tag: the next of their kind ends them.
_ENDS = {
    "p": ("p",),
    "li": ("li", "p"),
    "tr": ("tr", "td", "th", "p"),
    **dict.fromkeys(("td", "th"), ("td", "th", "p")),
    **dict.fromkeys(("dt", "dd"), ("dt", "dd", "p")),
}
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*+:\s*+none|visibility\s*+:\s*+(?:hidden|collapse)|color\s*+:\s*+transparent"
    r"|text-decoration(?:-line)?\s*+:[^;]{0,80}line-through"
    r"|(?:opacity|font-size)\s*+:\s*+0(?:\.0++)?(?![.\d]))",
    re.I,
)
# What themes and CSS frameworks call text that is not shown, or is struck out.
_HIDING_CLASSES = frozenset(
    {"hidden", "hide", "d-none", "invisible", "sr-only", "visually-hidden", "screen-reader-text"}
    | {"line-through", "text-decoration-line-through", "strike", "strikethrough"}
)
_RULE = re.compile(r"(?<=[{}>])([^{}>]*+)\{([^{}]*+)\}")


def is_html(text: str) -> bool:
    return "<" in text and bool(_MARKUP.search(text))


def visible_text(markup: str) -> str:
    """A line for each block. Entities are left as they are."""
    hiding = _HIDING_CLASSES.union(_hiding_selectors(markup))
    markup = _BARE_LINK.sub(r"\1\3 (\2)</a>", _DROPPED.sub(" ", markup)).replace("&nbsp;", " ")
    lines = (" ".join(line.split()) for line in "".join(_visible_pieces(markup, hiding)).splitlines())
    return "\n".join(line for line in lines if line)


def all_text(markup: str) -> str:
    """On one line, with what is struck out or hidden."""
    return " ".join(_TAG.sub(" ", _DROPPED.sub(" ", markup)).replace("&nbsp;", " ").split())


def _hiding_selectors(markup: str) -> Iterator[str]:
    """The classes and `#ids` that the HTML's own style sheets hide."""
    for sheet in _DROPPED.finditer(markup):
        if (sheet[1] or "").lower() == "style":
            for selectors, style in _RULE.findall(sheet[0]):
                if _HIDING_STYLE.search(style):
                    yield from re.findall(r"(?:\.|(?=#))(#?[\w-]++)\s*+(?:,|$)", selectors.lower())


def _visible_pieces(markup: str, hiding: frozenset[str]) -> Iterator[str]:
    opened: list[tuple[str, bool]] = []  # Each open element, and whether its text is unseen.
    counts: Counter[str] = Counter()
    position = 0

    def close() -> str:
        name, _ = opened.pop()
        counts[name] -= 1
        return name

    for tag in _TAG.finditer(markup):
        if not (opened and opened[-1][1]):
            yield markup[position : tag.start()]
        name, position = tag[1].lower(), tag.end()
        if tag[0][1] == "/":
            while counts[name] and close() != name:
                pass
        elif not _VOID.fullmatch(name):
            while opened and opened[-1][0] in _ENDS.get(name, ()):
                close()
            opened.append((name, bool(opened and opened[-1][1]) or _is_unseen(name, tag[2], hiding)))
            counts[name] += 1
        yield "\n" if _BLOCK.fullmatch(name) else " " if name in ("td", "th", "img") else ""
    if not (opened and opened[-1][1]):
        yield markup[position:]


def _is_unseen(name: str, attribute_text: str, hiding: frozenset[str]) -> bool:
    attributes = {key: value.strip("\"'") for key, value in _ATTRIBUTE.findall(attribute_text.lower())}
    return (
        name in _STRUCK.split("|")
        or "hidden" in attributes
        or bool(_HIDING_STYLE.search(attributes.get("style", "")))
        or not hiding.isdisjoint([*attributes.get("class", "").split(), f"#{attributes.get('id', '')}"])
    )
