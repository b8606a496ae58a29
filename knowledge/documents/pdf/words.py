"""Takes from a PDF's page the words that a reader sees, and the ruled lines between them.

A word counts only if it leaves ink on the drawn page. That one test finds text that is white, covered,
clipped or on a hidden layer.
"""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium

MAX_PIXELS = 1400  # Along the longer side of the drawn page.
MAX_OBJECTS = 20_000
MIN_SIZE = 3
MIN_CONTRAST = 20
THIN = 3

_BOLD_FONT = re.compile(rb"bold|black|heavy|demi|-medi\b|cmbx", re.I)
_LEGACY_FONT = re.compile(rb"(?:^|\+)(?:\.?Vn[A-Z]|VNI-)")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


@dataclass(slots=True)
class Word:
    """A word, or the part of one that has one style. Its position is measured from the top left."""

    text: str
    left: float
    right: float
    y: float
    """Its baseline."""
    size: float
    is_bold: bool
    order: int
    """Its place in the file."""
    is_spaced: bool = True
    """Whether the file has a space character before it, and not only a gap."""
    note: str = ""
    """The text of the footnote whose mark it is, or ends with."""


@dataclass
class Page:
    number: int
    height: float
    words: list[Word]
    rules: list[Box]
    is_unreadable: bool = False
    """Whether it shows something, but as a picture or in a font that does not say which letters it draws."""
    is_recognised: bool = False
    """Whether it is a scan whose text was added by character recognition."""


class _Style(NamedTuple):
    size: float
    angle: int
    is_bold: bool
    shade: float | None
    is_invisible: bool
    is_legacy: bool


@dataclass(slots=True)
class _Run:
    text: str
    box: Box  # In the PDF's own coordinates, where `top` is the smaller y and so lies lower.
    origin: tuple[float, float]
    style: _Style
    is_spaced: bool


def read_page(page: Any, number: int) -> list[Page]:
    """Return the page in its main direction, and then once for each direction of text that runs sideways."""
    page.set_rotation(0)
    frame = Box(*page.get_bbox())
    scale = MAX_PIXELS / max(*page.get_size(), 1)
    pixels = page.render(scale=scale, grayscale=True, draw_annots=False).to_numpy()
    runs = [run for run in _runs(page.get_textpage()) if _leaves_ink(run, pixels, frame, scale)]
    shown = [run for run in runs if not run.style.is_invisible]
    pictures = islice(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]), MAX_OBJECTS)
    is_inked = float((pixels < 160).mean()) > 0.002
    is_pictured = sum(_area(Box(*each.get_bounds())) for each in pictures) > 0.4 * _area(frame)
    is_scan = is_pictured and _length(shown) < 60
    is_recognised = is_scan and _length(runs) > _length(shown)
    shown = runs if is_recognised else shown
    is_garbled = _length([run for run in shown if _is_garbled(run)]) > 0.3 * _length(shown)
    if is_garbled or (not shown and is_inked) or (is_scan and not is_recognised and is_inked):
        return [Page(number, 0, [], [], is_unreadable=True)]
    angles = Counter(run.style.angle for run in shown for _ in run.text)
    angle = max(angles, key=angles.__getitem__, default=0)
    # Text at any other angle is a watermark or a stamp.
    sideways = [each for each in (0, 90, -90, 180) if angles[each] and abs(each - angle) >= 4]
    sides = (_side(page, number, shown, frame, each) for each in (angle, *sideways))
    return [replace(side, is_recognised=is_recognised) for side in sides]


def _side(page: Any, number: int, shown: list[_Run], frame: Box, angle: int) -> Page:
    upright = _turned(frame, angle)
    rules = [_turned(rule, angle, upright.top) for rule in islice(_rules(page), MAX_OBJECTS)]
    words = [_word(run, at, upright.top) for at, run in enumerate(shown) if abs(run.style.angle - angle) < 4]
    level = [rule for rule in rules if rule.bottom - rule.top < THIN]
    words = [word for word in words if not _is_struck(word, level)]
    return Page(number, upright.bottom - upright.top, words, rules)


def _runs(text: Any) -> Iterator[_Run]:
    styles: dict[int, _Style] = {}
    rect, x, y = pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    run, is_ended, is_spaced, raw = None, False, False, text.raw
    for index in range(text.count_chars()):
        code = pdfium.FPDFText_GetUnicode(raw, index)
        letter = "-" if code in (2, 0xAD, 0xFFFE) else chr(code) if 0 < code < 0x110000 else "\ufffd"
        if letter.isspace() or not (owner := pdfium.FPDFText_GetTextObject(raw, index)):
            is_ended, is_spaced = True, is_spaced or not pdfium.FPDFText_IsGenerated(raw, index)
            continue
        if (address := ctypes.addressof(owner.contents)) not in styles:
            styles[address] = _style(raw, index, owner)
        if run and unicodedata.combining(letter):
            run.text += letter
            continue
        pdfium.FPDFText_GetLooseCharBox(raw, index, rect)
        pdfium.FPDFText_GetCharOrigin(raw, index, x, y)
        box, style = Box(rect.left, rect.bottom, rect.right, rect.top), styles[address]
        if run and not is_ended and run.style == style and _touches(run.box, box, style):
            run.text += letter
            run.box = Box(*map(min, run.box[:2], box[:2]), *map(max, run.box[2:], box[2:]))
        else:
            if run:
                yield run
            run = _Run(letter, box, (x.value, y.value), style, is_spaced)
        is_ended = is_spaced = False
    if run:
        yield run


def _touches(word: Box, letter: Box, style: _Style) -> bool:
    if style.angle:
        word, letter = _turned(word, style.angle), _turned(letter, style.angle)
    near = style.size / 2
    return word.left - near < letter.left < word.right + near and abs(word.top - letter.top) < near


def _style(text: Any, index: int, owner: Any) -> _Style:
    matrix, font = pdfium.FS_MATRIX(), ctypes.create_string_buffer(200)
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    pdfium.FPDFText_GetMatrix(text, index, matrix)
    pdfium.FPDFText_GetFontInfo(text, index, font, len(font), None)
    has_colour = pdfium.FPDFText_GetFillColor(text, index, red, green, blue, alpha)
    mode = pdfium.FPDFTextObj_GetTextRenderMode(owner)
    is_filled = has_colour and mode == pdfium.FPDF_TEXTRENDERMODE_FILL
    return _Style(
        size=round(abs(pdfium.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d), 1),
        angle=round(math.degrees(math.atan2(matrix.b, matrix.a))),
        is_bold=bool(_BOLD_FONT.search(font.value)) or mode == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE,
        shade=0.3 * red.value + 0.59 * green.value + 0.11 * blue.value if is_filled else None,
        is_invisible=mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE or bool(is_filled and not alpha.value),
        is_legacy=bool(_LEGACY_FONT.search(font.value)),
    )


def _leaves_ink(run: _Run, pixels: Any, frame: Box, scale: float) -> bool:
    left, right = (max(round((x - frame.left) * scale), 0) for x in (run.box.left, run.box.right))
    top, bottom = (max(round((frame.bottom - y) * scale), 0) for y in (run.box.bottom, run.box.top))
    shades = np.sort(pixels[top:bottom, left : right + 1], axis=None)
    if run.style.size < MIN_SIZE or not shades.size or shades[-1] - shades[0] < MIN_CONTRAST:
        return False
    if run.style.shade is None or run.style.is_invisible:
        return True
    # Other text may cross it, so it must also differ from most of what lies around it.
    return float((abs(shades - run.style.shade) > MIN_CONTRAST).mean()) > 0.4


def _is_garbled(run: _Run) -> bool:
    unknown = any(letter == "\ufffd" or unicodedata.category(letter) in ("Cc", "Co") for letter in run.text)
    return unknown or (run.style.is_legacy and not run.text.isascii())


def _word(run: _Run, order: int, top: float) -> Word:
    style = run.style
    box, y = _turned(run.box, style.angle), _turned(Box(*run.origin, *run.origin), style.angle, top).top
    word = Word(run.text, box.left, box.right, y, style.size, style.is_bold, order, run.is_spaced)
    return replace(word, text="•") if re.fullmatch("[\uf000-\uf0ff]", run.text) else word


def _is_struck(word: Word, level_rules: list[Box]) -> bool:
    middle = (word.left + word.right) / 2
    return any(
        rule.left < middle < rule.right and 0.15 < (word.y - (rule.top + rule.bottom) / 2) / word.size < 0.5
        for rule in level_rules
    )


def _rules(page: Any) -> Iterator[Box]:
    """Yield the level and upright lines that the page draws, and those of strike-out annotations."""
    fill, stroke, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
    for path in page.get_objects([pdfium.FPDF_PAGEOBJ_PATH], max_depth=1):
        pdfium.FPDFPath_GetDrawMode(path, fill, stroke)
        if not stroke.value:
            yield from filter(_is_line, [Box(*path.get_bounds())])
            continue
        matrix, points = path.get_matrix(), []
        for index in range(min(pdfium.FPDFPath_CountSegments(path), MAX_OBJECTS)):
            segment = pdfium.FPDFPath_GetPathSegment(path, index)
            pdfium.FPDFPathSegment_GetPoint(segment, x, y)
            points.append((matrix.on_point(x.value, y.value), pdfium.FPDFPathSegment_GetType(segment)))
        for (start, _), (end, kind) in pairwise(points):
            line = Box(*map(min, start, end), *map(max, start, end))
            if kind == pdfium.FPDF_SEGMENT_LINETO and _is_line(line):
                yield line
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        note, quad = pdfium.FPDFPage_GetAnnot(page, index), pdfium.FS_QUADPOINTSF()
        if pdfium.FPDFAnnot_GetSubtype(note) == pdfium.FPDF_ANNOT_STRIKEOUT:
            for at in range(pdfium.FPDFAnnot_CountAttachmentPoints(note)):
                pdfium.FPDFAnnot_GetAttachmentPoints(note, at, quad)
                yield Box(quad.x1, (quad.y1 + quad.y3) / 2, quad.x2, (quad.y1 + quad.y3) / 2)
        pdfium.FPDFPage_CloseAnnot(note)


def _is_line(box: Box) -> bool:
    return (box.right - box.left < THIN) != (box.bottom - box.top < THIN)


def _turned(box: Box, angle: int, top: float = 0) -> Box:
    """Turn a box of the PDF so that text at this angle is upright, with y running down from `top`."""
    quarter = round(angle / 90) * math.pi / 2
    cos, sin = round(math.cos(quarter)), round(math.sin(quarter))
    first, second = ((x * cos + y * sin, x * sin - y * cos - top) for x, y in (box[:2], box[2:]))
    return Box(*map(min, first, second), *map(max, first, second))


def _area(box: Box) -> float:
    return (box.right - box.left) * (box.bottom - box.top)


def _length(runs: list[_Run]) -> int:
    return sum(len(run.text) for run in runs)
