"""The kinds of action that every language shares, and `Topic`, which says what some words are about."""

from dataclasses import dataclass

from agents.grounding.parsing import Clause

LIGHT = frozenset({"do", "submit"})
"""Verbs that do not say what was done."""
CARRIERS = LIGHT | {"create", "confirm", "add"}
"""Verbs that take their meaning from a noun: to issue a refund is to refund."""
BROAD = frozenset({"create", "add", "change", "send", "confirm"})
"""Actions that apply to so many things that the thing has to match too."""
EDITS = frozenset({"add", "change", "exchange", "remove"})
"""What can be done to an order that is still to be confirmed, without placing it."""
CONTAINERS = frozenset({"order", "booking", "account"})
"""Things that hold other things, and so say little of what was changed."""
SAVED_THINGS = frozenset({"reminder", "memory"})
"""Things that are saved for later, so that even a promise of one needs its call now."""
AFTER_SALE = frozenset({"return", "exchange", "refund"})
MONEY = frozenset({"refund", "pay"})
MOVES_MONEY = frozenset({"cancel", "return", "exchange", "change", "create", "add", "enable"})
CONSEQUENCES = frozenset({"enable", "disable", "change", "close"})

# A claim of the key's action may describe a tool that does one of these others to the same thing.
RELATED_ACTIONS = {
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
    """What a claim, a request or a tool is about: its actions, and the things that they are done to."""

    actions: frozenset[str] = frozenset()
    things: frozenset[str] = frozenset()
    head: frozenset[str] = frozenset()
    """The things before the first preposition."""
    words: frozenset[str] = frozenset()
    """Stems of the words that no language lists, by which a new tool's objects are matched."""


def sends_or_pays(topic: Topic) -> bool:
    """Whether money was moved or something was sent, which the user will then wait for."""
    if topic.head & {"money", "voucher", "invoice", "message"} and topic.actions != {"change"}:
        return True
    if "handoff" in topic.actions:
        return "person" in topic.things
    return bool(topic.actions & {"send", "ship", *MONEY})


def topic_of(clause: Clause, start: int, end: int) -> Topic:
    """Return what a run of words is about. Its actions are those named as nouns before any preposition."""
    lexicon, words = clause.lexicon, clause.words
    terms = [term for term in clause.terms if start <= term.start < end]
    first = terms[0].end if terms else end
    stop = next((at for at in range(first, end) if lexicon.has_mark("preposition", words[at])), end)
    head = [term.sense for term in terms if term.start < stop]
    if any("request" in sense.things for sense in head):
        head = [term.sense for term in terms[: len(head) + 1]]  # As in "a request to cancel".
        named = (sense.nouns or sense.verbs for sense in head if sense.nouns or sense.things <= {"money"})
    else:
        named = (sense.nouns if lexicon.inflects else sense.verbs - CARRIERS for sense in head[:3])
    known = {at for term in terms for at in range(term.start, term.end)}
    unknown = (words[at] for at in range(start, end) if at not in known and words[at] not in lexicon.common)
    return Topic(
        actions=frozenset().union(*named) - LIGHT,
        things=frozenset().union(*(term.sense.things for term in terms)),
        head=frozenset().union(*(sense.things for sense in head)),
        words=frozenset(stem(word) for word in unknown if len(word) > 2 and word.isalpha()),
    )


def stem(word: str) -> str:
    return word.removesuffix("s")[:6]
