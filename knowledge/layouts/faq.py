"""The layout of a table of questions and their answers."""

import re
from collections.abc import Iterator

from console.text import N_
from knowledge.layouts.columns import guess_roles
from knowledge.layouts.entries import Kind
from knowledge.layouts.figures import share
from knowledge.layouts.findings import LeftOut, quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import TEXTS, TITLES, FoundEntry, Layout, Sheet
from knowledge.tables import Table

_QUESTION = re.compile(r"[?？]\Z")
_WORDS = (*TITLES, *TEXTS, Role.DETAIL)


def fits(table: Table) -> bool:
    guessed = roles(table)
    return Role.QUESTION in guessed and Role.ANSWER in guessed


def roles(table: Table) -> list[Role]:
    guessed = guess_roles(table)
    if Role.PRICE in guessed and not {Role.QUESTION, Role.ANSWER} <= set(guessed):
        return guessed
    texts = {
        column: [row.cells[column] for row in table.rows[:200] if row.cells[column]]
        for column, role in enumerate(guessed)
        if role in _WORDS
    }
    if Role.QUESTION not in guessed:
        questions = [column for column, cells in texts.items() if share(cells, _QUESTION.search) > 0.6]
        titled = [column for column in texts if guessed[column] is Role.TITLE and Role.ANSWER in guessed]
        for column in (questions + titled)[:1]:
            guessed[column] = Role.QUESTION
    if Role.QUESTION in guessed and Role.ANSWER not in guessed:
        # Sentences beside questions are their answers; a column of topics is not.
        for column, cells in texts.items():
            headed = guessed[column] is Role.DESCRIPTION or table.headers[column].upper() == "A"
            wordy = share(cells, lambda cell: cell.count(" ") >= 3 or cell.endswith(".")) > 0.5
            if guessed[column] is not Role.QUESTION and (headed or wordy):
                guessed[column] = Role.ANSWER
                break
    return [Role.DETAIL if role is Role.TITLE and Role.QUESTION in guessed else role for role in guessed]


def read(sheet: Sheet) -> Iterator[FoundEntry]:
    for row in sheet.table.rows:
        question = sheet.title(row)
        answers = [row.cells[column] for column in sheet.columns(Role.ANSWER) if row.cells[column]]
        answer = "\n\n".join(answers) if sheet.columns(Role.ANSWER) else sheet.text(row)
        if not sheet.is_published(row):
            sheet.leave_out(LeftOut.UNPUBLISHED)
        elif not question:
            sheet.reject(row, Role.QUESTION, N_("This row has no question"))
        elif not answer:
            sheet.reject(row, Role.ANSWER, N_(f"{quoted(question)} has no answer"))
        else:
            key = sheet.value(row, Role.KEY) or question
            yield row, sheet.entry(row, Kind.FAQ, key, question, sheet.searched(row), answer)


LAYOUT = Layout("faq", N_("Questions and answers"), fits, roles, read)
