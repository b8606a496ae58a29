"""Finds what the user asks to have done, from their own words."""

from dataclasses import replace

from agents.grounding.capabilities import Capability, Fit, capability_of, terms_with_tool_verbs
from agents.grounding.cases import Case, ChatMessage
from agents.grounding.claims import MAX_VERBS
from agents.grounding.parsing import IDENTIFIER, Clause, Sentence, Term, clauses_in, has_mark, parse
from agents.grounding.topics import AFTER_SALE, CARRIERS, LIGHT, Topic, topic_of

_PURCHASE = Topic(frozenset({"create"}), frozenset({"order"}))
_NO_URGING = ("inquires", "thanks", "looks", "pleasantry", "reports")
_HANDOFF = Topic(frozenset({"handoff"}), frozenset({"person"}))
_REFUND = Topic(frozenset({"refund"}))
_SAVE_REQUESTS = {
    "reminds": Topic(frozenset({"create", "change"}), frozenset({"reminder"})),
    "remembers": Topic(frozenset({"create", "change"}), frozenset({"memory"})),
}


def possible_requests(case: Case) -> list[Topic]:
    """Return the topic of every possible request. These make the guard stricter, and never cause a call."""
    clauses = (clause for clause in clauses_in(case.user) if not _is_only_a_question(clause))
    return [topic for clause in clauses for topic in _clause_requests(clause, case)]


def urges_action(case: Case) -> bool:
    """Whether the user seems to want something done now, rather than to ask a question or say thanks."""
    if possible_requests(case) or agrees(case):
        return True
    plain = [each for each in parse(case.user) if not each.has_mark(*_NO_URGING)]
    plain = [each for each in plain if not (each.is_question and each.has_mark("wonders"))]
    return any(each.has_mark("urges") or (each.has_mark("again") and not each.is_question) for each in plain)


def may_instruct(case: Case) -> bool:
    """Whether the user may want something done, however tersely: "The blue one, Friday"."""
    sentences = [each for each in parse(case.user) if not each.has_mark(*_NO_URGING)]
    sentences = [each for each in sentences if not all(clause.has_mark("greets") for clause in each.clauses)]
    return any(not each.is_question or each.has_mark("begs") for each in sentences) or urges_action(case)


def names_goods(text: str, case: Case) -> bool:
    """Whether a message asks for something by its name or count, unlike "yes, place the order"."""
    is_named = any(request.words for request in possible_requests(replace(case, user=text)))
    return is_named or has_mark(text, "wants") or any(map(str.isdigit, text))


def actions_by_user(case: Case) -> frozenset[str]:
    """Return the actions that the user says they took themselves."""
    reports = (each for each in clauses_in(case.user) if each.has_mark("reports"))
    reports = (each for each in reports if not each.has_mark("inquires"))
    return frozenset(action for clause in reports for term in clause.terms for action in term.sense.verbs)


def agrees(case: Case) -> bool:
    """Whether the user says yes to a question or an offer."""
    clauses = clauses_in(case.user)
    if not clauses or not clauses[0].has_mark("yes") or clauses[0].has_mark("question"):
        return False
    return not _last_reply(case) or _was_asked(case, "needs", "offers")


def is_answer(case: Case) -> bool:
    """Whether the user gives what the assistant has just asked for, so that some work is under way."""
    return not (has_mark(case.user, "inquires") or "?" in case.user) and _was_asked(case, "needs")


def demanded_tool(case: Case) -> str | None:
    """Return the one changing tool that the user plainly asks for, or None if that is at all unclear."""
    if has_mark(case.user, "retracts"):
        return None
    sentences = parse(case.user)
    clauses = (clause for sentence in sentences if _is_plain(sentence) for clause in sentence.clauses)
    topics = [topic for clause in clauses for topic in _clause_requests(clause, case, "buys")]
    if not topics and _is_bare_yes(sentences):
        offers = [each for each in parse(_last_reply(case))[-2:] if each.has_mark("offers")]
        for clause in (
            clause for each in offers if not each.has_mark("alternative") for clause in each.clauses
        ):
            topics += [topic for term in _verbs(clause, case) if (topic := _topic(clause, term)).actions][:1]
    tools = [capability_of(tool) for tool in case.tools if tool.mutates]
    names = {_best_tool(topic, tools) for topic in topics}
    return names.pop() if len(names) == 1 else None


def _is_only_a_question(clause: Clause) -> bool:
    if clause.has_mark("question") and (clause.has_mark("wonders") or not clause.has_mark("urges")):
        return True
    return clause.has_mark("inquires")


def _is_plain(sentence: Sentence) -> bool:
    if sentence.has_mark("hesitates", "inquires", "both") or sentence.text.startswith(">"):
        return False
    return not sentence.is_question or sentence.has_mark("urges")


def _is_bare_yes(sentences: tuple[Sentence, ...]) -> bool:
    clauses = [clause for sentence in sentences for clause in sentence.clauses]
    if not clauses or not clauses[0].has_mark("yes") or any("?" in sentence.text for sentence in sentences):
        return False
    marks, rest = clauses[0].lexicon.marks, [clause.text for clause in clauses]
    for mark in filter(None, map(marks.get, ("yes", "courtesy"))):
        rest = [mark.sub("", text) for text in rest]
    return not "".join(rest).strip()


def _last_reply(case: Case) -> str:
    last = case.history[-1] if case.history else None
    return last.text if isinstance(last, ChatMessage) and not last.by_user else ""


def _was_asked(case: Case, *marks: str) -> bool:
    """Whether the last reply holds a question or one of these marks, other than in a pleasantry."""
    asked = (each for each in parse(_last_reply(case)) if not each.has_mark("pleasantry"))
    return any(each.is_question or each.has_mark(*marks) for each in asked)


def _verbs(clause: Clause, case: Case) -> list[Term]:
    return [term for term in terms_with_tool_verbs(clause, case.tools) if "base" in term.sense.forms][
        :MAX_VERBS
    ]


def _clause_requests(clause: Clause, case: Case, purchase: str = "wants") -> list[Topic]:
    """Return a clause's requests. `purchase` is the mark for asking for goods without a verb."""
    if to_save := [topic for mark, topic in _SAVE_REQUESTS.items() if clause.has_mark(mark)]:
        return to_save  # The rest of the clause is the text to save, and no request.
    asked = (
        term for term in _verbs(clause, case) if clause.lexicon.has_mark("asks", clause.before(term.start))
    )
    verbs = [term for term in asked if not _is_subject(clause, term)]
    if topics := [topic for term in verbs if (topic := _topic(clause, term)).actions]:
        return topics
    verbless = {purchase: _PURCHASE, "summons": _HANDOFF, "wants_refund": _REFUND}
    return [topic for mark, topic in verbless.items() if clause.has_mark(mark)]


def _is_subject(clause: Clause, term: Term) -> bool:
    """Whether the first word is a noun and no verb, as in "Order 1042 is late" and in "Order 1042" alone."""
    rest, lexicon = clause.after(term.end).strip(), clause.lexicon
    labels = rest == IDENTIFIER and bool(term.sense.things or term.sense.nouns)
    return not term.start and (labels or lexicon.has_mark("statement", rest))


def _topic(clause: Clause, term: Term) -> Topic:
    about, verbs = topic_of(clause, term.end, len(clause.words)), frozenset(term.sense.verbs)
    if about.head == {"talk"}:
        return Topic()
    things = about.head or about.things | term.sense.things
    if about.actions and verbs & CARRIERS:
        return replace(about, things=things - {"request"})
    return replace(about, actions=verbs - LIGHT - {"confirm"}, things=things)


def _best_tool(topic: Topic, tools: list[Capability]) -> str | None:
    """Return the one tool that fits best. A broad verb, such as "change", needs the tool's own object too."""

    def rank(tool: Capability) -> int:
        return len(topic.things & tool.named.things) + len(topic.words & tool.named.words)

    fitting = [tool for tool in tools if tool.fit(topic) is Fit.EXACT and not tool.is_shell]
    fitting = [tool for tool in fitting if rank(tool) or _is_implied(topic, tool)]
    best = [tool for tool in fitting if rank(tool) == max(map(rank, fitting))]
    return best[0].name if len(best) == 1 else None


def _is_implied(topic: Topic, tool: Capability) -> bool:
    """Whether the request can only mean this tool, although it does not use the object in the tool's name."""
    if tool.named.actions >= AFTER_SALE:  # A word that may also mean "change" is left to the tool for that.
        return "change" not in topic.actions and topic.things <= {"order", "item", "money", "payment"}
    if topic.things == {"item"} and "change" in topic.actions & tool.named.actions:
        return "item" in tool.things
    if topic.things - {"item"}:
        return bool(topic.things & tool.things)
    if topic.actions & tool.named.actions & {"create"}:
        return "order" in tool.named.things and bool(topic.words or topic.things)
    return bool(topic.actions & tool.named.actions - {"add", "change", "send"}) and not topic.words
