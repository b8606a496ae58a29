"""The kinds of action, which every language shares, and how they stand to one another."""

from dataclasses import dataclass

from agents.grounding.parsing import Clause

LIGHT = frozenset({"do", "submit"})
"""These say nothing of what was done."""
CARRIERS = LIGHT | {"create", "confirm", "add"}
"""These take their meaning from a noun: to issue a refund is to refund."""
BROAD = frozenset({"create", "add", "change", "send", "confirm"})
"""These are done to so many things that the thing has to match too."""
CONTAINERS = frozenset({"order", "booking", "account"})
"""Things that hold other things, and so say little of what was changed."""
KEPT = frozenset({"reminder", "memory"})
"""Things that are for later, so that a promise of them needs its call now."""
MONEY = frozenset({"refund", "pay"})
MOVES_MONEY = frozenset({"cancel", "return", "exchange", "change", "create", "add", "enable"})
CONSEQUENCES = frozenset({"enable", "disable", "change", "close"})

# A claim of the first may describe a tool that does one of the others, to the same thing.
KIN = {
    "create": {"add", "confirm", "send", "enable"},
    "add": {"create", "change", "enable", "pay", "send"},
    "change": {"add", "exchange", "enable", "disable", "close", "reset"},
    "cancel": {"remove", "disable", "close"},
    "remove": {"cancel", "change", "disable"},
    "exchange": {"change"},
    "return": {"refund"},
    "send": {"create", "handoff", "ship"},
    "handoff": {"send", "create"},
    "enable": {"change", "add", "create"},
    "disable": {"change", "cancel"},
    "close": {"change", "cancel", "disable"},
    "ship": {"send"},
    "confirm": {"create", "change", "add", "pay", "exchange", "return", "enable"},
}


@dataclass(frozen=True)
class Topic:
    actions: frozenset[str] = frozenset()
    things: frozenset[str] = frozenset()
    head: frozenset[str] = frozenset()
    """The things before the first preposition."""
    words: frozenset[str] = frozenset()
    """Stems of the words that no language lists, by which a new tool's objects are matched."""


def kin_of(actions: frozenset[str]) -> set[str]:
    return {other for action in actions for other in KIN.get(action, ())}


def reaches_out(topic: Topic) -> bool:
    """Money moved, or something sent, which the user will wait for."""
    if topic.head & {"money", "voucher", "invoice", "message"} and topic.actions != {"change"}:
        return True
    if "handoff" in topic.actions:
        return "person" in topic.things
    return bool(topic.actions & {"send", "ship", *MONEY})


def topic_of(clause: Clause, start: int, end: int) -> Topic:
    """What a run of words is about. Its actions are those named as nouns, ahead of any preposition."""
    language, words = clause.language, clause.words
    terms = [term for term in clause.terms if start <= term.start < end]
    first = terms[0].end if terms else end
    stop = next((at for at in range(first, end) if language.says("preposition", words[at])), end)
    head = [term.sense for term in terms if term.start < stop]
    if any("request" in sense.things for sense in head):
        head = [term.sense for term in terms[: len(head) + 1]]  # A request to cancel.
        named = (sense.nouns or sense.verbs for sense in head if sense.nouns or sense.things <= {"money"})
    else:
        named = (sense.nouns if language.inflects else sense.verbs - CARRIERS for sense in head[:3])
    known = {at for term in terms for at in range(term.start, term.end)}
    unknown = (words[at] for at in range(start, end) if at not in known and words[at] not in language.common)
    return Topic(
        actions=frozenset().union(*named) - LIGHT,
        things=frozenset().union(*(term.sense.things for term in terms)),
        head=frozenset().union(*(sense.things for sense in head)),
        words=frozenset(stem(word) for word in unknown if len(word) > 2 and word.isalpha()),
    )


def stem(word: str) -> str:
    return word.removesuffix("s")[:6]
