"""Finds what a text claims to have been done."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from agents.grounding.actions import CARRIERS, CONTAINERS, LIGHT, MONEY, Topic, topic_of
from agents.grounding.lexicon import Frame, Sense, Voice
from agents.grounding.reading import Clause, Sentence, Term, read

MAX_DETAIL_LINES = 3
_SUM = re.compile(r"[$€£₫] ?\d|\d ?(?:k|tr|đ|vnd|usd)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Claim:
    sentence: str
    voice: Voice
    topic: Topic
    targets: tuple[str, ...] = ()
    """The identifiers in its own clause."""
    nearby: tuple[str, ...] = ()
    """Those in the rest of the sentence, and in the lines under it."""
    only_asked: bool = False
    """It says that a request went in, not that it was carried out."""
    recap: bool = False
    fresh: bool = False
    fragment: bool = False
    personal: bool = False
    """It speaks of the user, or of what is theirs."""
    both: bool = False
    excuse: bool = False
    """It stands in a sentence that says why something cannot be done."""


def claims_in(text: str, coined: Mapping[str, Sense]) -> list[Claim]:
    """`coined` holds the verbs that only the tools' names teach."""
    sentences, claims, supposed = read(text), [], False
    for index, sentence in enumerate(sentences):
        supposed = supposed and sentence.listed
        found = (
            [] if supposed or sentence.clauses[-1].says("dangles") else list(_in_sentence(sentence, coined))
        )
        if found:
            following = sentences[index : index + 1 + MAX_DETAIL_LINES]
            nearby = next(
                filter(
                    None,
                    (
                        each.mentions
                        for each in following
                        if each is sentence or not (each.is_question or each.says("unable"))
                    ),
                ),
                [],
            )
            claims += [replace(claim, nearby=tuple(m.text for m in nearby)) for claim in found]
        elif sentence.text.endswith(":") and not sentence.listed:
            supposed = sentence.says("lead_in") or sentence.says("condition")
    return claims


def _in_sentence(sentence: Sentence, coined: Mapping[str, Sense]) -> Iterator[Claim]:
    asked = "?" in sentence.text[-4:]
    recap, habit = sentence.says("earlier"), sentence.says("habit")
    conditional, last = False, None
    for clause in sentence.clauses:
        if (
            clause.says("question")
            if not asked
            else clause is sentence.clauses[-1] or clause.says("question")
        ):
            conditional, last = True, None
            continue
        found = []
        for term in _verbs(clause, coined):
            frame = _frame(clause, term, last)
            if frame and frame.voice is not Voice.NONE and not _is_unsaid(clause, term.start):
                last = frame
                found.append(_claim(sentence, clause, term, frame))
        for claim in [each for each in found if each] or _set_phrases(sentence, clause):
            doubtful = conditional or (asked and claim.voice is Voice.STATE)
            if claim.voice is Voice.OWN or not (doubtful or (habit and claim.voice is Voice.STATE)):
                yield replace(
                    claim,
                    recap=recap,
                    fresh=clause.says("fresh"),
                    excuse=sentence.says("unable"),
                    personal=clause.says("personal"),
                    both=clause.says("both"),
                )
        conditional = conditional or clause.says("condition")
        last = last if found else None


def _verbs(clause: Clause, coined: Mapping[str, Sense]) -> list[Term]:
    known = [term for term in clause.terms if term.sense.verbs or term.sense.nouns]
    return known + [Term(at, at + 1, coined[word]) for at, word in enumerate(clause.words) if word in coined]


def _frame(clause: Clause, term: Term, last: Frame | None) -> Frame | None:
    before, after, sense = clause.before(term.start), clause.after(term.end), term.sense
    if (
        last
        and last.form in sense.forms
        and (
            clause.language.says("joined", before)
            or (not before and last.voice is Voice.OWN and clause.language.inflects)
        )
    ):
        return replace(last, object="after" if last.voice is Voice.OWN else last.object, actions=frozenset())
    for frame in clause.language.frames:
        if (
            (frame.form in sense.forms or (frame.form == "noun" and sense.nouns))
            and (not frame.actions or frame.actions & sense.verbs)
            and frame.verb in ("", " ".join(clause.words[term.start : term.end]))
            and frame.after.match(after)
            and frame.before.search(before)
        ):
            return frame
    return None


def _is_unsaid(clause: Clause, at: int) -> bool:
    """Denied, promised, supposed or put in another's mouth."""
    before = clause.before(at)
    return clause.language.says("denial", before) or clause.language.says("condition", before)


def _claim(sentence: Sentence, clause: Clause, term: Term, frame: Frame) -> Claim | None:
    start, end = _reach(clause, term)
    left, right = topic_of(clause, start, term.start), topic_of(clause, term.end, end)
    near, far = (left, right) if frame.object == "before" else (right, left)
    if frame.object == "around":
        ahead = topic_of(clause, term.end, min(term.end + 3, end))
        near, far = (left, right) if (left.things or left.actions) and not ahead.things else (right, left)
    if "talk" in near.head and len(near.head) == 1:
        return None
    verbs = frozenset(term.sense.nouns if frame.form == "noun" else term.sense.verbs)
    verbs = verbs & frame.actions or verbs
    things = near.things | far.things if near.things <= CONTAINERS else near.things
    things |= term.sense.things if not clause.language.inflects else set()
    request = "request" in near.head and bool(verbs & (CARRIERS | {"send", "handoff"}))
    if near.actions and (request or verbs & CARRIERS):
        actions = near.actions
    else:
        actions = (
            verbs - LIGHT if not verbs & {"do"} and not (request and not verbs & {"handoff"}) else frozenset()
        )
    things -= {"person"}
    if "person" in far.things | near.things and "handoff" in verbs:
        actions, things = frozenset({"handoff"}), frozenset({"person"})
    if "send" in actions and things <= {"account", "card", "money", "payment"} and _SUM.search(sentence.text):
        actions |= MONEY
    if "return" in actions and "money" in near.head | far.head and not verbs & CARRIERS:
        actions = frozenset({"refund"})
    things -= {"talk", "request", "knowledge"}
    voice = frame.voice if actions - {"confirm"} or things or request else Voice.VAGUE
    if actions == {"confirm"} and frame.voice is Voice.OWN and not near.head:
        return None  # "I have confirmed that…" reports a look-up.
    return Claim(
        sentence.text,
        voice,
        Topic(actions, frozenset(things), near.head, near.words),
        targets=_targets(clause, start, end),
        only_asked=request or "submit" in verbs,
        fragment=frame.fragment,
    )


def _reach(clause: Clause, term: Term) -> tuple[int, int]:
    """The words that belong to this verb, and not to one that is joined to it."""
    joints = [
        other.start - 1
        for other in clause.terms
        if other.sense.verbs
        and other.start
        and ("done" in other.sense.forms or not clause.language.inflects)
        and clause.language.says("joined", clause.words[other.start - 1] + " ")
    ]
    start = max((at for at in joints if at < term.start), default=0)
    return start, min((at for at in joints if at >= term.end), default=len(clause.words))


def _targets(clause: Clause, start: int, end: int) -> tuple[str, ...]:
    """Without what is being replaced, as in "from A to B"."""
    within = [mention for mention in clause.mentions if start <= mention.at < end]
    return tuple(
        mention.text
        for mention in within
        if len(within) == 1
        or not clause.language.says("former", " ".join(clause.words[max(mention.at - 2, 0) : mention.at]))
    )


def _set_phrases(sentence: Sentence, clause: Clause) -> Iterator[Claim]:
    for phrase in reversed(clause.language.phrases):
        found = phrase.pattern.search(clause.text)
        if found and not _is_unsaid(clause, clause.text.count(" ", 0, found.start())):
            about = topic_of(clause, 0, len(clause.words))
            topic = Topic(phrase.actions, about.things - {"talk"} if phrase.actions else frozenset())
            yield Claim(sentence.text, phrase.voice, topic, _targets(clause, 0, len(clause.words)))
            return
