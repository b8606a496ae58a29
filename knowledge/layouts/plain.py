"""The layout of any other table: products if it has prices, codes or stock, or else an entry for each row."""

import re
from collections.abc import Iterator
from dataclasses import replace

from console.text import N_, unaccented
from knowledge.layouts import names
from knowledge.layouts.choices import ChoiceColumns, Combination
from knowledge.layouts.columns import guess_roles
from knowledge.layouts.entries import Kind
from knowledge.layouts.exports import cell, find
from knowledge.layouts.findings import LeftOut, quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.products import Offer, ProductBuilder
from knowledge.layouts.sheet import TEXTS, TITLES, FoundEntry, Layout, Sheet, body_of
from knowledge.tables import Row
from knowledge.tables.headers import is_sentence

_NUMERAL = re.compile(r"(?:[IVX]{1,5}|[A-H])[.)]?")
_DECORATED = re.compile(r"[IVX]{1,5}[.)] .*|.*:|[-=*~#]{2}.*")
_NOTE = re.compile(
    r"\(?\*(?!\*)|(?:notes?|ghi chu|luu y) ?:|(?:all )?prices |(?:bang )?gia (?:tren|da|chua) "
)


def read(sheet: Sheet) -> Iterator[FoundEntry]:
    _warn_of_cost_as_price(sheet)
    if sheet.columns(Role.PRICE, Role.SALE_PRICE) or (sheet.columns(Role.SKU) and sheet.columns(Role.STOCK)):
        return _read_products(sheet)
    return _read_rows(sheet)


def _read_rows(sheet: Sheet) -> Iterator[FoundEntry]:
    headers = sheet.table.headers
    # `Shipping cost` is worth finding, though its figures stay out of the searched text.
    charges = [headers[column] for column in sheet.columns(Role.INFO) if names.is_money(headers[column])]
    naming = (*TITLES, *TEXTS, Role.SKU, Role.DETAIL, Role.OPTION, Role.INFO, Role.STOCK)
    for row in sheet.table.rows:
        if not sheet.is_published(row):
            sheet.leave_out(LeftOut.UNPUBLISHED)
        elif not (title := " ".join(sheet.value(row, *naming).split())):
            sheet.reject(row, Role.TITLE, N_("This row has no text that the agent may see"))
        else:
            borrowed = () if sheet.title(row) else [f"{header}: {title}" for header in headers]
            texts = (text for text in sheet.searched(row) if text not in borrowed)
            key = sheet.value(row, Role.KEY, Role.SKU) or title
            yield row, sheet.entry(row, Kind.ROW, key, title, [*texts, *charges], sheet.text(row))


def _read_products(sheet: Sheet) -> Iterator[FoundEntry]:
    builder, choices = ProductBuilder(sheet), ChoiceColumns(sheet)
    option_names = {column: _naming_column(sheet, column) for column in sheet.columns(Role.OPTION)}
    for section, group in _group_rows(sheet):
        rows = [row for row in group if sheet.is_published(row)]
        sheet.leave_out(LeftOut.UNPUBLISHED, len(group) - len(rows))
        if not rows:
            continue
        first = rows[0]
        title = min(filter(None, map(sheet.title, rows)), default="") or _fallback_title(sheet, first)
        if not title:
            sheet.reject(first, Role.TITLE, N_("This row has no name"), len(rows))
            continue
        labels = {column: _label(sheet, group, column, naming) for column, naming in option_names.items()}
        offers = [
            offer
            for row in rows
            for offer in _offers(builder, row, choices.combinations(row, labels, rows), rows)
        ]
        if len(rows) == 1:
            key = sheet.value(first, Role.KEY, Role.SKU) or title
            entry = builder.product(key, title, first, offers, sheet.fields(first))
        else:
            entry = builder.family(sheet.value(first, Role.KEY) or title, title, rows, offers)
        if section:
            fields = {"Section": section} | entry.fields
            entry = entry.model_copy(update={"fields": fields, "body": body_of(title, [section, entry.body])})
        yield first, entry
    builder.finish()


def _naming_column(sheet: Sheet, column: int) -> int | None:
    """Find the column that names an option: `Option 1 name` for `Option 1 value`."""
    if not (number := re.search(r"\d+", sheet.table.headers[column])):
        return None
    pattern = f"(?:ten )?thuoc tinh {number[0]}|(?:option|attribute|variation) ?{number[0]} name"
    naming = find(sheet.table, pattern)
    return None if naming is None or sheet.roles[naming] is Role.HIDDEN else naming


def _label(sheet: Sheet, rows: list[Row], column: int, naming: int | None) -> str:
    """Return what a product calls the choice in that column. Only one of its rows need say."""
    return next(filter(None, (cell(row, naming) for row in rows)), sheet.table.headers[column])


def _fallback_title(sheet: Sheet, row: Row) -> str:
    title = " ".join(sheet.value(row, *TEXTS, Role.SKU).split())
    if not sheet.columns(*TITLES):
        return title or " ".join(sheet.value(row, Role.OPTION, Role.DETAIL).split())
    if title:
        sheet.report(row, Role.TITLE, N_(f"This row has no name, so it is called {quoted(title)}."))
    return title


def _group_rows(sheet: Sheet) -> Iterator[tuple[str, list[Row]]]:
    """Yield each product's section and rows. Rows with choices are one if they share a key or else a name."""
    groups: dict[tuple[str, str | int], list[Row]] = {}
    seen = set()
    above = None
    for row, section in _rows_with_sections(sheet):
        has_choice = bool(sheet.value(row, Role.OPTION))
        if has_choice and above and not sheet.title(row) and not sheet.is_unseen(row, *TITLES):
            row = _inherit_name(sheet, row, above)
        above = row if sheet.title(row) else None
        name = (sheet.value(row, Role.KEY) or sheet.title(row).casefold()) if has_choice else ""
        if name:
            if (visible := (section, name, sheet.is_published(row), str(sheet.fields(row)))) in seen:
                sheet.leave_out(LeftOut.REPEATED)
                continue
            seen.add(visible)
        groups.setdefault((section, name or row.number), []).append(row)
    return ((section, rows) for (section, _), rows in groups.items())


def _inherit_name(sheet: Sheet, row: Row, above: Row) -> Row:
    """Fill in a row's name from the row above, as a merged name leaves blanks once saved as CSV."""
    carried = sheet.columns(*TITLES, Role.KEY, Role.PUBLISHED)
    cells = (text or (above.cells[c] if c in carried else "") for c, text in enumerate(row.cells))
    return replace(row, cells=tuple(cells))


def _offers(
    builder: ProductBuilder, row: Row, combinations: list[Combination], rows: list[Row]
) -> list[Offer]:
    """Return the variants that one row makes. They share its stock, unless each has a count."""
    sheet, headers = builder.sheet, builder.sheet.table.headers
    stock, prices = builder.stock(row), sheet.columns(Role.PRICE)
    sizes: dict[int | None, dict[str, str]] = {
        column: {"Choice": names.without_price(headers[column])}
        for column in prices
        if len(prices) > 1 and row.cells[column].strip("-–—")
    }
    # A row that is priced apart from the product's others has its surcharge in that price.
    included = len(combinations) == 1 and any(
        sheet.value(other, Role.PRICE) != sheet.value(row, Role.PRICE) for other in rows
    )
    counted = _are_counts(combinations, stock)
    offers, unclear = [], []
    for combination in combinations:
        chosen = combination.choices.values()
        options = {option: choice.name for option, choice in combination.choices.items()}
        own = next((choice.count for choice in chosen if choice.count is not None), None)
        offer = Offer(combination.row, options, stock, counted_in=row.number)
        if any(choice.sold_out for choice in chosen):
            offer = replace(offer, stock=0)
        elif own is not None:
            offer = replace(offer, stock=own if counted else 0, counted_in=None, for_sale=counted)
        surcharges = [choice.surcharge for choice in chosen if choice.surcharge and not included]
        for column, size in (sizes or {None: {}}).items():
            extra = builder.surcharge(row, column, surcharges)
            sold = offer.for_sale and extra is not None and not any(choice.priced for choice in chosen)
            priced = replace(offer, price_column=column, surcharge=extra if sold else None, for_sale=sold)
            offers.append(replace(priced, options=options | size))
            unclear += [] if sold else [" / ".join(options.values())]
    if unclear:
        message = N_(
            f"The price or count of {quoted(', '.join(unclear))} is not clear, so it cannot be ordered."
        )
        sheet.report(row, Role.OPTION, N_(f"{message} Give each choice a row, with its own price and stock."))
    return offers or [Offer(row, {}, stock, for_sale=False)]


def _are_counts(combinations: list[Combination], stock: int | None) -> bool:
    """Whether the figures of `S:2, M:0` are stock. `S:20, M:25` could be prices, unless they add up to it."""
    chosen = [choice for each in combinations for choice in each.choices.values() if choice.count is not None]
    counts = [choice.count or 0 for choice in chosen]
    if len(set(chosen)) != len(combinations):  # Another list shares each count.
        return False
    return 0 in counts if stock is None else sum(counts) == stock


def _warn_of_cost_as_price(sheet: Sheet) -> None:
    """Warn that a lone `Cost` column is read as the price. Only the merchant knows whose cost it is."""
    for column in sheet.columns(Role.PRICE):
        if names.is_bare_cost(header := sheet.table.headers[column]):
            advice = N_(
                f"{quoted(header)} is read as the price that customers pay. If it is what you pay, hide it."
            )
            sheet.report_cell(sheet.table.rows[0], column, advice)


LAYOUT = Layout("plain", N_("Products, or any table"), lambda table: True, guess_roles, read)


def _rows_with_sections(sheet: Sheet) -> Iterator[tuple[Row, str]]:
    """Yield each row that is neither a heading nor a note, with the heading above it."""
    rows = sheet.table.rows
    lone = {
        index: column for index, row in enumerate(rows) if (column := _lone_column(sheet, row)) is not None
    }
    last = max((index for index in range(len(rows)) if index not in lone), default=None)
    if last is None or not lone:
        yield from ((row, "") for row in rows)
        return
    headings, section = _headings(sheet, {i: column for i, column in lone.items() if i < last}), ""
    for index, row in enumerate(rows):
        text = row.cells[lone[index]] if index in lone else ""
        if row.hidden:
            section = "" if index in headings else section
            yield row, section
        elif text and (
            _NOTE.match(unaccented(text)) or (index > last and (is_sentence(text) or ": " in text))
        ):
            sheet.leave_out(LeftOut.NOTE)
            message = N_(f"{quoted(text)} looks like a note, so it is left out.")
            sheet.report_cell(row, lone[index], N_(f"{message} If customers ask, add it as an FAQ."))
        elif index in headings:
            sheet.leave_out(LeftOut.HEADING)
            if len(section := " ".join(text.split())) > 100:
                section = ""
            message = N_(f"{quoted(text)} is read as the heading of the rows under it, not as a product.")
            sheet.report_cell(row, lone[index], message)
        else:
            yield row, section


def _lone_column(sheet: Sheet, row: Row) -> int | None:
    """Return the name's column or the first, if the row's only text is there, apart from a `II`."""
    if len(row.cells) - row.cells.count("") > 2:
        return None
    headers = sheet.table.headers
    used = [column for column, cell in enumerate(row.cells) if cell]
    if len(used) == 2 and names.is_row_number(headers[used[0]]) and _NUMERAL.fullmatch(row.cells[used[0]]):
        del used[0]
    if len(used) != 1 or not re.search(r"[^\W\d]{2}", row.cells[column := used[0]]):
        return None
    first = column == 0 and (sheet.roles[0] is not Role.HIDDEN or names.is_row_number(headers[0]))
    return column if first or column in sheet.columns(*TITLES) else None


def _headings(sheet: Sheet, lone: dict[int, int]) -> set[int]:
    """Return which of the rows with a lone text are headings, by their capitals, marks or pattern."""
    rows = sheet.table.rows
    capitals = sum(sheet.title(row).isupper() for i, row in enumerate(rows[:500]) if i not in lone)
    marked = set()
    for index, column in lone.items():
        text, others = rows[index].cells[column], len(rows[index].cells) - 1
        code = bool(re.search(r"\d", text))
        in_capitals = (
            text.isupper() and not code and (others > 2 or capitals < min(len(rows) - len(lone), 500) / 2)
        )
        misplaced = column not in sheet.columns(*TITLES) and (" " in text or not code)
        if in_capitals or misplaced or _DECORATED.fullmatch(text) or rows[index].cells.count("") < others:
            marked.add(index)
    # Unmarked headings show in their pattern: the list opens with one, and each has products under it.
    leading = {index for index in lone if index + 1 not in lone}
    narrow = len(rows[0].cells) < 3
    if narrow and (marked or any(index + 2 in lone or index + 2 >= len(rows) for index in leading)):
        return marked
    return marked | leading if 0 in leading and len(leading) > 1 else marked
