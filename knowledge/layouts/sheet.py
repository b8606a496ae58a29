"""The `Layout` interface, and the `Sheet` that a layout reads: a table with the merchant's mapping."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from console.text import N_
from knowledge.layouts import names, values
from knowledge.layouts.entries import Entry, Kind
from knowledge.layouts.findings import Findings, LeftOut
from knowledge.layouts.mapping import Basis, Mapping, Role, TabMapping
from knowledge.tables import Row, Table
from knowledge.tables.headers import is_figure

TITLES = (Role.QUESTION, Role.TITLE)
TEXTS = (Role.ANSWER, Role.DESCRIPTION)
_SEARCHED = (*TITLES, *TEXTS, Role.DETAIL, Role.OPTION, Role.SKU)
_PRICES = (Role.PRICE, Role.SALE_PRICE)
_TOO_FEW = N_("This row has too few cells, so its price may belong to another column.")
_TOO_MANY = N_("This row has too many cells, so its price may be cut in two or belong to another column.")
_URL = re.compile(r" ?\(?(?:https?://|www\.)\S+")
_WORD = re.compile(r"[^\W\d_]{2}|[^\x00-\u024f]")

FoundEntry = tuple[Row, Entry]
"""An entry, whose key may still repeat another's, and the row that it starts in."""


class Sheet:
    """A table whose cells are looked up by role, and to which problems are reported."""

    def __init__(self, table: Table, tab: TabMapping, mapping: Mapping, findings: Findings, today: date):
        roles = [column.role for column in tab.columns]
        self.table, self.roles, self.mapping = table, roles, mapping
        self.findings, self.today = findings, today
        self._columns = {role: [c for c, own in enumerate(roles) if own is role] for role in Role}
        self._by_roles: dict[tuple[Role, ...], list[int]] = {}
        # A SKU or a name chosen as the key is still a SKU or a name.
        for column in self._columns[Role.KEY]:
            named = names.named_role(table.headers[column])
            if named and named[0] in (*TITLES, Role.SKU) and not self._columns[named[0]]:
                self._columns[named[0]].append(column)
        self.undecided = [c for c in self.columns(Role.HIDDEN) if tab.columns[c].basis is not Basis.CHOSEN]
        self._shown = [c for c, column in enumerate(tab.columns) if column.is_shown]
        self._withdrawals = {c for c in self.columns(Role.PUBLISHED) if names.is_withdrawal(table.headers[c])}
        if any(row.surplus or row.missing or row.unseen for row in table.rows):
            self.table = replace(table, rows=tuple(map(self._reliable_row, table.rows)))

    def _reliable_row(self, row: Row) -> Row:
        """Return the row without the cells that cannot be relied on."""
        if row.unseen and not row.hidden:
            row = self._without_unseen(row)
        if row.surplus or row.missing:
            if self._may_misprice(row):
                message = N_(f"{_TOO_FEW if row.missing else _TOO_MANY} It cannot be ordered.")
                self.report(row, Role.PRICE, message)
                row = _blanked(row, self.columns(*_PRICES, Role.STOCK))
            row = self._without_shifted(row)
        return row

    def _without_unseen(self, row: Row) -> Row:
        """Hide a row whose name or choice is struck out. If its stock is, remove its price instead."""
        if self.is_unseen(row, *TITLES, Role.OPTION) or (0 in row.unseen and not self.columns(*TITLES)):
            message = N_("This row's name or choice is struck out or invisible, so it is left out.")
            self.report(row, Role.TITLE, message)
            return replace(row, hidden=True)
        if self.is_unseen(row, Role.STOCK) and not self.value(row, Role.STOCK):
            self.report(
                row, Role.STOCK, N_("The stock is struck out or invisible, so this cannot be ordered.")
            )
            return _blanked(row, self.columns(*_PRICES))
        return row

    def _may_misprice(self, row: Row) -> bool:
        """Whether a shifted row's price may be wrong. It is not if only text after the figures was split."""
        if not (figures := self.columns(*_PRICES, Role.STOCK)) or not self.value(row, *_PRICES):
            return False
        last = max(figures)
        after = row.cells[last + 1 : last + 1 + row.surplus]
        has_text_column = last + 1 < len(row.cells) and not self.table.is_unnamed(last + 1)
        words = all(
            _WORD.search(cell) and not re.search(r"^\W*\d", cell) and not values.is_stock_word(cell)
            for cell in after
        )
        in_place = all(is_figure(row.cells[column]) for column in figures if row.cells[column])
        return bool(row.missing) or not (has_text_column and words and in_place)

    def _without_shifted(self, row: Row) -> Row:
        """Blank the cells that a separator too many or too few may have moved out of a hidden column."""
        steps = (*range(1, row.surplus + 1), *range(-row.missing, 0))
        # Nothing stands before the first column to push it.
        reach = {c + step for c in self.columns(Role.HIDDEN) if c for step in steps}
        reach -= set(self.columns(*TITLES) if row.missing else ())
        if not (unsafe := [c for c in self._shown if c in reach and row.cells[c]]):
            return row
        message = N_(
            "This row has too few cells, so this one may belong to a hidden column."
            if row.missing
            else "This row has too many cells, so this one may belong to a hidden column."
        )
        self.report_cell(row, unsafe[0], N_(f"{message} It is left out."))
        return _blanked(row, unsafe)

    def columns(self, *roles: Role) -> list[int]:
        if roles not in self._by_roles:
            self._by_roles[roles] = [column for role in roles for column in self._columns[role]]
        return self._by_roles[roles]

    def value(self, row: Row, *roles: Role) -> str:
        """Return the first cell of these roles that is not blank."""
        for column in self.columns(*roles):
            if row.cells[column]:
                return row.cells[column]
        return ""

    def title(self, row: Row) -> str:
        return " ".join(self.value(row, *TITLES).split())

    def text(self, row: Row) -> str:
        return "\n\n".join(dict.fromkeys(row.cells[c] for c in self.columns(*TEXTS) if row.cells[c]))

    def fields(self, row: Row, without: Sequence[Role] = ()) -> dict[str, str]:
        headers, cells, roles = self.table.headers, row.cells, self.roles
        return {headers[c]: str(cells[c]) for c in self._shown if cells[c] and roles[c] not in without}

    def searched(self, row: Row, without: Sequence[Role] = ()) -> Iterator[str]:
        """Yield a row's text for `Entry.body`, in an order that moving columns about does not change."""
        for role in _SEARCHED:
            if self._columns[role] and role not in without:
                named = role in (Role.DETAIL, Role.OPTION)
                cells = ((self.table.headers[c], row.cells[c]) for c in self.columns(role) if row.cells[c])
                for header, cell in sorted(cells) if named else cells:
                    yield with_name(header, cell) if named else cell

    def entry(self, row: Row, kind: Kind, key: str, title: str, texts: Iterable[str], answer: str) -> Entry:
        """Build the entry of a row that is no product. `texts` are searched besides its title."""
        body = body_of(title, texts)
        return Entry(key=key, kind=kind, title=title, fields=self.fields(row), body=body, answer=answer)

    def is_unseen(self, row: Row, *roles: Role) -> bool:
        """Whether a cell of these roles is struck out or invisible."""
        return any(column in row.unseen for column in self.columns(*roles))

    def is_published(self, row: Row) -> bool:
        return not (row.hidden or self.is_withdrawn(row))

    def is_withdrawn(self, row: Row) -> bool:
        """Whether a column such as `Status` says that the row is not for customers."""
        return any(
            (values.is_yes if column in self._withdrawals else values.is_unpublished)(row.cells[column])
            for column in self.columns(Role.PUBLISHED)
        )

    def report(self, row: Row, role: Role, message: str) -> None:
        """Report a problem in the row's cell of that role."""
        self.report_cell(row, next(iter(self.columns(role)), 0), message)

    def report_cell(self, row: Row, column: int, message: str, question: bool = False) -> None:
        self.findings.report(self.table.cell(row, column), message, question)

    def reject(self, row: Row, role: Role, fault: str, rows: int = 1) -> None:
        self.leave_out(LeftOut.INCOMPLETE, rows)
        self.report(row, role, N_(f"{fault}, so it is left out."))

    def leave_out(self, reason: LeftOut, rows: int = 1) -> None:
        self.findings.left_out[reason] += rows


@dataclass(frozen=True)
class Layout:
    """One shape of table, such as Shopify's export: how to recognise it and how to read it."""

    name: str
    label: str
    fits: Callable[[Table], bool]
    roles: Callable[[Table], list[Role]]
    """Guesses each column's role. It takes any table: a merchant may choose a layout that does not fit."""
    read: Callable[[Sheet], Iterable[FoundEntry]]
    tidy: Callable[[Table], Table] = lambda table: table
    """Undoes an exporter's habits before `read`. Columns keep their places."""


def _blanked(row: Row, columns: Sequence[int]) -> Row:
    return replace(row, cells=tuple("" if c in columns else cell for c, cell in enumerate(row.cells)))


def with_name(header: str, cell: str) -> str:
    """Put the column's name before a cell that means nothing alone, such as `12 months`, `M` or `Yes`."""
    alone = _WORD.match(cell) or (not cell[0].isdigit() and _WORD.search(cell)) or len(cell) > 40
    if alone and not (len(cell) < 6 and (values.is_yes(cell) or values.is_no(cell))):
        return cell
    return f"{header}: {cell}"


def body_of(title: str, texts: Iterable[str]) -> str:
    """Join texts into an entry's searched body, without links, repeats or the title."""
    plain = (_URL.sub("", text).strip() for text in texts if " ".join(text.split()) != title)
    return "\n".join(dict.fromkeys(text for text in plain if text))
