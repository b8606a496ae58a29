"""What the exports of shop platforms share: fixed column names, escaped cells and numbered options."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from console.text import N_
from knowledge.layouts import names, values
from knowledge.layouts.findings import LeftOut, quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.products import Offer, ProductBuilder
from knowledge.layouts.sheet import FoundEntry, Layout, Sheet
from knowledge.tables import Row, Table
from knowledge.tables.cells import fold

_ESCAPED = re.compile(r"'(?:[-+=@]|[\d.,]+$)")


def find(table: Table, pattern: str) -> int | None:
    """Return the index of the first column whose folded name matches."""
    return next((c for c, header in enumerate(table.headers) if re.fullmatch(pattern, fold(header))), None)


def cell(row: Row, column: int | None) -> str:
    return "" if column is None else row.cells[column]


def has_columns(table: Table, *patterns: str) -> bool:
    return all(find(table, pattern) is not None for pattern in patterns)


def known_roles(table: Table, known: dict[Role, str]) -> list[Role]:
    """Give known columns their roles, and hide the rest: exports hold settings and apps' private data."""
    return [_known_role(header, known) for header in table.headers]


def _known_role(header: str, known: dict[Role, str]) -> Role:
    name = fold(header)
    if names.is_private(header) and name != "vendor":  # An export's vendor is the brand.
        return Role.HIDDEN
    return next((role for role, pattern in known.items() if re.fullmatch(pattern, name)), Role.HIDDEN)


def without_apostrophes(table: Table) -> Table:
    """Remove the `'` that exports put before `007` or `-1`. That of `'90s jacket` stays."""
    codes = {c for c, header in enumerate(table.headers) if re.search("sku|barcode", header, re.I)}

    def plain(row: Row) -> Row:
        if not any(text[:1] == "'" for text in row.cells):
            return row
        cells = (
            t.removeprefix("'") if c in codes or _ESCAPED.match(t) else t for c, t in enumerate(row.cells)
        )
        return replace(row, cells=tuple(cells))

    return replace(table, rows=tuple(map(plain, table.rows)))


def option_columns(sheet: Sheet, name_pattern: str) -> list[tuple[int | None, int]]:
    """Pair the column that names each option with that of its values. `{}` stands for their number."""
    pairs = []
    for column in sorted(sheet.columns(Role.OPTION), key=lambda column: fold(sheet.table.headers[column])):
        number = re.search(r"\d+", sheet.table.headers[column])
        pairs.append((find(sheet.table, name_pattern.replace("{}", number[0])) if number else None, column))
    return pairs


@dataclass(frozen=True)
class HandleExport:
    """An export where a product's rows share a handle, and only the first carries its name."""

    known: dict[Role, str]
    marker: str
    """The name of a column that, beside the handle and the title, shows a table to be this export."""
    option_name: str
    tracker: str
    oversell: str

    def layout(self, name: str, label: str) -> Layout:
        roles = partial(known_roles, known=self.known)
        return Layout(name, label, self.fits, roles, self.read, without_apostrophes)

    def fits(self, table: Table) -> bool:
        return has_columns(table, self.known[Role.KEY], self.known[Role.TITLE], self.marker)

    def read(self, sheet: Sheet) -> Iterator[FoundEntry]:
        builder, table = ProductBuilder(sheet), sheet.table
        options = option_columns(sheet, self.option_name)
        tracker, oversell = find(table, self.tracker), find(table, self.oversell)
        for handle, rows in self._groups(sheet).items():
            head, visible = builder.shared(rows), [row for row in rows if not row.hidden]
            # The other rows only add images.
            selling = [row for row in rows if sheet.value(row, Role.PRICE, Role.OPTION, Role.SKU)] or rows[:1]
            selling = [row for row in selling if not row.hidden]
            if not selling or any(map(sheet.is_withdrawn, rows)):
                sheet.leave_out(LeftOut.UNPUBLISHED, len(rows))
                continue
            if not (title := sheet.title(head)):
                sheet.reject(rows[0], Role.TITLE, N_(f"No row of {quoted(handle)} has a name"), len(rows))
                continue
            sheet.leave_out(LeftOut.UNPUBLISHED, len(rows) - len(visible))
            offers = [
                Offer(
                    row,
                    _options(table, head, row, options, alone=len(selling) == 1),
                    builder.stock(row) if _is_counted(row, tracker, oversell) else None,
                )
                for row in selling
            ]
            yield rows[0], builder.family(sheet.value(head, Role.KEY) or handle, title, rows, offers)
        builder.finish()

    def _groups(self, sheet: Sheet) -> dict[str, list[Row]]:
        column = find(sheet.table, self.known[Role.KEY])
        column = None if column is None or sheet.roles[column] is Role.HIDDEN else column
        groups: dict[str, list[Row]] = {}
        handle = ""
        for row in sheet.table.rows:
            own = cell(row, column) or sheet.value(row, Role.KEY) or sheet.title(row)
            handle = own or handle
            groups.setdefault(handle, []).append(row)
        return groups


def _options(
    table: Table, head: Row, row: Row, columns: list[tuple[int | None, int]], alone: bool
) -> dict[str, str]:
    named = {cell(row, n) or cell(head, n) or table.headers[v]: row.cells[v] for n, v in columns}
    if alone:
        named.pop("Title", None)  # The placeholder of a product without options.
    return {name: value for name, value in named.items() if value and fold(value) != "default title"}


def _is_counted(row: Row, tracker: int | None, oversell: int | None) -> bool:
    """Whether stock limits orders, as it does where the shop tracks it and does not sell past it."""
    tracked = tracker is None or bool(row.cells[tracker] and not values.is_no(row.cells[tracker]))
    policy = cell(row, oversell)
    return tracked and not (fold(policy) in ("continue", "cho phep") or values.is_yes(policy))
