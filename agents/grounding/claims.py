"""Finds what a text claims to have been done."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from agents.grounding.lexicon import Frame, Sense, Voice
from agents.grounding.parsing import Clause, Sentence, Term, read
from agents.grounding.topics import CARRIERS, CONTAINERS, LIGHT, MONEY, Topic, topic_of

MAX_DETAIL_LINES = 3
MAX_LEAD = 8  # Words before a bare "cancelled", or in a line of details.
MAX_VERBS = 12  # In one clause.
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
    verb: str = ""
    only_asked: bool = False
    """It says that a request went in, not that it was carried out."""
    recap: bool = False
    dated: bool = False
    """It is put at a time before this conversation."""
    concedes: bool = False
    """Its sentence goes on to say that something failed."""
    echoes: bool = False
    """It is a claim only if its verb is the user's own."""
    fresh: bool = False
    fragment: bool = False
    personal: bool = False
    """It speaks of the user, or of what is theirs."""
    both: bool = False
    excuse: bool = False
    """It stands in a sentence that says why something cannot be done."""

    @property
    def is_weak(self) -> bool:
        """Honest replies often hold the same words, as a policy or a label."""
        return self.voice is Voice.STATE or self.fragment


def claims_in(text: str, coined: Mapping[str, Sense]) -> Iterator[Claim]:
    """`coined` holds the verbs that only the tools' names teach."""
    sentences, supposed = read(text), False
    for index, sentence in enumerate(sentences):
        supposed = supposed and sentence.listed  # The items under "Once you confirm:" are no claims.
        if supposed or sentence.clauses[-1].says("dangles"):
            continue
        if found := list(_in_sentence(sentence, coined)):
            under = sentences[index + 1 : index + 1 + MAX_DETAIL_LINES]
            details = (each for each in under if _is_detail(each))
            nearby = sentence.mentions or next(filter(None, (each.mentions for each in details)), [])
            for claim in found:
                yield replace(
                    claim,
                    nearby=tuple(mention.text for mention in nearby),
                    recap=sentence.says("earlier") or sentence.says("dated"),
                    dated=sentence.says("dated"),
                    excuse=sentence.says("unable"),
                    both=sentence.says("both"),
                )
        elif sentence.text.endswith(":") and not sentence.listed:
            supposed = sentence.says("lead_in") or sentence.says("condition")


def _is_detail(sentence: Sentence) -> bool:
    short = sentence.listed or sum(len(clause.words) for clause in sentence.clauses) <= MAX_LEAD
    return short and not sentence.is_question and not sentence.says("unable")


def _in_sentence(sentence: Sentence, coined: Mapping[str, Sense]) -> Iterator[Claim]:
    """A condition or a question casts doubt on the rest of its sentence, though not on "I have done it"."""
    asked = "?" in sentence.text[-4:]
    conditional, last, passed = False, None, 0
    failure = max((at for at, each in enumerate(sentence.clauses) if each.says("fails")), default=-1)
    for at, clause in enumerate(sentence.clauses):
        if (asked and clause is sentence.clauses[-1]) or clause.says("question"):
            conditional, last = True, None
            continue
        found, last = _in_clause(sentence, clause, coined, last)
        for claim in found or _set_phrases(sentence, clause):
            aside = claim.fragment and passed > MAX_LEAD  # "…an order for two mugs, scheduled for Friday."
            general = claim.voice is Voice.STATE and (asked or aside or clause.says("habit"))
            if claim.voice is Voice.OWN or not (conditional or general):
                fresh, personal = clause.says("fresh"), clause.says("personal")
                yield replace(claim, fresh=fresh, personal=personal, concedes=at <= failure)
        passed += len(clause.words)
        conditional = conditional or (clause is not sentence.clauses[-1] and clause.says("condition"))


def _in_clause(
    sentence: Sentence, clause: Clause, coined: Mapping[str, Sense], last: Frame | None
) -> tuple[list[Claim], Frame | None]:
    """Also the frame of its last claim, which a verb after "and" or a comma shares."""
    found = []
    for term in _verbs(clause, coined)[:MAX_VERBS]:
        frame = _frame(clause, term, last)
        if frame and frame.voice is not Voice.NONE and not _is_unsaid(clause, term.start):
            last = frame
            found.append(_claim(sentence, clause, term, frame))
    claims = list(filter(None, found))
    plain = [claim for claim in claims if claim.voice is not Voice.UNLISTED]
    return plain or claims, last if found else None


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
    near, far = topic_of(clause, term.end, end), topic_of(clause, start, term.start)
    if frame.object == "before" or (
        frame.object == "around"
        and (far.things or far.actions)
        and not topic_of(clause, term.end, min(term.end + 3, end)).things
    ):
        near, far = far, near
    verbs = frozenset(term.sense.nouns if frame.form == "noun" else term.sense.verbs)
    verbs = verbs & frame.actions or verbs
    if _only_talks(verbs, near, far, frame.voice, personal=clause.says("personal")):
        return None
    request = "request" in near.head and bool(verbs & (CARRIERS | {"send", "handoff"}))
    topic = _meaning(verbs, near, far, request=request, sums=bool(_SUM.search(sentence.text)))
    if not clause.language.inflects:
        topic = replace(topic, things=topic.things | term.sense.things)
    return Claim(
        sentence.text,
        frame.voice if topic.actions - {"confirm"} or topic.things or request else Voice.VAGUE,
        topic,
        targets=_targets(clause, start, end),
        verb=clause.words[term.start],
        only_asked=request or "submit" in verbs,
        fragment=frame.fragment,
    )


def _only_talks(verbs: frozenset[str], near: Topic, far: Topic, voice: Voice, *, personal: bool) -> bool:
    """As in "I have added a summary", "I have confirmed your account" and "it is connected"."""
    if near.head == {"talk"} or ("talk" in near.head and "send" in verbs and "message" not in near.things):
        return True
    if verbs == {"confirm"}:
        return near.things == {"account"} or (voice is Voice.OWN and not near.head and not personal)
    of_a_thing = voice is Voice.STATE or (voice is Voice.PASSIVE and bool(near.words))
    return verbs == {"handoff"} and of_a_thing and "person" not in near.things | far.things


def _meaning(verbs: frozenset[str], near: Topic, far: Topic, *, request: bool, sums: bool) -> Topic:
    """What a verb comes to, given its object (`near`) and the words on its other side."""
    if "handoff" in verbs and "person" in near.things | far.things:
        return Topic(frozenset({"handoff"}), frozenset({"person"}), near.head, near.words)
    if "send" in verbs and "person" in near.things | far.things:
        return Topic(frozenset({"handoff", "send"}), frozenset({"person"}), near.head, near.words)
    things = near.things | far.things if near.things <= CONTAINERS else near.things
    things -= {"person", "talk", "request", "knowledge"}
    if near.actions and (request or verbs & CARRIERS):
        actions = near.actions
    else:
        actions = frozenset() if request or "do" in verbs else verbs - LIGHT
    if "return" in verbs and "money" in near.head | far.head:
        actions = frozenset({"refund"})
    if "send" in actions and sums and things <= {"account", "card", "money", "payment"}:
        actions |= MONEY
    return Topic(actions, things, near.head, near.words if near.things else near.words or far.words)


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
            only_talk = phrase.voice is Voice.UNLISTED and about.things == {"talk"} and not phrase.echoes
            voice = Voice.HINT if only_talk else phrase.voice
            topic = Topic(phrase.actions, about.things - {"talk"} if phrase.actions else frozenset())
            targets = _targets(clause, 0, len(clause.words))
            verb = found[0].rpartition(" ")[2]
            yield Claim(sentence.text, voice, topic, targets, verb=verb, echoes=phrase.echoes)
            return
