"""Builds the review's questions about columns that only the merchant can explain."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from console.text import N_
from knowledge.layouts import figures, names, price_columns
from knowledge.layouts.findings import quoted
from knowledge.layouts.mapping import Basis, Mapping, Role, TabMapping
from knowledge.layouts.registry import LAYOUTS
from knowledge.tables import Table

MAX_QUESTIONS = 30
MAX_PRICES = 8
_GUESSED_LAYOUTS = ("plain", "faq")  # An export's other columns are settings, and too many to ask about.


class Answer(BaseModel, frozen=True):
    label: str
    column: int | None
    """The column that gets the role. None for "none of these"."""
    role: Role


class ColumnQuestion(BaseModel, frozen=True):
    tab: int
    column: int | None = None
    """The column asked about. None where it asks which column is the price."""
    message: str
    answers: tuple[Answer, ...] = ()
    affects_orders: bool = False
    """Whether a price or a stock count depends on the answer."""


def find_questions(tables: Sequence[Table], mapping: Mapping) -> tuple[ColumnQuestion, ...]:
    """Return the questions, those on prices and stock first. Their columns stay hidden meanwhile."""
    found: list[ColumnQuestion] = []
    for index, (table, tab) in enumerate(zip(tables, mapping.tabs, strict=True)):
        if tab.included and table.rows:
            where = f"{table.name}: " if len(tables) > 1 and table.name else ""
            asked = _TabQuestions(index, table, tab).questions()
            found += (each.model_copy(update={"message": where + each.message}) for each in asked)
    return tuple(sorted(found, key=lambda question: not question.affects_orders)[:MAX_QUESTIONS])


class _TabQuestions:
    def __init__(self, index: int, table: Table, tab: TabMapping) -> None:
        self.index, self.table, self.tab = index, table, tab
        self.roles = [column.role for column in tab.columns]
        self.undecided = [c for c, column in enumerate(tab.columns) if column.basis is not Basis.CHOSEN]
        self.prices = [c for c, role in enumerate(self.roles) if role in (Role.PRICE, Role.SALE_PRICE)]
        self.new = [c for c, column in enumerate(tab.columns) if column.basis is Basis.NEW]
        self.guessed = LAYOUTS[tab.layout].roles(table) if self.new else self.roles
        self.unclear = [
            column
            for column in price_columns.candidates(table, self.roles)
            if column in self.undecided
            and (tab.layout in _GUESSED_LAYOUTS or self.guessed[column] is Role.PRICE)
        ]

    def questions(self) -> Iterator[ColumnQuestion]:
        price = self._price_question() if self.tab.layout != "faq" else None
        if price:
            yield price
        sells = self.prices or self._lists_products()
        offered = {answer.column for answer in price.answers} if price and sells else set()
        for column in sorted({*self.new, *self.unclear}):
            own = names.is_internal(self.table.headers[column])
            if column in self.new or self._may_be_stock(column) or not (own or column in offered):
                yield self._column_question(column)

    def _price_question(self) -> ColumnQuestion | None:
        """Return the question of which column customers pay, if that is not clear."""
        if self.prices:
            current = next((c for c in self.prices if self.roles[c] is Role.PRICE), self.prices[0])
            if current not in self.undecided:
                return None
            rivals = price_columns.rivals(self.table, self.roles, current)
            if not (rivals := [column for column in rivals if column in self.unclear]):
                return None
            choices = [current, *rivals]
            charged = quoted(self.table.headers[current])
            message = N_(f"Which column do customers pay? Until you say, {charged} is charged.")
        elif choices := [c for c in self.unclear if not names.is_tally(self.table.headers[c])]:
            message = N_(
                "Which column do customers pay? Until you say, there is no price, and nothing can be ordered."
            )
        elif self._lists_products():
            message = N_(
                "This looks like a list of products, but it has no price, so nothing can be ordered. "
                "Add a column called Price, or mark one as the price under Columns."
            )
            return ColumnQuestion(tab=self.index, message=message)
        else:
            return None
        choices = choices[:MAX_PRICES]
        labels = {c: self._price_label(c, choices) for c in choices}
        answers = [Answer(label=label, column=column, role=Role.PRICE) for column, label in labels.items()]
        answers.append(Answer(label=N_("None of these"), column=None, role=Role.HIDDEN))
        return ColumnQuestion(tab=self.index, message=message, answers=tuple(answers), affects_orders=True)

    def _column_question(self, column: int) -> ColumnQuestion:
        """Return the question of whether to show a column that is new or holds unexplained figures."""
        cells = figures.sample(self.table, column)
        header = quoted(self.table.headers[column])
        subject = N_(f"{header} (such as {quoted(cells[0])})") if cells else header
        if column in self.new:
            message = N_(f"The column {subject} is new or renamed, so it is hidden until you show it.")
        else:
            message = N_(
                f"The figures under {subject} could be private, so they are hidden until you show them."
            )
        shown = self.guessed[column] if self.guessed[column] is not Role.HIDDEN else Role.DETAIL
        use = (
            N_("Show it to customers")
            if shown in (Role.DETAIL, Role.INFO)
            else N_(f"Use it as: {shown.label}")
        )
        labels = {Role.HIDDEN: N_("Keep it hidden"), shown: use}
        if stock := self._may_be_stock(column):
            is_named = names.counts_stock(self.table.headers[column])
            meanwhile = N_("no more is sold than it states") if is_named else N_("orders are not limited")
            message += " " + N_(f"Is it your stock? Until you say, {meanwhile}.")
            labels[Role.STOCK] = N_("It is the stock")
        answers = tuple(Answer(label=label, column=column, role=role) for role, label in labels.items())
        return ColumnQuestion(
            tab=self.index, column=column, message=message, answers=answers, affects_orders=stock
        )

    def _may_be_stock(self, column: int) -> bool:
        header = self.table.headers[column]
        if Role.STOCK in self.roles or not self.prices or names.is_money(header) or names.is_private(header):
            return False
        named = self.guessed[column] is Role.STOCK or names.counts_stock(header)
        return named or figures.holds_counts(figures.sample(self.table, column))

    def _lists_products(self) -> bool:
        headers = self.table.headers
        named = any(map(names.mentions_products, headers))
        priced = any(names.is_bare_cost(h) or names.price_rank(h) < names.UNRANKED for h in headers)
        return named or priced or bool({Role.SKU, Role.STOCK} & set(self.roles))

    def _price_label(self, column: int, choices: list[int]) -> str:
        """Name a column and quote a price in it, from a row where the choices differ if there is one."""
        header = self.table.headers[column]
        rows = [row.cells for row in self.table.rows[: figures.SAMPLED_CELLS] if row.cells[column]]
        if not rows:
            return N_(f"{header}: empty in the first rows")
        cells = max(rows, key=lambda cells: len({cells[choice] for choice in choices} - {""}))
        titles = (
            cells[c] for role in (Role.TITLE, Role.SKU) for c, own in enumerate(self.roles) if own is role
        )
        return N_(f"{header}: “{next(filter(None, titles), 'This')[:80]} costs {cells[column][:40]}.”")
