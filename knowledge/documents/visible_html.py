"""Removes from a web page whatever a visitor does not see, and whatever is not the page's own text."""

import re
from collections.abc import Iterator
from contextlib import suppress

from bs4 import BeautifulSoup, Tag
from soupsieve import SelectorSyntaxError

from console.html_text import CSS_RULE, HIDING_CLASSES, HIDING_STYLE

MAX_SELECTORS = 100

# Not "head": where a page has no body tag, the parser puts its text there.
_NOT_TEXT = frozenset(
    {"title", "script", "style", "template", "svg", "iframe", "noscript", "object", "canvas", "video"}
    | {"select", "datalist", "textarea", "dialog", "nav", "s", "del", "strike"}
)
_FURNITURE_ROLES = frozenset({"navigation", "banner", "contentinfo", "search", "dialog", "menu", "menubar"})
_FURNITURE_NAME = re.compile(
    r"(?:(?:site|main|top|primary|mobile)[-_])(?:menu|nav|navigation)|nav|navbar|toc|pagination|skip-link"
    r"|(?:\w+-)?breadcrumbs?|cookie[-_](?:banner|notice|bar|consent)|comments|comments?-(?:area|list)|headerlink"
)
_OUTER_NAME = re.compile(r"(?:site[-_])?(?:header|footer|sidebar)")
_SHOWN_WHEN_WIDE = re.compile(r"\w+:(?:block|flex|grid|inline|table)|d-(?:sm|md|lg|xl)-(?!none)")
_OFF_SCREEN = re.compile(r"(?:left|top|text-indent)\s*+:\s*+-\d{4}", re.I)
_WHITE = re.compile(r"(?<![\w-])color\s*+:\s*+(?:white|#fff(?:fff)?\b|rgb\(255, ?255, ?255\))", re.I)
_COMMENT_OR_CONDITION = re.compile(
    r"/\*.*?(?:\*/|\Z)|@(?:media|keyframes)[^{}]*+\{(?:[^{}]*+\{[^{}]*+\})*+", re.S
)


def own_content(soup: BeautifulSoup) -> Tag:
    """Prune a page, and return the element that holds its own text."""
    hidden = {id(element) for element in _hidden_by_style_sheets(soup)}
    # A visitor opens a folded answer or a tab with one click, so it counts as shown.
    panels = {name for each in soup.select("[aria-controls]") for name in str(each["aria-controls"]).split()}
    is_on_white = not soup.select_one("style, link[rel=stylesheet], [bgcolor], [style*=background]")
    pending: list[tuple[Tag, bool]] = [(soup, False)]
    while pending:
        parent, is_inner = pending.pop()
        for element in [child for child in parent.children if isinstance(child, Tag)]:
            is_panel = element.get("id") in panels or element.get("role") == "tabpanel"
            is_hidden = id(element) in hidden or _is_hidden(element, is_on_white)
            is_page = element.name in ("html", "body")  # Themes hide these until a script has run.
            if not is_page and ((is_hidden and not is_panel) or _is_furniture(element, is_inner)):
                element.clear()
                element.name, element.attrs = "span", {}  # Taking it out would search its siblings.
            else:
                pending.append((element, is_inner or element.name in ("main", "article", "section")))
    main = soup.select_one("main, [role=main]")
    return main if main and main.get_text(strip=True) else soup


def _is_hidden(element: Tag, is_on_white: bool) -> bool:
    style, classes = str(element.get("style", "")), element.get_attribute_list("class")
    return (
        element.has_attr("hidden")
        or bool(HIDING_STYLE.search(style) or _OFF_SCREEN.search(style))
        or bool(is_on_white and _WHITE.search(f"{style};color:{element.get('color')}"))
        or not (HIDING_CLASSES.isdisjoint(classes) or any(map(_SHOWN_WHEN_WIDE.match, classes)))
    )


def _is_furniture(element: Tag, is_inner: bool) -> bool:
    if element.name in _NOT_TEXT or element.get("role") in _FURNITURE_ROLES:
        return True
    if re.fullmatch(r"h\d", element.name):
        return False
    names = [*element.get_attribute_list("class"), str(element.get("id", ""))]
    if any(map(_FURNITURE_NAME.fullmatch, names)):
        return not element.find(["main", "h1"])
    if element.name in ("header", "footer", "aside") or any(map(_OUTER_NAME.fullmatch, names)):
        return not is_inner and not element.find("main") and not _holds_title(element)
    return element.name in ("ul", "ol") and _is_only_links(element)


def _holds_title(element: Tag) -> bool:
    """Whether a header has the page's title, and not the shop's logo as a link."""
    title = element.find("h1")
    return bool(title and not title.find("a") and not title.find_parent("a"))


def _is_only_links(element: Tag) -> bool:
    links = element.select("a[href]:not([href^='tel:'], [href^='mailto:'])")
    linked = sum(len(link.get_text(strip=True)) for link in links)
    return len(links) > 2 and linked >= len(element.get_text(strip=True))


def _hidden_by_style_sheets(soup: BeautifulSoup) -> Iterator[Tag]:
    """Yield what the page's own style sheets hide on every screen."""
    sheets = (each.get_text() for each in soup("style") if each.get("media") in (None, "all", "screen"))
    rules = CSS_RULE.findall(_COMMENT_OR_CONDITION.sub("", "\n".join(sheets)))
    hiding = [each for each, style in rules if HIDING_STYLE.search(style) or _OFF_SCREEN.search(style)]
    for selectors in hiding[:MAX_SELECTORS]:
        with suppress(SelectorSyntaxError, NotImplementedError, ValueError):
            yield from soup.select(selectors.rpartition(";")[2])
