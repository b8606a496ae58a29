"""Retrieval sets made of documents' passages.

The handbooks and questions in `search_policies` are model-written and model-labelled. A question without a
section has no answer.
"""

import csv
from pathlib import Path

from markdown_it import MarkdownIt

from benchmarks.search_sets import Question, RetrievalSet
from console.text import unaccented
from knowledge.documents import Document, Section, passages, read_html
from knowledge.documents.document import clean
from knowledge.documents.splitting import SEPARATOR

POLICIES = Path(__file__).with_name("search_policies")
OPENING = 100  # Characters that tell which passage a sentence went into.


def read_policies(language: str) -> RetrievalSet:
    page = MarkdownIt().render((POLICIES / f"{language}.md").read_text(encoding="utf-8"))
    entries = passages([read_html(page.encode())])
    keys = {entry.title.rpartition(SEPARATOR)[2]: frozenset([entry.key]) for entry in entries}
    with (POLICIES / "questions.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["language"] == language]
    asked = [Question(row["question"], keys[row["section"]]) for row in rows if row["section"]]
    questions = {"queries": asked}
    if language == "vi":
        questions["queries_nodiacritics"] = [Question(unaccented(q.query), q.relevant) for q in asked]
    unanswerable = [row["question"] for row in rows if not row["section"]]
    return RetrievalSet(f"policies-{language}", entries, questions, unanswerable)


def as_document(sentences: RetrievalSet) -> RetrievalSet:
    """Join a set's rows into one long document without headings, and cut that into passages."""
    texts = {entry.key: clean(entry.title) for entry in sentences.entries}
    entries = passages([Document("Wikipedia", (Section((), "\n".join(texts.values())),))])

    def relabel(question: Question) -> Question:
        openings = [texts[key][:OPENING] for key in question.relevant]
        holders = (entry.key for entry in entries if any(each in entry.body for each in openings))
        return Question(question.query, frozenset(holders))

    questions = {name: [*map(relabel, asked)] for name, asked in sentences.questions.items()}
    return RetrievalSet(f"{sentences.name}-passages", entries, questions)
