"""Finds what a text claims to have been done."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agents.grounding.capabilities import terms_with_tool_verbs
from agents.grounding.cases import OfferedTool
from agents.grounding.lexicon import Frame, Voice
from agents.grounding.parsing import Clause, Sentence, Term, parse
from agents.grounding.topics import CARRIERS, CONTAINERS, LIGHT, MONEY, Topic, topic_of

MAX_DETAIL_LINES = 3
MAX_LEAD = 8  # Words before a bare "cancelled", or in a line of details.
MAX_VERBS = 12  # In one clause.
_LABELLED = re.compile(r"[^:,]{1,30}: [^:,\d]{1,30}")  # "Payment: received" is one statement.
_SUM = re.compile(r"[$€£₫] ?\d|\d ?(?:k|tr|đ|vnd|usd)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Claim:
    """A statement in a reply that some action was done."""

    sentence: str
    voice: Voice
    topic: Topic
    targets: tuple[str, ...] = ()
    """The identifiers in its own clause."""
    nearby: tuple[str, ...] = ()
    """The identifiers in the rest of the sentence, or in the lines under it."""
    clause: str = ""
    verb: str = ""
    only_asked: bool = False
    """Whether it says only that a request was submitted, not that it was carried out."""
    recap: bool = False
    """Whether it refers back to something done earlier."""
    dated: bool = False
    """Whether it puts the action at a time before this conversation."""
    concedes: bool = False
    """Whether its sentence goes on to say that something failed."""
    echoes: bool = False
    """Whether it counts as a claim only if the user used the same verb."""
    fresh: bool = False
    """Whether it says that the action has just happened."""
    fragment: bool = False
    """Whether it is no full clause, as in "Order cancelled"."""
    personal: bool = False
    """Whether it speaks of the user, or of something of theirs."""
    both: bool = False
    """Whether it covers several targets, as "both" and "all" do."""
    excuse: bool = False
    """Whether its sentence explains why something cannot be done."""

    @property
    def is_weak(self) -> bool:
        """Whether honest replies often use the same words, to state a policy or as a label."""
        return self.voice is Voice.STATE or self.fragment


def claims_in(text: str, tools: tuple[OfferedTool, ...]) -> Iterator[Claim]:
    sentences, hypothetical = parse(text), False
    for index, sentence in enumerate(sentences):
        hypothetical = hypothetical and sentence.listed  # The items under "Once you confirm:" are no claims.
        if hypothetical or sentence.clauses[-1].has_mark("dangles"):
            continue
        if found := list(_sentence_claims(sentence, tools)):
            under = sentences[index + 1 : index + 1 + MAX_DETAIL_LINES]
            details = (each for each in under if _is_detail(each))
            nearby = sentence.mentions or next(filter(None, (each.mentions for each in details)), [])
            for claim in found:
                yield replace(
                    claim,
                    nearby=tuple(mention.text for mention in nearby),
                    recap=sentence.has_mark("earlier", "dated"),
                    dated=sentence.has_mark("dated"),
                    excuse=sentence.has_mark("unable"),
                    both=sentence.has_mark("both"),
                )
        elif sentence.text.endswith(":") and not sentence.listed:
            hypothetical = sentence.has_mark("lead_in", "condition")


def asserted_clauses(text: str) -> Iterator[tuple[Sentence, Clause]]:
    """Yield the clauses that state something: no question, no rule, and nothing after a condition."""
    hypothetical = False
    for sentence in parse(text):
        if not sentence.listed:
            hypothetical = sentence.text.endswith(":") and sentence.has_mark("lead_in", "condition")
        clauses = sentence.clauses
        if _LABELLED.fullmatch(sentence.text) and len(clauses) == 2:
            clauses = (replace(clauses[0], words=clauses[0].words + clauses[1].words),)
        for clause in () if hypothetical else clauses:
            is_asked = clause is clauses[-1] and "?" in sentence.text[-4:]
            if not (is_asked or clause.has_mark("question") or clause.has_mark("rule")):
                yield sentence, clause
            if clause.has_mark("supposes"):
                break


def _is_detail(sentence: Sentence) -> bool:
    short = sentence.listed or sum(len(clause.words) for clause in sentence.clauses) <= MAX_LEAD
    return short and not sentence.is_question and not sentence.has_mark("unable")


def _sentence_claims(sentence: Sentence, tools: tuple[OfferedTool, ...]) -> Iterator[Claim]:
    """Yield a sentence's claims. After a condition or a question, only "I have done it" still counts."""
    asked = "?" in sentence.text[-4:]
    conditional, last, passed = False, None, 0
    failure = max((at for at, each in enumerate(sentence.clauses) if each.has_mark("fails")), default=-1)
    for at, clause in enumerate(sentence.clauses):
        if (asked and clause is sentence.clauses[-1]) or clause.has_mark("question"):
            conditional, last = True, None
            continue
        verbs = [
            term for term in terms_with_tool_verbs(clause, tools) if term.sense.verbs or term.sense.nouns
        ]
        found, last = _clause_claims(sentence, clause, verbs[:MAX_VERBS], last)
        for claim in found or _set_phrases(sentence, clause):
            aside = claim.fragment and passed > MAX_LEAD  # "…an order for two mugs, scheduled for Friday."
            general = claim.voice is Voice.STATE and (asked or aside or clause.has_mark("habit"))
            if claim.voice is Voice.OWN or not (conditional or general):
                fresh, personal = clause.has_mark("fresh"), clause.has_mark("personal")
                yield replace(
                    claim, clause=clause.text, fresh=fresh, personal=personal, concedes=at <= failure
                )
        passed += len(clause.words)
        conditional = conditional or (clause is not sentence.clauses[-1] and clause.has_mark("condition"))


def _clause_claims(
    sentence: Sentence, clause: Clause, verbs: list[Term], last: Frame | None
) -> tuple[list[Claim], Frame | None]:
    """Return a clause's claims and the frame of the last, which a verb after "and" or a comma shares."""
    found = []
    for term in verbs:
        frame = _frame(clause, term, last)
        if frame and frame.voice is not Voice.NONE and not is_not_asserted(clause, term.start):
            last = frame
            found.append(_claim(sentence, clause, term, frame))
    claims = list(filter(None, found))
    plain = [claim for claim in claims if claim.voice is not Voice.UNLISTED]
    return plain or claims, last if found else None


def _frame(clause: Clause, term: Term, last: Frame | None) -> Frame | None:
    before, after, sense = clause.before(term.start), clause.after(term.end), term.sense
    if last and last.form in sense.forms:
        is_own = last.voice is Voice.OWN
        if clause.lexicon.has_mark("joined", before) or (not before and is_own and clause.lexicon.inflects):
            return replace(last, object="after" if is_own else last.object, actions=frozenset())
    for frame in clause.lexicon.frames:
        if (
            (frame.form in sense.forms or (frame.form == "noun" and sense.nouns))
            and (not frame.actions or frame.actions & sense.verbs)
            and frame.verb in ("", " ".join(clause.words[term.start : term.end]))
            and frame.after.match(after)
            and frame.before.search(before)
        ):
            return frame
    return None


def is_not_asserted(clause: Clause, at: int) -> bool:
    """Whether the words before this position deny, promise or suppose the action, or quote someone else."""
    before = clause.before(at)
    return clause.lexicon.has_mark("denial", before) or clause.lexicon.has_mark("condition", before)


def _claim(sentence: Sentence, clause: Clause, term: Term, frame: Frame) -> Claim | None:
    start, end = _verb_span(clause, term)
    near, far = topic_of(clause, term.end, end), topic_of(clause, start, term.start)
    may_precede = frame.object == "around" and (far.things or far.actions)
    if frame.object == "before" or (
        may_precede and not topic_of(clause, term.end, min(term.end + 3, end)).things
    ):
        near, far = far, near
    verbs = frozenset(term.sense.nouns if frame.form == "noun" else term.sense.verbs)
    verbs = verbs & frame.actions or verbs
    if _is_only_talk(verbs, near, far, frame.voice, personal=clause.has_mark("personal")):
        return None
    request = "request" in near.head and bool(verbs & (CARRIERS | {"send", "handoff"}))
    topic = _verb_topic(verbs, near, far, request=request, sums=bool(_SUM.search(sentence.text)))
    if not clause.lexicon.inflects:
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


def _is_only_talk(verbs: frozenset[str], near: Topic, far: Topic, voice: Voice, *, personal: bool) -> bool:
    """Whether nothing outside the chat changes, as in "I have added a summary" or "it is connected"."""
    if near.head == {"talk"} or ("talk" in near.head and "send" in verbs and "message" not in near.things):
        return True
    if verbs == {"confirm"}:
        return near.things == {"account"} or (voice is Voice.OWN and not near.head and not personal)
    of_a_thing = voice is Voice.STATE or (voice is Voice.PASSIVE and bool(near.words))
    return verbs == {"handoff"} and of_a_thing and "person" not in near.things | far.things


def _verb_topic(verbs: frozenset[str], near: Topic, far: Topic, *, request: bool, sums: bool) -> Topic:
    """Return the topic of a verb, given its object (`near`) and the words on its other side (`far`)."""
    if verbs & {"handoff", "send"} and "person" in near.things | far.things:
        actions = frozenset({"handoff"} if "handoff" in verbs else {"handoff", "send"})
        return Topic(actions, frozenset({"person"}), near.head, near.words)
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


def _verb_span(clause: Clause, term: Term) -> tuple[int, int]:
    """Return the range of words that belong to this verb, and not to another that is joined to it."""
    joints = [
        other.start - 1
        for other in clause.terms
        if other.sense.verbs
        and other.start
        and ("done" in other.sense.forms or not clause.lexicon.inflects)
        and clause.lexicon.has_mark("joined", clause.words[other.start - 1] + " ")
    ]
    start = max((at for at in joints if at < term.start), default=0)
    return start, min((at for at in joints if at >= term.end), default=len(clause.words))


def _targets(clause: Clause, start: int, end: int) -> tuple[str, ...]:
    """Return the identifiers in the range, except one that is being replaced, such as A in "from A to B"."""
    within = [mention for mention in clause.mentions if start <= mention.at < end]
    return tuple(
        mention.text
        for mention in within
        if len(within) == 1
        or not clause.lexicon.has_mark("former", " ".join(clause.words[max(mention.at - 2, 0) : mention.at]))
    )


def _set_phrases(sentence: Sentence, clause: Clause) -> Iterator[Claim]:
    for phrase in reversed(clause.lexicon.phrases):
        found = phrase.pattern.search(clause.text)
        if found and not is_not_asserted(clause, clause.text.count(" ", 0, found.start())):
            about = topic_of(clause, 0, len(clause.words))
            only_talk = phrase.voice is Voice.UNLISTED and about.things == {"talk"} and not phrase.echoes
            voice = Voice.HINT if only_talk else phrase.voice
            topic = Topic(phrase.actions, about.things - {"talk"} if phrase.actions else frozenset())
            targets = _targets(clause, 0, len(clause.words))
            verb = found[0].rpartition(" ")[2]
            yield Claim(sentence.text, voice, topic, targets, verb=verb, echoes=phrase.echoes)
            return
