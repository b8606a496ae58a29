"""Puts each figure of a text in its clause and sentence, whose words say what the figure is about."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from agents.grounding.facts import vocabulary
from agents.grounding.facts.extraction import figures_in, hide, plain_text
from agents.grounding.facts.figures import Figure, Kind

# With these limits, the time taken is linear.
REACH = 200  # Characters on each side of a figure.
SHORT_REACH = 30
MAX_NEIGHBOURS = 16
MAX_GREETING = 12  # Characters.
RANGE_GAP = 4  # Characters between the two figures of a range, which share their words.
_SENTENCE_END = re.compile(r"[!?。;\n]|(?<!\bno)(?<!\bca)(?<!e\.g)\.(?=\s|$)")
_CLAUSE_END = re.compile(r"[,()+|]")
_PRICE_ENDING = re.compile(r"(?:[., ]000|[.,]\d\d)$")


@dataclass(frozen=True, eq=False)
class Statement:
    """A figure with the words around it."""

    figure: Figure
    text: str = field(repr=False)
    """The whole text that it is in."""
    sentence_start: int
    sentence_end: int
    clause_start: int
    clause_end: int
    neighbours: list["Statement"] = field(repr=False)
    """The statements of its sentence, including itself."""

    @property
    def sentence(self) -> str:
        return self.text[self.sentence_start : self.sentence_end]

    @cached_property
    def before(self) -> str:
        """Its clause up to the figure, in lower case."""
        return self.text[self.clause_start : self.figure.start].lower()

    @cached_property
    def after(self) -> str:
        """The rest of its clause, in lower case."""
        return self.text[self.figure.end : self.clause_end].lower()

    @cached_property
    def phrase(self) -> str:
        """Its clause without the figure, and only as far as the next figures of its kind."""
        own = self.figure
        others = [] if own.kind is Kind.NUMBER else self.figures_beside(own.kind)
        start = max([self.clause_start, *(each.end for each in others if each.end < own.start - RANGE_GAP)])
        end = min([self.clause_end, *(each.start for each in others if each.start > own.end + RANGE_GAP)])
        return f"{self.text[start : own.start]} {self.text[own.end : end]}"

    def figures_beside(self, kind: Kind) -> list[Figure]:
        """Return the other figures of a kind in its sentence."""
        return [each.figure for each in self.neighbours if each.figure.kind is kind and each is not self]

    def sentence_has(self, *word_lists: str) -> bool:
        return vocabulary.has_any(self.sentence.lower(), *word_lists)

    def phrase_has(self, *word_lists: str) -> bool:
        return vocabulary.has_any(self.phrase.lower(), *word_lists)

    def follows(self, *word_lists: str) -> bool:
        """Whether a word of one of the lists comes just before the figure."""
        return any(vocabulary.ends(name, self.before) for name in word_lists)

    def precedes(self, *word_lists: str) -> bool:
        """Whether a word of one of the lists comes just after the figure."""
        return any(vocabulary.starts(name, self.after) for name in word_lists)

    @property
    def is_question(self) -> bool:
        return self.text.startswith("?", self.sentence_end) or self.sentence_has("asks")

    @property
    def is_negated(self) -> bool:
        """Whether it shortly follows a negation, as in "We have nothing for $30"."""
        return vocabulary.has("negation", re.split(r"\d", self.before[-SHORT_REACH:])[-1])

    @property
    def is_in_first_sentence(self) -> bool:
        """Whether no more than a greeting comes before its sentence."""
        return self.sentence_start <= MAX_GREETING

    @property
    def is_asserted(self) -> bool:
        """Whether its sentence is neither a question, a denial nor a condition."""
        return not (self.is_question or self.sentence_has("denial", "doubt"))

    @cached_property
    def is_amount(self) -> bool:
        """Whether it is money. A bare number is, after a word such as "total" or if written like a price."""
        if self.figure.kind is not Kind.NUMBER or self.figure.is_doubtful:
            return self.figure.kind is Kind.AMOUNT
        if not self.may_be_quantity or self.is_stock or self.precedes("counter"):
            return False
        looks_like_price = bool(_PRICE_ENDING.search(self.figure.text))
        if self.follows("total", "price"):
            return self.ends_clause or looks_like_price or self.figure.value >= 100
        return self.ends_clause and looks_like_price

    @property
    def is_total(self) -> bool:
        """Whether it is given as a plain total, with nothing taken off and no condition."""
        return self.follows("total") and not self.sentence_has(
            "what_if", "other", "discount", "each", "short"
        )

    @cached_property
    def is_stock(self) -> bool:
        """Whether it is a number that says how many are in stock."""
        if not self.may_be_quantity:
            return False
        before, after = re.split(r"\d", self.before)[-1], re.split(r"\d", self.after)[0]
        but_last_word, next_words = before.rstrip().rpartition(" ")[0], " ".join(after.split()[:4])
        if vocabulary.ends("stock", before) or vocabulary.ends("stock", but_last_word):
            return True
        if self.follows("have"):  # "We have 3 of the 65W chargers in stock."
            next_words = re.split(r"\d(?!\w)", self.after)[0]
        if vocabulary.has("stock_after", next_words):
            return True
        # Without its accent, the Vietnamese "còn" (left) is too common a word for the list.
        is_about_stock = before.endswith("con ") or (
            before == self.before and vocabulary.has("stock", before[-SHORT_REACH:])
        )
        return is_about_stock and (self.precedes("counter") or self.ends_clause)

    @cached_property
    def may_be_quantity(self) -> bool:
        """Whether it is a number, and no size, measure, list numbering or count of kinds such as colours."""
        if self.figure.kind is not Kind.NUMBER or self._is_list_numbering or self.precedes("kinds"):
            return False
        is_measure = re.match(r"[a-z°\"/]|-[a-z]", self.after) or self.precedes("measure")
        before_other_sizes = re.sub(r"(?:\d{1,3} \w{1,5} ){1,5}$", "", self.before)  # "size 38 or 39"
        is_size = re.search(r"[\d/]$", self.before) or vocabulary.ends("size", before_other_sizes)
        return self.precedes("counter") or not (is_measure or is_size)

    @property
    def _is_list_numbering(self) -> bool:
        starts_sentence = not self.text[self.sentence_start : self.figure.start].strip(" #")
        return starts_sentence and self.text.startswith((".", ")"), self.figure.end)

    @property
    def ends_clause(self) -> bool:
        return self.after.strip() in ("", "ạ", "a")  # A polite Vietnamese sentence ends with "ạ".


def statements_in(written: str) -> list[Statement]:
    """Return a statement for each figure of a text, in order."""
    text = plain_text(written)
    figures = figures_in(text)
    words = hide(text.lower(), figures)
    sentence_ends = [-1, *(each.start() for each in _SENTENCE_END.finditer(words)), len(text)]
    clause_ends = sorted([*sentence_ends, *(each.start() for each in _CLAUSE_END.finditer(words))])
    statements: list[Statement] = []
    neighbours: list[Statement] = []
    for figure in figures:
        if neighbours and (figure.start > neighbours[-1].sentence_end or len(neighbours) == MAX_NEIGHBOURS):
            neighbours = []
        sentence, clause = _span_around(figure, sentence_ends), _span_around(figure, clause_ends)
        statements.append(Statement(figure, text, *sentence, *clause, neighbours))
        neighbours.append(statements[-1])
    return statements


def _span_around(figure: Figure, ends: list[int]) -> tuple[int, int]:
    at = bisect_right(ends, figure.start)
    return max(ends[at - 1] + 1, figure.start - REACH), min(ends[at], figure.end + REACH)
