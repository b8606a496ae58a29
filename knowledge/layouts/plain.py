"""Any table: products where it has prices, codes or stock, and otherwise one entry for each row."""

from collections.abc import Iterator
from dataclasses import replace

from knowledge.layouts import names
from knowledge.layouts.columns import guess_roles
from knowledge.layouts.entries import Entry, Kind
from knowledge.layouts.findings import LeftOut, quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.products import Catalogue, Offer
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
    catalogue = Catalogue(sheet)
    for group in _groups(sheet):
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
        if _is_heading(first, title):
            sheet.leave_out(LeftOut.INCOMPLETE)
            sheet.report(first, Role.TITLE, f"{quoted(title)} looks like a heading, so it is left out.")
            continue
        offers = [offer for row in rows for offer in _offers(catalogue, row)]
        if len(rows) == 1:
            key = sheet.value(first, Role.KEY, Role.SKU) or title
            yield first, catalogue.product(key, title, first, offers, sheet.fields(first))
        else:
            yield first, catalogue.family(sheet.value(first, Role.KEY) or title, title, rows, offers)
    catalogue.finish()


def _is_heading(row: Row, title: str) -> bool:
    """Capitals alone in a wide row, as price lists divide their sections."""
    return len(row.cells) > 3 and title.isupper() and sum(map(bool, row.cells)) == 1


def _stand_in_title(sheet: Sheet, row: Row) -> str:
    title = " ".join(sheet.value(row, *TEXTS, Role.SKU).split())
    if not sheet.columns(*TITLES):
        return title or " ".join(sheet.value(row, Role.OPTION, Role.DETAIL).split())
    if title:
        sheet.report(row, Role.TITLE, f"This row has no name, so it is called {quoted(title)}.")
    return title


def _groups(sheet: Sheet) -> Iterator[list[Row]]:
    """Rows with choices are one product if they share a key or, without one, a name."""
    groups: dict[object, dict[tuple[str, ...], Row]] = {}
    above = None
    for row in sheet.table.rows:
        has_choice = bool(sheet.value(row, Role.OPTION))
        if has_choice and above and not sheet.title(row):
            row = _continued(sheet, row, above)
        above = row if sheet.title(row) else None
        name = sheet.value(row, Role.KEY) or sheet.title(row).casefold()
        group = groups.setdefault(name if has_choice and name else row.number, {})
        visible = (*sheet.fields(row).items(), sheet.is_published(row)) if has_choice else ()
        if group.setdefault(tuple(map(str, visible)), row) is not row:
            sheet.leave_out(LeftOut.REPEATED)
    return (list(group.values()) for group in groups.values())


def _continued(sheet: Sheet, row: Row, above: Row) -> Row:
    """A merged name leaves blanks under it once the sheet is saved as CSV."""
    carried = sheet.columns(*TITLES, Role.KEY, Role.PUBLISHED)
    cells = (cell or (above.cells[c] if c in carried else "") for c, cell in enumerate(row.cells))
    return replace(row, cells=tuple(cells))


def _offers(catalogue: Catalogue, row: Row) -> list[Offer]:
    sheet, headers = catalogue.sheet, catalogue.sheet.table.headers
    options = {
        headers[column]: row.cells[column] for column in sheet.columns(Role.OPTION) if row.cells[column]
    }
    stock, prices = catalogue.stock(row), sheet.columns(Role.PRICE)
    sized = [
        Offer(row, {**options, "Choice": names.without_price(headers[column])}, stock, price_column=column)
        for column in prices
        if len(prices) > 1 and row.cells[column]
    ]
    return sized or [Offer(row, options, stock)]


def _mention_cost(sheet: Sheet) -> None:
    """Only the merchant knows whose cost a lone `Cost` column is."""
    for column, header in enumerate(sheet.table.headers):
        if not names.is_bare_cost(header):
            continue
        cell = sheet.table.cell(sheet.table.rows[0], column)
        if sheet.roles[column] is Role.PRICE:
            advice = "is read as the price that customers pay. If it is what you pay, hide it."
            sheet.findings.report(cell, f"{quoted(header)} {advice}")
        elif sheet.roles[column] is Role.HIDDEN and not sheet.columns(Role.PRICE):
            advice = "is hidden, and there is no other price. If customers pay it, mark it as the price."
            sheet.findings.report(cell, f"{quoted(header)} {advice}")


LAYOUT = Layout("plain", "Products, or any other table", lambda table: True, guess_roles, read)
