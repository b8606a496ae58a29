"""Counts Word's automatic numbers, such as "Điều 3." and "b)", which a file's text does not hold."""

import re
from collections import defaultdict
from typing import Any

Element = Any

_ROMAN = (("C", 100), ("XC", 90), ("L", 50), ("XL", 40), ("X", 10), ("IX", 9), ("V", 5), ("IV", 4), ("I", 1))


def value(element: Element, attribute: str = "val") -> str:
    """Return an attribute in any namespace. Empty if it or the element is missing."""
    items = () if element is None else element.items()
    return next((str(found) for name, found in items if name.endswith("}" + attribute)), "")


class Numbering:
    """Gives each numbered paragraph its label. Ask for them in the document's order."""

    def __init__(self, root: Element) -> None:
        self._schemes = {value(each, "abstractNumId"): each for each in root.iterfind("{*}abstractNum")}
        self._lists = {value(each, "numId"): each for each in root.iterfind("{*}num")}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)  # Lists of one scheme count together.
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, depth: int) -> str:
        """Count a paragraph, and return its label. Empty for a bullet, or if it is in no list."""
        if (listed := self._lists.get(list_id)) is None:
            return ""
        scheme_id = value(listed.find("{*}abstractNumId"))
        owners = [each for each in (self._schemes.get(scheme_id), listed) if each is not None]
        levels = {_integer(value(each, "ilvl")): each for owner in owners for each in owner.iter("{*}lvl")}

        def setting(at: int, name: str) -> str:
            return value(levels[at].find("{*}" + name)) if at in levels else ""

        counts = self._counts[scheme_id]
        for at in range(depth):
            counts.setdefault(at, _integer(setting(at, "start")))
        counts[depth] = counts[depth] + 1 if depth in counts else _integer(setting(depth, "start"))
        if (list_id, depth) not in self._begun:
            self._begun.add((list_id, depth))
            for restart in listed.iterfind("*/{*}startOverride"):
                if _integer(value(restart.getparent(), "ilvl")) == depth:
                    counts[depth] = _integer(value(restart))
        self._counts[scheme_id] = {at: count for at, count in counts.items() if at <= depth}
        if setting(depth, "numFmt") == "bullet" or depth not in levels:
            return ""
        is_in_digits = levels[depth].find("{*}isLgl") is not None

        def written(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            return _written(counts.get(at, 1), "" if is_in_digits else setting(at, "numFmt"))

        return re.sub("%([1-9])", written, setting(depth, "lvlText")[:100]).strip()


def _integer(text: str) -> int:
    return int(text) if re.fullmatch("[0-9]{1,4}", text) else 0


def _written(number: int, form: str) -> str:
    if form.endswith("Letter"):
        text = chr(ord("A") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman"):
        text = ""
        for letters, worth in _ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    else:
        text = {"none": "", "decimalZero": f"{number:02}"}.get(form, str(number))
    return text.lower() if form.startswith("lower") else text
