"""The report on a file that the review screen shows. It is stored, so the web server reads no files."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from knowledge.documents import Document
from knowledge.layouts.builder import BuildResult
from knowledge.layouts.column_questions import ColumnQuestion
from knowledge.layouts.findings import MAX_PROBLEMS, LeftOut, Problem
from knowledge.layouts.mapping import Mapping, Role
from knowledge.tables import Table

SAMPLES = 3
SAMPLE_LENGTH = 60
SAMPLED_ROWS = 200


class TabReport(BaseModel, frozen=True):
    rows_read: int
    rows_skipped: int
    warnings: tuple[str, ...]
    samples: tuple[tuple[str, ...], ...]
    """A few different values for each column."""


class Report(BaseModel, frozen=True):
    tabs: tuple[TabReport, ...] = ()
    """One for each tab, in the order of the mapping's tabs."""
    problems: tuple[Problem, ...] = ()
    problem_count: int = 0
    left_out: dict[LeftOut, int] = {}
    has_prices: bool = False
    column_questions: tuple[ColumnQuestion, ...] = ()
    resembles: int | None = None
    """Another source of the shop that holds most of the same records."""
    new_currency: str = ""
    """The currency that the shop gets if this is the first catalogue that it publishes."""
    currency_question: str = ""
    """Why some prices cannot be ordered until the merchant chooses `Mapping.currency`."""
    documents: int = 0
    """How many documents or web pages the file holds. A spreadsheet has tabs instead."""
    passage_order: tuple[str, ...] = ()
    """The keys of their passages, in reading order."""

    @classmethod
    def of_documents(cls, documents: Sequence[Document]) -> "Report":
        problems = [Problem(cell="", message=warning) for each in documents for warning in each.warnings]
        return cls(
            documents=len(documents), problems=tuple(problems[:MAX_PROBLEMS]), problem_count=len(problems)
        )

    @classmethod
    def of(cls, tables: Sequence[Table], reading: BuildResult, resembles: int | None = None) -> "Report":
        return cls(
            tabs=tuple(map(_report_tab, tables)),
            problems=reading.problems,
            problem_count=reading.problem_count,
            left_out=reading.left_out,
            has_prices=any(entry.variants for entry in reading.entries),
            column_questions=reading.column_questions,
            resembles=resembles,
        )

    @property
    def questions(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.question]

    @property
    def remarks(self) -> list[Problem]:
        warnings = [Problem(cell="", message=warning) for tab in self.tabs for warning in tab.warnings]
        return warnings + [problem for problem in self.problems if not problem.question]

    @property
    def unlisted(self) -> int:
        return self.problem_count - len(self.problems)

    def notes(self, mapping: Mapping) -> Iterator[str]:
        """Yield the whole report as lines for a terminal."""
        if self.currency_question:
            yield self.currency_question
        for question in self.column_questions:
            yield question.message
            if question.column is None:
                yield from (f"  {answer.label}" for answer in question.answers if answer.column is not None)
        for problem in self.questions + self.remarks:
            yield f"{problem.cell}: {problem.message}" if problem.cell else problem.message
        if self.unlisted:
            yield f"{self.unlisted:,} more problems are not listed."
        for reason, count in self.left_out.items():
            yield f"{count:,} {'row' if count == 1 else 'rows'} left out: {reason}."
        columns = (column for tab in mapping.tabs if tab.included for column in tab.columns)
        if hidden := dict.fromkeys(column.name for column in columns if column.role is Role.HIDDEN):
            yield f"Columns hidden from the agent: {', '.join(hidden)}."


def _report_tab(table: Table) -> TabReport:
    columns = zip(*(row.cells for row in table.rows[:SAMPLED_ROWS]), strict=True)
    samples = tuple(map(_samples, columns))
    return TabReport(
        rows_read=len(table.rows), rows_skipped=table.rows_skipped, warnings=table.warnings, samples=samples
    )


def _samples(cells: Sequence[str]) -> tuple[str, ...]:
    different = list(dict.fromkeys(filter(None, cells)))[:SAMPLES]
    return tuple(cell if len(cell) <= SAMPLE_LENGTH else f"{cell[:SAMPLE_LENGTH]}…" for cell in different)
