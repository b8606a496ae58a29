"""Reads a private sheet through the Sheets API, once it proves to be the shop's own."""

import re
from itertools import pairwise, zip_longest
from typing import TypeVar
from urllib.parse import urlencode

from django.utils.crypto import salted_hmac
from pydantic import AliasPath, BaseModel, Field, ValidationError
from pydantic.alias_generators import to_camel

from console.errors import Refusal
from console.models import Shop
from console.text import N_
from knowledge.sources.sheets import export
from knowledge.sources.sheets.account import REJECTED, Account
from knowledge.sources.sheets.links import Link
from knowledge.sources.sheets.transport import send
from knowledge.sources.sheets.workbook import Tab, Workbook, write
from knowledge.tables.limits import MAX_TABS
from knowledge.tables.workbooks.formats import Run, format_general, restore_digits

API = "https://sheets.googleapis.com/v4/spreadsheets"
OUTLINE = "properties.title,sheets(properties,merges)"
FIELDS = (
    "effectiveValue.numberValue,userEnteredValue.formulaValue,"
    "userEnteredFormat.textFormat.strikethrough,textFormatRuns(startIndex,format.strikethrough)"
)
DETAILS = (
    "sheets(properties,data(columnMetadata.hiddenByUser,rowMetadata(hiddenByUser,hiddenByFilter),"
    f"rowData.values({FIELDS})))"
)

_SCALED = re.compile(r"(\D{0,4})\d[\d.,]* ?(?:k|m|tr|triệu|nghìn)", re.I)
_CODE = re.compile(r"keepword-[0-9a-f]{12}", re.I)

DISABLED = N_(
    "The Google Sheets API is switched off for this installation’s service account. Ask your admin."
)
BAD_REPLY = N_("Google’s answer could not be understood. It will be tried again.")


class Json(BaseModel, alias_generator=to_camel, frozen=True):
    """Base for Google's JSON, which leaves out whatever is zero, false or empty."""


class _Run(Json, frozen=True):
    start_index: int = 0
    """Where the run starts, in UTF-16 code units."""
    struck: bool | None = Field(None, validation_alias=AliasPath("format", "strikethrough"))


class Cell(Json, frozen=True):
    """A cell, with the digits and strike-outs that its formatted text leaves out."""

    number: float | None = Field(None, validation_alias=AliasPath("effectiveValue", "numberValue"))
    formula: str = Field("", validation_alias=AliasPath("userEnteredValue", "formulaValue"))
    struck: bool | None = Field(
        None, validation_alias=AliasPath("userEnteredFormat", "textFormat", "strikethrough")
    )
    text_format_runs: tuple[_Run, ...] = ()

    def runs(self, text: str) -> list[Run]:
        """Split the cell's formatted text into stretches that are struck out or not."""
        struck = bool(self.struck)
        if (number := self.number) is not None:
            # A number that its format hides is left out like one that is struck out.
            return [(self._exact_text(number, text), struck)] if text else [(format_general(number), True)]
        units = text.encode("utf-16-le")
        fonts = [(2 * run.start_index, run.struck) for run in self.text_format_runs]
        return [
            (units[start:end].decode("utf-16-le", "ignore"), struck if own is None else own)
            for (start, own), (end, _) in pairwise([(0, None), *fonts, (len(units), None)])
        ]

    def _exact_text(self, number: float, text: str) -> str:
        """Return a number's text with the digits that its format scaled or rounded away."""
        scaled = _SCALED.fullmatch(text)
        if scaled and number >= 1000 and re.sub(r"\D", "", text) != format_general(number):
            return scaled[1] + format_general(number)
        if number.is_integer() or "%" in text:
            return text
        exact = restore_digits(number, text, calculated=bool(self.formula))
        return exact if exact and re.sub(r"\D", "", exact) != re.sub(r"\D", "", text) else text


class _Properties(Json, frozen=True):
    title: str
    sheet_id: int = 0
    sheet_type: str = "GRID"
    hidden: bool = False


class _Merge(Json, frozen=True):
    start_row_index: int = 0
    start_column_index: int = 0
    end_row_index: int
    end_column_index: int


class _Line(Json, frozen=True):
    hidden_by_user: bool = False
    hidden_by_filter: bool = False


class _Row(Json, frozen=True):
    values: list[Cell] = []


class _Grid(Json, frozen=True):
    column_metadata: list[_Line] = []
    row_metadata: list[_Line] = []
    row_data: list[_Row] = []


class _Sheet(Json, frozen=True):
    properties: _Properties
    merges: list[_Merge] = []
    data: list[_Grid] = []


class _Outline(Json, frozen=True):
    properties: _Properties
    sheets: list[_Sheet]


class _Details(Json, frozen=True):
    sheets: list[_Sheet]


class _Range(Json, frozen=True):
    values: list[list[str]] = []


class _Values(Json, frozen=True):
    value_ranges: list[_Range]


Shape = TypeVar("Shape", bound=Json)


class OwnershipNotProven(Exception):
    """The sheet is not shared with the account, or lacks the shop's code. A stranger must not learn which."""


def proof_code(shop: Shop) -> str:
    """Return the tab name that proves a sheet to be this shop's.

    All shops share the service account, so being readable by it does not show whose a sheet is.
    """
    return "keepword-" + salted_hmac("sheet proof", str(shop.pk), algorithm="sha256").hexdigest()[:12]


def read(account: Account, link: Link, code: str) -> Workbook:
    """Read a sheet as a workbook. Raises OwnershipNotProven unless a tab's name holds `code`."""
    outline = _get(account, f"{link.id}?{urlencode({'fields': OUTLINE})}", _Outline)
    # Only a tab's name counts: anyone can write a cell of a sheet that collects a form's answers.
    if not any(code in sheet.properties.title.lower() for sheet in outline.sheets):
        raise OwnershipNotProven
    named = next((sheet for sheet in outline.sheets if sheet.properties.sheet_id == link.tab), None)
    if link.tab is not None and not named:
        raise Refusal(export.NO_TAB)
    # Whoever has just added the code's tab copies that tab's link, and means the whole sheet.
    if named and _CODE.fullmatch(named.properties.title.strip()):
        named = None
    sheets = [each for each in ([named] if named else outline.sheets) if each.properties.sheet_type == "GRID"]
    if not sheets:
        raise Refusal("This link names a chart. Connect the link of the tab that holds the rows.")
    if len(sheets) > MAX_TABS:
        raise Refusal(f"The sheet has more than {MAX_TABS} tabs. Connect one tab at a time.")
    query = [("ranges", "'" + sheet.properties.title.replace("'", "''") + "'") for sheet in sheets]
    wanted = urlencode([*query, ("fields", DETAILS), ("prettyPrint", "false")])
    details = _get(account, f"{link.id}?{wanted}", _Details).sheets
    grids = {each.properties.sheet_id: each.data[0] for each in details if each.data}
    query.append(("valueRenderOption", "FORMATTED_VALUE"))
    ranges = _get(account, f"{link.id}/values:batchGet?{urlencode(query)}", _Values).value_ranges
    if len(ranges) != len(sheets):
        raise Refusal(BAD_REPLY)
    tabs = [
        _build_tab(sheet, grids.get(sheet.properties.sheet_id, _Grid()), cells)
        for sheet, cells in zip(sheets, ranges, strict=True)
    ]
    return Workbook(outline.properties.title, write(tabs), whole=not named)


def _build_tab(sheet: _Sheet, grid: _Grid, cells: _Range) -> Tab:
    plain = Cell()
    rows = [
        [
            [(_CODE.sub("", text), struck) for text, struck in (cell or plain).runs(shown or "")]
            for shown, cell in zip_longest(texts or (), row.values if row else ())
        ]
        for texts, row in zip_longest(cells.values, grid.row_data)
    ]
    return Tab(
        name=_CODE.sub("", sheet.properties.title).strip() or f"Tab {sheet.properties.sheet_id}",
        rows=rows,
        hidden=sheet.properties.hidden,
        hidden_columns=[index for index, column in enumerate(grid.column_metadata) if column.hidden_by_user],
        hidden_rows={
            i for i, row in enumerate(grid.row_metadata) if row.hidden_by_user or row.hidden_by_filter
        },
        merges=[
            (m.start_row_index, m.start_column_index, m.end_row_index - 1, m.end_column_index - 1)
            for m in sheet.merges
        ],
    )


def _get(account: Account, path: str, shape: type[Shape]) -> Shape:
    reply = send(f"{API}/{path}", token=account.token())
    if reply.status_code == 401:  # The token was withdrawn before its time.
        account.renew()
        reply = send(f"{API}/{path}", token=account.token())
    match reply.status_code:
        case 200:
            try:
                return shape.model_validate_json(reply.content)
            except ValidationError:
                raise Refusal(BAD_REPLY) from None
        case 400 if shape is _Outline:
            raise Refusal(export.NOT_A_SHEET)
        case 401:
            raise Refusal(REJECTED)
        case 403 if b"SERVICE_DISABLED" in reply.content:
            raise Refusal(DISABLED)
        case 403:
            raise OwnershipNotProven
        case 404:
            raise Refusal(export.MISSING)
    raise Refusal(f"Google would not give the sheet (error {reply.status_code}). It will be tried again.")
