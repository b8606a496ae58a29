"""Any table: products where it has prices, codes or stock, and otherwise one entry for each row."""

import re
from collections.abc import Iterator
from dataclasses import replace

from knowledge.layouts import names
from knowledge.layouts.choices import ChoiceColumns, Combination
from knowledge.layouts.columns import guess_roles
from knowledge.layouts.entries import Entry, Kind
from knowledge.layouts.exports import cell, find
from knowledge.layouts.findings import LeftOut, quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.products import Catalogue, Offer
from knowledge.layouts.sections import sectioned
from knowledge.layouts.sheet import TEXTS, TITLES, Found, Layout, Sheet, body_of
from knowledge.tables import Row


def read(sheet: Sheet) -> Iterator[Found]:
    _mention_cost(sheet)
    if sheet.columns(Role.PRICE, Role.SALE_PRICE) or (sheet.columns(Role.SKU) and sheet.columns(Role.STOCK)):
        return _products(sheet)
    return _rows(sheet)


def _rows(sheet: Sheet) -> Iterator[Found]:
    headers = sheet.table.headers
    # `Shipping cost` is worth finding, though its figures stay out of the searched text.
    charges = [headers[column] for column in sheet.columns(Role.INFO) if names.is_money(headers[column])]
    for row in sheet.table.rows:
        if not sheet.is_published(row):
            sheet.leave_out(LeftOut.UNPUBLISHED)
        elif not (title := _any_title(sheet, row)):
            sheet.leave_out(LeftOut.INCOMPLETE)
            sheet.report(row, Role.TITLE, "This row has no text that the agent may see, so it is left out.")
        else:
            borrowed = () if sheet.title(row) else [f"{header}: {title}" for header in headers]
            texts = (text for text in sheet.searched(row) if text not in borrowed)
            entry = Entry(
                key=sheet.value(row, Role.KEY, Role.SKU) or title,
                kind=Kind.ROW,
                title=title,
                fields=sheet.fields(row),
                body=body_of(title, [*texts, *charges]),
                answer=sheet.text(row),
            )
            yield row, entry


def _any_title(sheet: Sheet, row: Row) -> str:
    roles = (*TITLES, *TEXTS, Role.SKU, Role.DETAIL, Role.OPTION, Role.INFO, Role.STOCK)
    return " ".join(sheet.value(row, *roles).split())


def _products(sheet: Sheet) -> Iterator[Found]:
    catalogue, choices = Catalogue(sheet), ChoiceColumns(sheet)
    option_names = {column: _naming_column(sheet, column) for column in sheet.columns(Role.OPTION)}
    for section, group in _groups(sheet):
        rows = [row for row in group if sheet.is_published(row)]
        sheet.leave_out(LeftOut.UNPUBLISHED, len(group) - len(rows))
        if not rows:
            continue
        first = rows[0]
        title = min(filter(None, map(sheet.title, rows)), default="") or _stand_in_title(sheet, first)
        if not title:
            sheet.leave_out(LeftOut.INCOMPLETE, len(rows))
            sheet.report(first, Role.TITLE, "This row has no name, so it is left out.")
            continue
        labels = {column: _label(sheet, group, column, naming) for column, naming in option_names.items()}
        offers = [
            offer
            for row in rows
            for offer in _offers(catalogue, row, choices.combinations(row, labels, len(rows) > 1))
        ]
        if len(rows) == 1:
            key = sheet.value(first, Role.KEY, Role.SKU) or title
            entry = catalogue.product(key, title, first, offers, sheet.fields(first))
        else:
            entry = catalogue.family(sheet.value(first, Role.KEY) or title, title, rows, offers)
        if section:
            fields = {"Section": section} | entry.fields
            entry = entry.model_copy(update={"fields": fields, "body": body_of(title, [section, entry.body])})
        yield first, entry
    catalogue.finish()


def _naming_column(sheet: Sheet, column: int) -> int | None:
    """`Option 1 name` for `Option 1 value`."""
    if not (number := re.search(r"\d+", sheet.table.headers[column])):
        return None
    naming = find(
        sheet.table, f"(?:ten )?thuoc tinh {number[0]}|(?:option|attribute|variation) ?{number[0]} name"
    )
    return None if naming is None or sheet.roles[naming] is Role.HIDDEN else naming


def _label(sheet: Sheet, rows: list[Row], column: int, naming: int | None) -> str:
    """What a product calls the choice in that column. Only one of its rows need say."""
    return next(filter(None, (cell(row, naming) for row in rows)), sheet.table.headers[column])


def _stand_in_title(sheet: Sheet, row: Row) -> str:
    title = " ".join(sheet.value(row, *TEXTS, Role.SKU).split())
    if not sheet.columns(*TITLES):
        return title or " ".join(sheet.value(row, Role.OPTION, Role.DETAIL).split())
    if title:
        sheet.report(row, Role.TITLE, f"This row has no name, so it is called {quoted(title)}.")
    return title


def _groups(sheet: Sheet) -> Iterator[tuple[str, list[Row]]]:
    """Each product's section and rows. Rows with choices are one if they share a key or else a name."""
    groups: dict[tuple[str, str | int], list[Row]] = {}
    seen = set()
    above = None
    for row, section in sectioned(sheet):
        has_choice = bool(sheet.value(row, Role.OPTION))
        if has_choice and above and not sheet.title(row) and not sheet.is_unseen(row, *TITLES):
            row = _continued(sheet, row, above)
        above = row if sheet.title(row) else None
        name = (sheet.value(row, Role.KEY) or sheet.title(row).casefold()) if has_choice else ""
        if name:
            if (visible := (section, name, sheet.is_published(row), str(sheet.fields(row)))) in seen:
                sheet.leave_out(LeftOut.REPEATED)
                continue
            seen.add(visible)
        groups.setdefault((section, name or row.number), []).append(row)
    return ((section, rows) for (section, _), rows in groups.items())


def _continued(sheet: Sheet, row: Row, above: Row) -> Row:
    """A merged name leaves blanks under it once the sheet is saved as CSV."""
    carried = sheet.columns(*TITLES, Role.KEY, Role.PUBLISHED)
    cells = (text or (above.cells[c] if c in carried else "") for c, text in enumerate(row.cells))
    return replace(row, cells=tuple(cells))


def _offers(catalogue: Catalogue, row: Row, combinations: list[Combination]) -> list[Offer]:
    """The variants that one row makes. They share its stock."""
    sheet, headers = catalogue.sheet, catalogue.sheet.table.headers
    stock, prices = catalogue.stock(row), sheet.columns(Role.PRICE)
    sizes: dict[int | None, dict[str, str]] = {
        column: {"Choice": names.without_price(headers[column])}
        for column in prices
        if len(prices) > 1 and row.cells[column].strip("-–—")
    }
    offers = [
        Offer(own, options | size, stock, price_column=column, counted_in=row.number)
        for own, options in combinations
        for column, size in (sizes or {None: {}}).items()
    ]
    return offers or [Offer(row, {}, stock, for_sale=False)]


def _mention_cost(sheet: Sheet) -> None:
    """Only the merchant knows whose cost a lone `Cost` column is."""
    for column in sheet.columns(Role.PRICE):
        if names.is_bare_cost(header := sheet.table.headers[column]):
            place = sheet.table.cell(sheet.table.rows[0], column)
            advice = "is read as the price that customers pay. If it is what you pay, hide it."
            sheet.findings.report(place, f"{quoted(header)} {advice}")


LAYOUT = Layout("plain", "Products, or any other table", lambda table: True, guess_roles, read)
