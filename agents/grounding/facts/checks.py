"""Holds the rules for every kind of figure: it needs a source, and must be said of the right thing."""

from agents.grounding.facts import vocabulary
from agents.grounding.facts.figures import Figure, Kind
from agents.grounding.facts.records import Fact
from agents.grounding.facts.sources import Sources
from agents.grounding.facts.statements import REACH, Statement
from agents.grounding.facts.vocabulary import name_words
from console.text import N_

MAX_QUOTED = 120  # Characters.
MAX_MATCHING = 20  # A value that more records share says little about which one is meant.
MIN_TITLE = 2  # Characters. A record with a shorter one is a line's numbering.
MAX_COMPARED = 100  # Facts or figures. With this limit, the time taken is linear.


class FigureCheck:
    """Checks one kind of figure in one reply. A check returns the reason for a fault, or else None."""

    def __init__(self, sources: Sources, statements: list[Statement]) -> None:
        self.sources, self.statements, self.case = sources, statements, sources.case

    def check(self, statement: Statement) -> str | None:
        raise NotImplementedError

    def in_reply(self, kind: Kind) -> list[Figure]:
        return [each.figure for each in self.statements[:MAX_COMPARED] if each.figure.kind is kind]

    def repeats_customer(self, statement: Statement, expected: list[Fact]) -> bool:
        """Whether the figure is the customer's, and does not stand in place of an `expected` one."""
        readings = statement.figure.readings
        if not any(each.is_among(self.sources.from_customer(each.kind)) for each in readings):
            return False
        if not statement.is_asserted or statement.sentence_has("customers_figure"):
            return True
        if not expected:
            return not statement.sentence_has("affirms")
        stated = self.in_reply(statement.figure.kind)
        return any(each.figure.is_among(stated) for each in expected[:MAX_COMPARED])

    def no_source(self, statement: Statement, expected: list[Fact]) -> str | None:
        """Report a figure without a source, unless the source may have been cut from the transcript."""
        if self.sources.is_partial:
            return None
        figure = statement.figure.text[:MAX_QUOTED]
        if len({each.figure.text for each in expected}) == 1:
            right = expected[0].figure.text[:MAX_QUOTED].removesuffix("T")
            return N_(f"The reply gives {figure}, but the only such figure given is {right}.")
        return N_(f"The reply gives {figure}, which is in no result and follows from none.")

    def wrong_record(self, statement: Statement, matching: list[Fact], facts: list[Fact]) -> str | None:
        """Report a figure that is plainly said of another record than those of the `matching` facts."""
        if self.sources.is_partial or not 0 < len(matching) <= MAX_MATCHING:
            return None
        roots = {each.record.root for each in matching}
        others = [each for each in facts[:MAX_COMPARED] if each not in matching and each.record.root in roots]
        right = self._swapped_with(statement, matching, others) or self._named(statement, matching, others)
        if right is None or len(right.record.title) < MIN_TITLE:
            return None
        figure, name, value = statement.figure.text, right.record.title, right.figure.text
        return N_(f"The reply gives {figure} for {name}, which has {value}.")

    def _swapped_with(self, statement: Statement, matching: list[Fact], others: list[Fact]) -> Fact | None:
        """Return the right fact if two figures have changed places: each phrase fits the other's record."""
        if statement.phrase_has("other"):
            return None
        candidates = _better_fits(name_words(statement.phrase), matching, others)[:MAX_MATCHING]
        nearby = [
            each for each in self.statements[:MAX_COMPARED] if each.figure.kind is statement.figure.kind
        ]
        for fact in candidates:
            places = [each for each in nearby if each.figure.matches(fact.figure)][:MAX_MATCHING]
            own_words = matching[0].record.words - fact.record.words
            if places and all(name_words(each.phrase) & own_words for each in places):
                return fact
        return None

    def _named(self, statement: Statement, matching: list[Fact], others: list[Fact]) -> Fact | None:
        """Return the fact of another record that the reply names, and whose right figure it does not give."""
        stated = [each for each in self.in_reply(statement.figure.kind) if each is not statement.figure]
        subject = _subject_of(statement, [*matching, *others], "" if stated else self.case.user)
        amounts = self.in_reply(Kind.AMOUNT)
        words = name_words(subject).difference(
            *(name_words(each.text) for each in (statement.figure, *amounts))
        )
        named = [
            fact
            for fact in _better_fits(words, matching, others)
            if all(fact.record.is_named_by(words, besides=each.record.words) for each in matching)
        ]
        is_a_list = bool(stated) and subject not in statement.sentence and bool(name_words(statement.phrase))
        if not named or is_a_list or _may_mean_something_unnamed(statement, subject):
            return None
        best = max(named, key=lambda each: len(each.record.words & words))
        is_given = any(each.figure.is_among(stated) for each in others if each.record is best.record)
        return None if is_given else best


def matching_facts(figure: Figure, facts: list[Fact]) -> list[Fact]:
    return [each for each in facts if each.figure.matches(figure)]


def _better_fits(words: frozenset[str], matching: list[Fact], others: list[Fact]) -> list[Fact]:
    """Return the facts whose records have all of the words that each matching one has, and more."""
    for own in matching:
        shared = own.record.words & words
        others = [each for each in others if shared < each.record.words & words]
        if not any(each.key == own.key for each in others):
            return []
    keys = {each.key for each in matching}
    return [each for each in others if each.key in keys]


def _subject_of(statement: Statement, facts: list[Fact], question: str) -> str:
    """Return the nearest text that names a record: the sentence, the lines before it, or the question."""
    sentence = statement.text[statement.sentence_start : statement.clause_end]
    with_earlier = statement.text[max(statement.sentence_start - REACH, 0) : statement.clause_end]
    names = {word for fact in facts for name in fact.record.words_by_name for word in name}
    names -= name_words(statement.figure.text)
    for text in (*_own_label(statement, names), sentence, with_earlier):
        if name_words(text) & names:
            return text
    return f"{question[:REACH]}\n{with_earlier}"


def _own_label(statement: Statement, names: set[str]) -> list[str]:
    """Return the words since the last amount, in a sentence that lists prices and puts each name first."""
    others = statement.figures_beside(Kind.AMOUNT) if statement.is_amount else []
    first = min(each.start for each in (statement.figure, *others))
    if not others or not name_words(statement.text[statement.sentence_start : first]) & names:
        return []
    ends = (each.end for each in others if each.end < statement.figure.start)
    return [statement.text[max(ends, default=statement.sentence_start) : statement.figure.start]]


def _may_mean_something_unnamed(statement: Statement, subject: str) -> bool:
    """Whether the figure may be of another thing, as in "The kettle is sold out. We have one for $30"."""
    is_named_elsewhere = subject not in statement.sentence or not name_words(statement.phrase)
    text = subject.lower()
    return vocabulary.has("other", text) or (is_named_elsewhere and vocabulary.has("denial", text))
