"""A cell from the Sheets API, with the digits and strike-outs that its formatted text leaves out."""

import re
from itertools import pairwise

from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from knowledge.tables.workbooks.formats import Run, format_general, restore_digits

FIELDS = (
    "effectiveValue.numberValue,userEnteredValue.formulaValue,"
    "userEnteredFormat.textFormat.strikethrough,textFormatRuns(startIndex,format.strikethrough)"
)
_SCALED = re.compile(r"(\D{0,4})\d[\d.,]* ?(?:k|m|tr|triệu|nghìn)", re.I)


class Json(BaseModel, alias_generator=to_camel, frozen=True):
    """Base for Google's JSON, which leaves out whatever is zero, false or empty."""


class _Value(Json, frozen=True):
    number_value: float | None = None
    formula_value: str = ""


class _Font(Json, frozen=True):
    strikethrough: bool | None = None


class _Format(Json, frozen=True):
    text_format: _Font = _Font()


class _Run(Json, frozen=True):
    start_index: int = 0
    """Where the run starts, in UTF-16 code units."""
    format: _Font = _Font()


class Cell(Json, frozen=True):
    effective_value: _Value = _Value()
    user_entered_value: _Value = _Value()
    user_entered_format: _Format = _Format()
    text_format_runs: tuple[_Run, ...] = ()

    def runs(self, text: str) -> list[Run]:
        """Split the cell's formatted text into stretches that are struck out or not."""
        struck = bool(self.user_entered_format.text_format.strikethrough)
        if (number := self.effective_value.number_value) is not None:
            # A number that its format hides is left out like one that is struck out.
            return [(self._exact_text(number, text), struck)] if text else [(format_general(number), True)]
        units = text.encode("utf-16-le")
        fonts = [(2 * run.start_index, run.format.strikethrough) for run in self.text_format_runs]
        return [
            (units[start:end].decode("utf-16-le", "ignore"), struck if own is None else own)
            for (start, own), (end, _) in pairwise([(0, None), *fonts, (len(units), None)])
        ]

    def _exact_text(self, number: float, text: str) -> str:
        """Return a number's text with the digits that its format scaled or rounded away."""
        if (
            number >= 1000
            and (scaled := _SCALED.fullmatch(text))
            and re.sub(r"\D", "", text) != format_general(number)
        ):
            return scaled[1] + format_general(number)
        if number.is_integer() or "%" in text:
            return text
        exact = restore_digits(number, text, calculated=bool(self.user_entered_value.formula_value))
        return exact if exact and re.sub(r"\D", "", exact) != re.sub(r"\D", "", text) else text
