"""Reads a private sheet through the Sheets API, once it proves to be the shop's own."""

import re
from typing import TypeVar
from urllib.parse import urlencode

from django.utils.crypto import salted_hmac
from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel

from console.errors import Refusal
from console.models import Shop
from knowledge.sheets import export
from knowledge.sheets.account import REJECTED, Account
from knowledge.sheets.links import Link
from knowledge.sheets.transport import send
from knowledge.sheets.workbook import Tab, Workbook, write
from knowledge.tables.limits import MAX_TABS
from knowledge.tables.table import column_letter

API = "https://sheets.googleapis.com/v4/spreadsheets"
OUTLINE = "properties.title,sheets(properties,merges,data.columnMetadata.hiddenByUser)"

_CODE = re.compile(r"keepword-[0-9a-f]{12}", re.I)

DISABLED = "The Google Sheets API is switched off for this installation’s service account. Ask your admin."
GARBLED = "Google’s answer could not be understood. It will be tried again."


class _Json(BaseModel, alias_generator=to_camel):
    """Google leaves out whatever is zero, false or empty."""


class _Properties(_Json):
    title: str
    sheet_id: int = 0
    sheet_type: str = "GRID"
    hidden: bool = False


class _Merge(_Json):
    start_row_index: int = 0
    start_column_index: int = 0
    end_row_index: int
    end_column_index: int

    def __str__(self) -> str:
        first = f"{column_letter(self.start_column_index)}{self.start_row_index + 1}"
        return f"{first}:{column_letter(self.end_column_index - 1)}{self.end_row_index}"


class _Column(_Json):
    hidden_by_user: bool = False


class _Grid(_Json):
    column_metadata: list[_Column] = []


class _Sheet(_Json):
    properties: _Properties
    merges: list[_Merge] = []
    data: list[_Grid] = []


class _Outline(_Json):
    properties: _Properties
    sheets: list[_Sheet]


class _Range(_Json):
    values: list[list[str]] = []


class _Values(_Json):
    value_ranges: list[_Range]


Shape = TypeVar("Shape", bound=_Json)


class Unproven(Exception):
    """The sheet is not shared with the account, or lacks the shop's code. A stranger must not learn which."""


def proof_code(shop: Shop) -> str:
    """Every shop shares the account, so being readable by it says nothing about whose a sheet is."""
    return "keepword-" + salted_hmac("sheet proof", str(shop.pk), algorithm="sha256").hexdigest()[:12]


def read(account: Account, link: Link, code: str) -> Workbook:
    outline = _get(account, f"{link.id}?{urlencode({'fields': OUTLINE})}", _Outline)
    # Only a tab's name counts: anyone can write a cell of a sheet that collects a form's answers.
    if not any(code in sheet.properties.title.lower() for sheet in outline.sheets):
        raise Unproven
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
    query.append(("valueRenderOption", "FORMATTED_VALUE"))
    ranges = _get(account, f"{link.id}/values:batchGet?{urlencode(query)}", _Values).value_ranges
    if len(ranges) != len(sheets):
        raise Refusal(GARBLED)
    return Workbook(outline.properties.title, write(list(map(_tab, sheets, ranges))), whole=not named)


def _tab(sheet: _Sheet, cells: _Range) -> Tab:
    columns = sheet.data[0].column_metadata if sheet.data else []
    return Tab(
        name=_CODE.sub("", sheet.properties.title).strip() or f"Tab {sheet.properties.sheet_id}",
        rows=[[_CODE.sub("", cell) for cell in row] for row in cells.values],
        hidden=sheet.properties.hidden,
        hidden_columns=[index for index, column in enumerate(columns) if column.hidden_by_user],
        merges=list(map(str, sheet.merges)),
    )


def _get(account: Account, path: str, shape: type[Shape]) -> Shape:
    reply = send(f"{API}/{path}", token=account.token())
    if reply.status == 401:  # The token was withdrawn before its time.
        account.renew()
        reply = send(f"{API}/{path}", token=account.token())
    match reply.status:
        case 200:
            try:
                return shape.model_validate_json(reply.body)
            except ValidationError:
                raise Refusal(GARBLED) from None
        case 400 if shape is _Outline:
            raise Refusal(export.NOT_A_SHEET)
        case 401:
            raise Refusal(REJECTED)
        case 403 if b"SERVICE_DISABLED" in reply.body:
            raise Refusal(DISABLED)
        case 403:
            raise Unproven
        case 404:
            raise Refusal(export.MISSING)
    raise Refusal(f"Google would not give the sheet (error {reply.status}). It will be tried again.")
