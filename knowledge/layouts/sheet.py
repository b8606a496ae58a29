"""What every layout works with: a table seen through the merchant's mapping."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from knowledge.layouts import names, values
from knowledge.layouts.entries import Entry
from knowledge.layouts.findings import Findings, LeftOut
from knowledge.layouts.mapping import Mapping, Role
from knowledge.tables import Row, Table

TITLES = (Role.QUESTION, Role.TITLE)
TEXTS = (Role.ANSWER, Role.DESCRIPTION)
_SEARCHED = (*TITLES, *TEXTS, Role.DETAIL, Role.OPTION, Role.SKU)
_UNSHOWN = (Role.HIDDEN, Role.PUBLISHED)
_URL = re.compile(r" ?\(?(?:https?://|www\.)\S+")
_WORD = re.compile(r"[^\W\d_]{2}|[^\x00-\u024f]")

Found = tuple[Row, Entry]
"""An entry, whose key may still repeat another's, and the row that it starts in."""


class Sheet:
    def __init__(self, table: Table, roles: list[Role], mapping: Mapping, findings: Findings, today: date):
        self.table, self.roles, self.mapping = table, roles, mapping
        self.findings, self.today = findings, today
        self._columns = {role: [c for c, own in enumerate(roles) if own is role] for role in Role}
        self._by_roles: dict[tuple[Role, ...], list[int]] = {}
        # A SKU or a name chosen as the key is still a SKU or a name.
        for column in self._columns[Role.KEY]:
            named = names.named_role(table.headers[column])
            if named and named[0] in (*TITLES, Role.SKU) and not self._columns[named[0]]:
                self._columns[named[0]].append(column)
        self._shown = [column for column, role in enumerate(roles) if role not in _UNSHOWN]
        self._withdrawals = {c for c in self.columns(Role.PUBLISHED) if names.is_withdrawal(table.headers[c])}
        if any(row.surplus for row in table.rows):
            self.table = replace(table, rows=tuple(map(self._without_shifted, table.rows)))

    def _without_shifted(self, row: Row) -> Row:
        """An unquoted separator pushes hidden cells, such as a cost, into the columns to their right."""
        # Nothing stands before the first column to push it.
        reach = {c + step for c in self.columns(Role.HIDDEN) if c for step in range(1, row.surplus + 1)}
        if not (unsafe := [c for c in self._shown if c in reach and row.cells[c]]):
            return row
        message = "This row has too many cells, so this one may belong to a hidden column. It is left out."
        self.findings.report(self.table.cell(row, unsafe[0]), message)
        return replace(row, cells=tuple("" if c in unsafe else cell for c, cell in enumerate(row.cells)))

    def columns(self, *roles: Role) -> list[int]:
        if roles not in self._by_roles:
            self._by_roles[roles] = [column for role in roles for column in self._columns[role]]
        return self._by_roles[roles]

    def value(self, row: Row, *roles: Role) -> str:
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
        """A row's text for `Entry.body`, in an order that moving columns about does not change."""
        for role in _SEARCHED:
            if self._columns[role] and role not in without:
                named = role in (Role.DETAIL, Role.OPTION)
                cells = ((self.table.headers[c], row.cells[c]) for c in self.columns(role) if row.cells[c])
                for header, cell in sorted(cells) if named else cells:
                    yield with_name(header, cell) if named else cell

    def is_published(self, row: Row) -> bool:
        return not any(
            (values.is_yes if column in self._withdrawals else values.is_unpublished)(row.cells[column])
            for column in self.columns(Role.PUBLISHED)
        )

    def report(self, row: Row, role: Role, message: str) -> None:
        """A problem in the row's cell of that role."""
        self.findings.report(self.table.cell(row, next(iter(self.columns(role)), 0)), message)

    def leave_out(self, reason: LeftOut, rows: int = 1) -> None:
        self.findings.left_out[reason] += rows


@dataclass(frozen=True)
class Layout:
    name: str
    label: str
    fits: Callable[[Table], bool]
    roles: Callable[[Table], list[Role]]
    """A guess for each header, made for any table: a merchant may choose a layout that does not fit."""
    read: Callable[[Sheet], Iterable[Found]]
    tidy: Callable[[Table], Table] = lambda table: table
    """Undoes an exporter's habits before `read`. Columns keep their places."""


def with_name(header: str, cell: str) -> str:
    """`12 months`, `M` and `Yes` mean nothing without their column's name."""
    alone = _WORD.match(cell) or (not cell[0].isdigit() and _WORD.search(cell)) or len(cell) > 40
    if alone and not (len(cell) < 6 and (values.is_yes(cell) or values.is_no(cell))):
        return cell
    return f"{header}: {cell}"


def body_of(title: str, texts: Iterable[str]) -> str:
    plain = (_URL.sub("", text).strip() for text in texts if " ".join(text.split()) != title)
    return "\n".join(dict.fromkeys(text for text in plain if text))
