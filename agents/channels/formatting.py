"""Rewrites a reply's Markdown in a channel's own markup, so that none of it shows raw."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode as Node

# Stars in a size or a masked number, as in 20*30*40, and underscores in an address, are no emphasis.
_IN_A_WORD = re.compile(r"(?:[A-Za-z0-9]|://\S*)[*_]*\Z")
_LOOK_BEHIND = 300
_ADDRESS_OR_MARK = re.compile(r"(https?://[^\s<]+)|[\\*_~|`\[]")


def escape_markdown(text: str) -> str:
    """Put a backslash before each mark of Markdown. Discord reads none within an address."""
    return _ADDRESS_OR_MARK.sub(lambda found: found[1] or f"\\{found[0]}", text)


@dataclass(frozen=True)
class Markup:
    """A channel's formatting. Each template has `{}` in the place of the text."""

    strong: str = "{}"
    em: str = "{}"
    s: str = "({})"  # An old price that was struck out must not read as today's.
    code_inline: str = "{}"
    fence: str = "{}"
    escape: Callable[[str], str] = str
    escape_code: Callable[[str], str] = str

    def render(self, markdown: str) -> str:
        from markdown_it.tree import SyntaxTreeNode

        return _blocks(SyntaxTreeNode(_parser().parse(markdown)).children, self).strip() or self.escape(
            markdown.strip()
        )


PLAIN = Markup()
WHATSAPP = Markup("*{}*", "_{}_", "~{}~", "`{}`", "```\n{}\n```")
DISCORD = Markup("**{}**", "*{}*", "~~{}~~", "`{}`", "```\n{}\n```", escape_markdown)
_escape_html = partial(html.escape, quote=False)
HTML = Markup(
    "<b>{}</b>",
    "<i>{}</i>",
    "<s>{}</s>",
    "<code>{}</code>",
    "<pre>{}</pre>",
    _escape_html,
    _escape_html,
)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    options = {"html": False, "maxNesting": 100}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    return parser.disable(["code", "reference", "lheading"])


def _blocks(nodes: Sequence["Node"], markup: Markup) -> str:
    """Join blocks, with an empty line between them only where the Markdown had one."""
    text, last_line = "", 0
    for node in nodes:
        if block := _block(node, markup):
            text += "\n" * (bool(text) + bool(text and node.map and node.map[0] > last_line)) + block
        last_line = _last_line(node)
    return text


def _last_line(node: "Node") -> int:
    """Return where a block's text ends. A list's own range takes in the empty lines after it."""
    if node.type.endswith(("list", "list_item")) and node.children:
        return _last_line(node.children[-1])
    return node.map[1] if node.map else 0


def _block(node: "Node", markup: Markup) -> str:
    match node.type:
        case "inline":
            return _inline(node.children, markup)
        case "heading":
            return markup.strong.format(markup.escape(_inline(node.children[0].children, PLAIN)))
        case "fence":
            return markup.fence.format(markup.escape_code(node.content.rstrip("\n")))
        case "list_item":
            mark = f"{node.info}{node.markup}" if node.info else "•"
            return f"{mark} {_blocks(node.children, markup)}".replace("\n", "\n  ").rstrip()
        case "blockquote":
            return markup.escape("> ") + _blocks(node.children, markup)
        case "table":
            return "\n".join(_rows(node, markup))
        case _:
            return _blocks(node.children, markup)


def _rows(table: "Node", markup: Markup) -> Iterator[str]:
    """Yield a line for each row, with each value after its column's heading."""
    rows = [
        [_blocks(cell.children, markup) for cell in row.children] for row in table.walk() if row.type == "tr"
    ]
    for row in rows[1:]:
        named = (f"{name}: {value}" if name else value for name, value in zip(rows[0], row, strict=True))
        yield " · ".join([row[0], *list(named)[1:]])
    if len(rows) == 1:
        yield " · ".join(rows[0])


def _inline(nodes: Sequence["Node"], markup: Markup, before: str = "") -> str:
    done = literal = ""  # A run of literal text is escaped whole, since an address may span several nodes.
    for node in nodes:
        so_far = (before + done + literal)[-_LOOK_BEHIND:]
        match node.type:
            case "softbreak" | "hardbreak":
                literal += "\n"
            case "strong" | "em" | "s" if _IN_A_WORD.search(so_far):
                literal += node.markup + _inline(node.children, PLAIN, so_far) + node.markup
            case "strong" | "em" | "s" | "code_inline" | "link" | "image":
                done, literal = done + markup.escape(literal) + _formatted(node, markup), ""
            case _:
                literal += node.content
    return done + markup.escape(literal)


def _formatted(node: "Node", markup: Markup) -> str:
    if node.type in ("link", "image"):
        return _link(node, markup)
    if node.type == "code_inline":
        return markup.code_inline.format(markup.escape_code(node.content))
    return str(getattr(markup, node.type).format(_inline(node.children, markup)))


def _link(node: "Node", markup: Markup) -> str:
    """Write a link with its address in sight, so that no words can disguise where it leads."""
    words = _inline(node.children, markup)
    address = markup.escape(str(node.attrs.get("href") or node.attrs.get("src") or ""))
    if node.markup == "autolink" or address in ("", words):
        return words
    return f"{words} ({address})" if words else address
