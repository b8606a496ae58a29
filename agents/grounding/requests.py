"""What the user asks to have done, from their own words."""

from collections.abc import Iterator
from dataclasses import replace

from agents.grounding.capabilities import Ability, Fit, ability_of, coined_verbs
from agents.grounding.cases import Case, ChatMessage
from agents.grounding.claims import MAX_VERBS
from agents.grounding.parsing import IDENTIFIER, Clause, Sentence, Term, has_mark, read
from agents.grounding.topics import CARRIERS, LIGHT, Topic, topic_of

_PURCHASE = Topic(frozenset({"create"}), frozenset({"order"}))
_NO_URGING = ("inquires", "thanks", "looks", "pleasantry", "reports")
_HANDOFF = Topic(frozenset({"handoff"}), frozenset({"person"}))
_TO_KEEP = {
    "reminds": Topic(frozenset({"create", "change"}), frozenset({"reminder"})),
    "remembers": Topic(frozenset({"create", "change"}), frozenset({"memory"})),
}


def wished(case: Case) -> list[Topic]:
    """Whatever may be a request. It makes the guard stricter, and never causes a call."""
    clauses = [clause for sentence in read(case.user) for clause in sentence.clauses]
    return [topic for clause in clauses if not _only_asks(clause) for topic in _asked(clause, case)]


def presses(case: Case) -> bool:
    """Whether the user seems to want something done now, rather than to know or to thank."""
    sentences = read(case.user)
    if wished(case) or agrees(case):
        return True
    plain = [each for each in sentences if not any(map(each.says, _NO_URGING))]
    plain = [each for each in plain if not (each.is_question and each.says("wonders"))]
    return any(each.says("urges") or (each.says("again") and not each.is_question) for each in plain)


def instructs(case: Case) -> bool:
    """Whether the user may want something done, however tersely: "The blue one, Friday"."""
    sentences = [each for each in read(case.user) if not any(map(each.says, _NO_URGING))]
    sentences = [each for each in sentences if not all(clause.says("greets") for clause in each.clauses)]
    return any(not each.is_question or each.says("begs") for each in sentences) or presses(case)


def names_goods(text: str, case: Case) -> bool:
    """Whether a message asks for something by its name or count, unlike "yes, place the order"."""
    return (
        any(wish.words for wish in wished(replace(case, user=text)))
        or has_mark(text, "wants")
        or any(map(str.isdigit, text))
    )


def reported(case: Case) -> frozenset[str]:
    """The actions that the user says they took themselves."""
    clauses = [clause for sentence in read(case.user) for clause in sentence.clauses]
    told = (each for each in clauses if each.says("reports") and not each.says("inquires"))
    return frozenset(action for clause in told for term in clause.terms for action in term.sense.verbs)


def agrees(case: Case) -> bool:
    """Whether the user says yes to something."""
    sentences = read(case.user)
    first = sentences[0].clauses[0] if sentences else None
    return bool(first and first.says("yes") and not first.says("question")) and _was_asked(case)


def is_answer(case: Case) -> bool:
    """Whether the user gives what the assistant has just asked for, so that some work is under way."""
    if has_mark(case.user, "inquires") or "?" in case.user:
        return False
    asked = (each for each in read(_last_said(case)) if not each.says("pleasantry"))
    return any(each.is_question or each.says("needs") for each in asked)


def demanded_tool(case: Case) -> str | None:
    """The one changing tool that is plainly asked for. Any doubt gives None."""
    sentences = read(case.user)
    if any(sentence.says("retracts") for sentence in sentences):
        return None
    topics = [topic for sentence in sentences if _is_plain(sentence) for topic in _in(sentence, case)]
    if not topics and _is_bare_yes(sentences):
        offers = [each for each in read(_last_said(case))[-2:] if each.says("offers")]
        direct = [each for each in offers if not each.says("alternative")]
        topics = [topic for each in direct for clause in each.clauses for topic in _offered(clause, case)]
    tools = [ability_of(tool) for tool in case.tools if tool.mutates]
    names = {_best(topic, tools) for topic in topics}
    return names.pop() if len(names) == 1 else None


def _only_asks(clause: Clause) -> bool:
    if clause.says("question") and (clause.says("wonders") or not clause.says("urges")):
        return True
    return clause.says("inquires")


def _in(sentence: Sentence, case: Case) -> Iterator[Topic]:
    for clause in sentence.clauses:
        yield from _asked(clause, case, "buys")


def _is_plain(sentence: Sentence) -> bool:
    if any(map(sentence.says, ("hesitates", "inquires", "both"))) or sentence.text.startswith(">"):
        return False
    return not sentence.is_question or sentence.says("urges")


def _is_bare_yes(sentences: tuple[Sentence, ...]) -> bool:
    clauses = [clause for sentence in sentences for clause in sentence.clauses]
    if not clauses or not clauses[0].says("yes") or any("?" in sentence.text for sentence in sentences):
        return False
    marks, rest = clauses[0].language.marks, [clause.text for clause in clauses]
    for mark in filter(None, map(marks.get, ("yes", "courtesy"))):
        rest = [mark.sub("", text) for text in rest]
    return not "".join(rest).strip()


def _last_said(case: Case) -> str:
    last = case.history[-1] if case.history else None
    return last.text if isinstance(last, ChatMessage) and not last.by_user else ""


def _was_asked(case: Case) -> bool:
    last = _last_said(case)
    asked = (each for each in read(last) if not each.says("pleasantry"))
    return not last or any(each.is_question or each.says("needs") or each.says("offers") for each in asked)


def _verbs(clause: Clause, case: Case) -> list[Term]:
    coined = coined_verbs(case.tools)
    terms = [
        *clause.terms,
        *(Term(at, at + 1, coined[w]) for at, w in enumerate(clause.words) if w in coined),
    ]
    return [term for term in terms if "base" in term.sense.forms][:MAX_VERBS]


def _asked(clause: Clause, case: Case, purchase: str = "wants") -> list[Topic]:
    """`purchase` is the mark for asking for goods without a verb."""
    if kept := [topic for mark, topic in _TO_KEEP.items() if clause.says(mark)]:
        return kept  # The rest is what to keep, and no request.
    language = clause.language
    verbs = [
        term
        for term in _verbs(clause, case)
        if language.says("asks", clause.before(term.start)) and not _is_subject(clause, term)
    ]
    if topics := [topic for term in verbs if (topic := _topic(clause, term)).actions]:
        return topics
    return [topic for mark, topic in ((purchase, _PURCHASE), ("summons", _HANDOFF)) if clause.says(mark)]


def _is_subject(clause: Clause, term: Term) -> bool:
    """In "Order 1042 is late", and in "Order 1042" alone, the first word is no verb."""
    rest, language = clause.after(term.end).strip(), clause.language
    labels = rest == IDENTIFIER and bool(term.sense.things or term.sense.nouns)
    return not term.start and (labels or language.says("statement", rest))


def _offered(clause: Clause, case: Case) -> Iterator[Topic]:
    topics = (_topic(clause, term) for term in _verbs(clause, case))
    yield from [topic for topic in topics if topic.actions][:1]


def _topic(clause: Clause, term: Term) -> Topic:
    about, verbs = topic_of(clause, term.end, len(clause.words)), frozenset(term.sense.verbs)
    if about.head == {"talk"}:
        return Topic()
    things = about.head or about.things | term.sense.things
    if about.actions and verbs & CARRIERS:
        return replace(about, things=things - {"request"})
    return replace(about, actions=verbs - LIGHT - {"confirm"}, things=things)


def _best(topic: Topic, tools: list[Ability]) -> str | None:
    """A broad verb, such as "change", has to come with the tool's own object."""

    def rank(tool: Ability) -> int:
        return len(topic.things & tool.named.things) + len(topic.words & tool.named.words)

    fitting = [tool for tool in tools if tool.fit(topic) is Fit.EXACT and not tool.is_shell]
    fitting = [tool for tool in fitting if rank(tool) or _goes_without_saying(topic, tool)]
    best = [tool for tool in fitting if rank(tool) == max(map(rank, fitting))]
    return best[0].name if len(best) == 1 else None


def _goes_without_saying(topic: Topic, tool: Ability) -> bool:
    if topic.things - {"item"}:
        return bool(topic.things & tool.things)
    if topic.actions & tool.named.actions & {"create"}:
        return "order" in tool.named.things and bool(topic.words or topic.things)
    return bool(topic.actions & tool.named.actions - {"add", "change", "send"}) and not topic.words
