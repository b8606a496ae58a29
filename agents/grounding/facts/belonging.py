"""Finds a figure that is in a result, but belongs to another thing than the one that it is said of."""

from agents.grounding.facts import vocabulary
from agents.grounding.facts.sources import Fact, Record
from agents.grounding.facts.statements import REACH, Statement
from agents.grounding.facts.vocabulary import name_words
from console.text import N_

MAX_OWNERS = 20
MAX_RIVALS = 500
LONG_WORD = 7  # Letters. Such a word identifies a thing even if it is a small part of its name.


def is_named(record: Record, words: frozenset[str], besides: frozenset[str] = frozenset()) -> bool:
    """Whether the words hold half of one of the record's names, with at least one that is not in `besides`."""
    for phrase in record.phrases:
        shared = phrase & words
        if shared - besides and (len(shared) * 2 >= len(phrase) or max(map(len, shared)) >= LONG_WORD):
            return True
    return False


def misplaced(said: Statement, owners: list[Fact], facts: list[Fact], reply: list[Statement], user: str) -> str | None:
    """Say whose the figure is, if the reply plainly names another record than any of the `owners`."""
    if not owners or len(owners) > MAX_OWNERS or any(each.is_about("fee") and each.figure.kind == "amount" for each in owners):
        return None
    rivals = [each for each in facts[:MAX_RIVALS] if each not in owners and not (each.context and each.is_about("fee") and each.figure.kind == "amount")]
    own = name_words(said.figure.text)
    alike = [each.figure for each in reply[:MAX_RIVALS] if each.figure.kind is said.figure.kind and each is not said]
    # Two things of one sentence have changed places.
    in_reply = name_words(said.text[max(said.sentence_start - REACH, 0) : said.sentence_end + REACH]) - own
    right = _better_fit(name_words(said.own_words), owners, rivals)
    is_swap = right and not vocabulary.has("other", said.near) and any(is_named(each.record, in_reply, right.record.words) for each in owners)
    if not (is_swap and right and any(right.figure.matches(each) for each in alike)):
        subject = _subject(said, [*owners, *rivals], user if not alike else "")
        right = _better_fit(name_words(subject) - own, owners, rivals)
        if right is None or _is_comparison(said, subject):
            return None
        if any(each.figure.matches(figure) for each in rivals if each.record is right.record for figure in alike):
            return None  # The named thing has its right figure, so this one is about something else.
    figure, named, value = said.figure.text, right.record.title, right.figure.text
    if owner := owners[0].record.title:
        return N_(f"The reply gives {figure} for {named}, which has {value}; that figure comes from {owner}.")
    return N_(f"The reply gives {figure} for {named}, which has {value}.")


def _subject(said: Statement, facts: list[Fact], user: str) -> str:
    """Return the nearest text that names a record: the sentence, the reply so far, or the customer's message."""
    earlier = said.text[max(said.sentence_start - REACH, 0) : said.sentence_end]
    known = frozenset[str]().union(*(phrase for each in facts for phrase in each.record.phrases))
    known -= name_words(said.figure.text)
    return next((text for text in (said.sentence, earlier) if name_words(text) & known), f"{user[:REACH]}\n{earlier}")


def _is_comparison(said: Statement, subject: str) -> bool:
    """Whether something unnamed may be meant, as in "we have a cheaper one"."""
    is_far = subject != said.sentence or not name_words(said.own_words)
    return vocabulary.has("other", subject.lower()) or (is_far and vocabulary.has("denial", subject.lower()))


def _better_fit(words: frozenset[str], owners: list[Fact], rivals: list[Fact]) -> Fact | None:
    """Return a fact of the same field whose record has all the words that each owner has, and more."""
    best: Fact | None = None
    for owner in owners:
        shared = owner.record.words & words
        better = [
            each
            for each in rivals
            if each.field == owner.field
            and shared < each.record.words & words
            and is_named(each.record, words, owner.record.words)
        ]
        if not better:
            return None
        best = best or max(better, key=lambda each: len(each.record.words & words))
    return best
