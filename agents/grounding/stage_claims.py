"""Finds where a reply says that an order has reached a stage.

There are too many ways to say "we have your money" to list. So a statement on that topic counts as the claim,
unless it is denied, supposed, still to come, a question, an instruction, a rule or the customer's own word.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from agents.grounding.claims import asserted_clauses, is_not_asserted
from agents.grounding.orders import Stage
from agents.grounding.parsing import Clause, Sentence, clauses_in, has_mark

# Words are on the first of these topics that they fit, so a refund that is "on its way" is no parcel.
_TOPICS = (Stage.REFUNDED, Stage.RETURN_APPROVED, Stage.PAID, Stage.DELIVERED, Stage.SHIPPED)


@dataclass(frozen=True)
class StageClaim:
    """A statement that an order has reached a stage."""

    sentence: str
    stage: Stage
    targets: tuple[str, ...] = ()
    clause: str = ""


@lru_cache(maxsize=64)
def named_stages(reply: str) -> Sequence[StageClaim]:
    """Return the claims that name their stage outright, as "it has been shipped" does."""
    is_unverified = has_mark(reply, "unverified")
    claims = (
        _claim(sentence, clause, stage)
        for sentence, clause in asserted_clauses(reply)
        for stage in Stage
        if _asserts(clause, f"is_{stage}") and not (is_unverified and clause.has_mark("thanks_for_paying"))
    )
    return [*dict.fromkeys(claims)]


@lru_cache(maxsize=64)
def presumed_stages(reply: str, user: str, *, has_other_topic: bool) -> Sequence[StageClaim]:
    """Return the plain statements on each stage's topic, unless the reply says that it is still to come.

    If the user raised the topic, the present tense counts too. So does "it's here". That and "nothing more
    to pay" do not count if the turn `has_other_topic`, such as an action or a search, for them to be about.
    """
    raised = [stage for stage in _TOPICS if has_mark(user, f"raises_{stage}")]
    admitted = {
        _topic(part) for each in clauses_in(reply) for _, part in _parts(each) if part.has_mark("not_yet")
    }
    claims: list[StageClaim] = []
    if not has_other_topic:
        settled = (each for each in asserted_clauses(reply) if _asserts(each[1], "owes_nothing"))
        claims += [_claim(sentence, clause, Stage.PAID) for sentence, clause in settled]
    for sentence, clause, part in _plain_statements(reply):
        if stage := _topic(part):
            is_claim = part.has_mark("completed") or (stage in raised and part.has_mark("states"))
        else:
            stage = next((each for each in raised if part.has_mark(f"implies_{each}")), None)
            is_claim = not (has_other_topic or part.has_mark("aside"))
        if stage and is_claim and stage not in admitted and not (None in admitted and stage in raised):
            claims.append(_claim(sentence, clause, stage))
    return [*dict.fromkeys(claims)]


def _plain_statements(reply: str) -> Iterator[tuple[Sentence, Clause, Clause]]:
    for sentence, clause in asserted_clauses(reply):
        for start, part in _parts(clause):
            if not (is_not_asserted(clause, start + len(part.words)) or part.has_mark("hedges")):
                yield sentence, clause, part


def _parts(clause: Clause) -> Iterator[tuple[int, Clause]]:
    """Split a clause at "and", so that "and will arrive soon" does not excuse what comes before it."""
    joints = (at for at, word in enumerate(clause.words) if clause.lexicon.has_mark("conjunction", word))
    for start, end in pairwise([0, *joints, len(clause.words)]):
        yield start, replace(clause, words=clause.words[start:end])


def _topic(part: Clause) -> Stage | None:
    return next((stage for stage in _TOPICS if part.has_mark(f"on_{stage}")), None)


def _claim(sentence: Sentence, clause: Clause, stage: Stage) -> StageClaim:
    return StageClaim(sentence.text, stage, tuple(each.text for each in clause.mentions), clause.text)


def _asserts(clause: Clause, mark: str) -> bool:
    pattern = clause.lexicon.marks.get(mark)
    found = pattern.search(clause.text) if pattern else None
    return found is not None and not is_not_asserted(clause, clause.text.count(" ", 0, found.start()))
