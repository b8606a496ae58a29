"""Reads a Word file with mammoth, after taking out what Word does not show and marking its headings."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import partial

import mammoth
from lxml import etree

from console.errors import Refusal
from knowledge.documents.document import Document
from knowledge.documents.headings import is_list_item
from knowledge.documents.html import read_markup
from knowledge.documents.limits import MAX_UNPACKED_BYTES
from knowledge.documents.word_numbers import Element, Numbering, value

_TEXT_PART = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_STYLE_MAP = "\n".join(
    [*(f"p.Level{level} => h{level}:fresh" for level in range(1, 7)), "p.Item => ul > li:fresh"]
)
MIN_SIZE = 6  # Half points. Nobody can read smaller text.
_OFF = ("0", "false", "off")
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True)


def read_word(data: bytes, name: str) -> Document:
    shown = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(shown, "w") as copy:
        parts = [part for part in archive.namelist() if part.endswith((".xml", ".rels"))]
        if sum(archive.getinfo(part).file_size for part in parts) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 2**20
            raise Refusal(f"{name} unpacks to more than {limit} MB. Split it into smaller files.")
        styles = _Styles(archive.read("word/styles.xml") if "word/styles.xml" in parts else b"<styles/>")
        numbers = _parse(archive.read("word/numbering.xml") if "word/numbering.xml" in parts else b"<none/>")
        for part in parts:
            content = archive.read(part)
            is_text = _TEXT_PART.fullmatch(part)
            copy.writestr(part, _as_shown(content, styles, Numbering(numbers)) if is_text else content)
    converted = mammoth.convert_to_html(
        shown, style_map=_STYLE_MAP, include_embedded_style_map=False, convert_image=lambda image: []
    )
    return read_markup(converted.value)


def _parse(xml: bytes) -> Element:
    try:
        return etree.fromstring(xml, _PARSER)
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from None
        raise


class _Styles:
    """Looks up a property of a run or paragraph, which may come from a chain of styles."""

    def __init__(self, xml: bytes) -> None:
        styles = _parse(xml).iterfind("{*}style")
        self._styles = {value(style, "styleId"): style for style in styles}

    def chain(self, element: Element) -> Iterator[Element]:
        yield element
        link = element.find("{*}pPr/{*}pStyle" if element.tag.endswith("}p") else "{*}rPr/{*}rStyle")
        for _ in range(20):  # Styles can be based on each other in a circle.
            if link is None or (style := self._styles.get(value(link))) is None:
                return
            yield style
            link = style.find("{*}basedOn")

    def of_run(self, run: Element) -> dict[str, str]:
        owners = [*self.chain(run), *self.chain(next(run.iterancestors("{*}p"), run))]
        found = (each for owner in reversed(owners) for each in owner.iterfind("{*}rPr/{*}*"))
        return {each.tag.rpartition("}")[2]: value(each) for each in found}

    def name(self, paragraph: Element) -> str:
        names = (owner.find("{*}name") for owner in self.chain(paragraph))
        return next((value(name).lower() for name in names if name is not None), "")

    def list_place(self, paragraph: Element) -> tuple[str, int]:
        """Return the id of a paragraph's list, and its depth there."""
        owners = list(self.chain(paragraph))
        found = (
            [value(each.find("{*}pPr/{*}numPr/{*}" + name)) for each in owners] for name in ("numId", "ilvl")
        )
        list_id, depth = (next(filter(None, values), "0") for values in found)
        return list_id, int(depth) if re.fullmatch("[0-8]", depth) else 0

    def level(self, paragraph: Element) -> int:
        """Return 1 for the title, 2 for a first-level heading and so on, or 0 for other text."""
        if (name := self.name(paragraph)) == "title":
            return 1
        if numbered := re.fullmatch(r"heading (\d)", name):
            return min(int(numbered[1]) + 1, 6)
        outlines = (owner.find("{*}pPr/{*}outlineLvl") for owner in self.chain(paragraph))
        outline = next((int(value(each)) for each in outlines if each is not None), 9)
        return min(outline + 2, 6) if outline < 9 else 0


def _as_shown(xml: bytes, styles: _Styles, numbering: Numbering) -> bytes:
    root = _parse(xml)
    etree.strip_tags(root, "{*}fldSimple", "{*}customXml", "{*}dir", "{*}bdo")  # mammoth skips their text.
    sizes: Counter[str] = Counter()
    for run in list(root.iter("{*}r")):
        if _is_hidden(run, properties := styles.of_run(run)):
            run[:] = run.findall("{*}fldChar")  # mammoth pairs a field's start with its end.
        elif properties.get("b", "0") not in _OFF:  # mammoth does not see the bold of a style.
            if (own := run.find("{*}rPr")) is None:
                run.insert(0, own := _element(run, "rPr"))
            own.append(_element(run, "b"))
        sizes[properties.get("sz", "")] += len("".join(run.itertext()))
    usual = max(sizes, key=sizes.__getitem__, default="")
    for paragraph in list(root.iter("{*}p")):
        if re.match(r"toc (?:\d|heading)", styles.name(paragraph)):
            paragraph.clear()
            continue
        level = styles.level(paragraph) or _level_by_size(paragraph, styles, usual)
        is_deleted = paragraph.find("{*}pPr/{*}rPr/{*}del") is not None
        is_hidden = paragraph.find("{*}pPr/{*}rPr/{*}vanish") is not None and not "".join(
            paragraph.itertext()
        )
        label = "" if is_deleted or is_hidden else numbering.next_label(*styles.list_place(paragraph))
        if level or label:
            _restyle(paragraph, f"Level{level}" if level else "Item" if is_list_item(label) else "", label)
    return bytes(etree.tostring(root))


def _element(beside: Element, name: str, *children: Element, val: str = "") -> Element:
    namespace = beside.tag.rpartition("}")[0] + "}"
    element = etree.Element(namespace + name, {f"{namespace}val": val} if val else {})
    element.extend(children)
    return element


def _restyle(paragraph: Element, style: str, label: str) -> None:
    """Give a paragraph a style of the style map, and write its automatic number before its text."""
    new = partial(_element, paragraph)
    start = [new("pPr", new("pStyle", val=style or "Plain"))]
    if label and any((each.text or "").strip() for each in paragraph.iter("{*}t")):
        # In bold, so that a heading which is only bold stays one.
        start.append(new("r", new("rPr", new("b")), text := new("t")))
        text.text = f"{label} "
    paragraph[:] = [*start, *(each for each in paragraph if each.tag != start[0].tag)]


def _level_by_size(paragraph: Element, styles: _Styles, usual: str) -> int:
    """Return a level for a line that was made a heading by hand, with larger type."""
    runs = [run for run in paragraph.iter("{*}r") if "".join(run.itertext()).strip()]
    sizes = [styles.of_run(run).get("sz", "") for run in runs]
    if not (sizes and all(map(str.isdecimal, sizes))) or paragraph.getparent().tag.endswith("}tc"):
        return 0
    ratio = min(map(int, sizes)) / max(int(usual) if usual.isdecimal() else 22, 1)
    is_sentence = "".join(runs[-1].itertext()).rstrip().endswith(".")
    return 0 if ratio < 1.15 or is_sentence else 1 if ratio > 1.5 else 2 if ratio > 1.3 else 3


def _is_hidden(run: Element, properties: dict[str, str]) -> bool:
    if any(properties.get(name, "0") not in _OFF for name in ("vanish", "strike", "dstrike")):
        return True
    if (size := properties.get("sz", "")).isdecimal() and int(size) < MIN_SIZE:
        return True
    if next(run.iterancestors("{*}del", "{*}moveFrom"), None) is not None:
        return True
    if properties.get("color", "").upper() != "FFFFFF":
        return False
    # White text shows on shading, which a table's style or a shape can give too.
    owners = [run, *run.iterancestors("{*}p", "{*}tc")]
    fills = {value(each, "fill").upper() for owner in owners for each in owner.iterfind("*/{*}shd")}
    row = next(run.iterancestors("{*}tr"), None)
    is_first_row = row is not None and row.getparent().find("{*}tr") is row
    is_in_shape = next(run.iterancestors("{*}txbxContent"), None) is not None
    return not (fills - {"", "AUTO", "FFFFFF"} or is_first_row or is_in_shape)
