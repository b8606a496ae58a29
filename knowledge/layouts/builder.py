"""Reads tables through a mapping, into the entries that an agent may see."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

from knowledge.layouts import keys
from knowledge.layouts.auto_mapping import guess
from knowledge.layouts.column_questions import ColumnQuestion, find_questions
from knowledge.layouts.entries import Entry
from knowledge.layouts.findings import Findings, LeftOut, Problem, quoted
from knowledge.layouts.mapping import Mapping
from knowledge.layouts.registry import LAYOUTS
from knowledge.layouts.sheet import Sheet
from knowledge.tables import Table


@dataclass(frozen=True)
class BuildResult:
    entries: tuple[Entry, ...]
    problems: tuple[Problem, ...]
    """The first hundred problems, questions first. Each table has its own `warnings` besides."""
    problem_count: int
    left_out: dict[LeftOut, int]
    """How many rows made no entry, by reason."""
    column_questions: tuple[ColumnQuestion, ...] = ()


def build(tables: Sequence[Table], mapping: Mapping, today: date | None = None) -> BuildResult:
    """Build the entries of a file. What the mapping lacks is guessed. `today` decides which sales are on."""
    mapping, findings = guess(tables, mapping), Findings()
    today = today or datetime.now(UTC).date()
    tabs: dict[str, list[Entry]] = {}
    for table, tab in zip(tables, mapping.tabs, strict=True):
        if not tab.included:
            findings.left_out[LeftOut.EXCLUDED_TAB] += table.rows_read
            findings.report("", f"The tab {quoted(table.name)} is not included.")
            continue
        layout = LAYOUTS[tab.layout]
        sheet = Sheet(layout.tidy(table), tab, mapping, findings, today)
        if sheet.table.rows:
            tabs.setdefault(table.name, []).extend(keys.deduplicate(sheet, list(layout.read(sheet))))
    entries, asked = keys.unique_across_tabs(tabs), find_questions(tables, mapping)
    return BuildResult(entries, findings.problems, findings.count, dict(+findings.left_out), asked)
