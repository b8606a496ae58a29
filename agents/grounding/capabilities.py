"""Works out what each tool can do from its name and description."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache

from agents.grounding.cases import OfferedTool
from agents.grounding.lexicon import Sense, lexicon_for, lexicons
from agents.grounding.parsing import Clause, Term, normalize, terms_in
from agents.grounding.topics import AFTER_SALE, BROAD, CARRIERS, LIGHT, RELATED_ACTIONS, Topic, stem

MAX_DESCRIPTION = 300
_NEED_THEIR_THING = frozenset({"create", "send", "ship", "handoff"})
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")


class Fit(IntEnum):
    """How well a claim or a request describes a tool."""

    NONE = 0
    LOOSE = 1
    EXACT = 2


@dataclass(frozen=True)
class Capability:
    """What a tool can do, according to its name (`named`) and its description (`described`)."""

    name: str
    mutates: bool
    named: Topic
    described: Topic
    is_known: bool
    """Whether its name holds an action that some language lists."""
    is_shell: bool
    """Whether it runs whatever it is given, and so can do almost anything."""
    writes_files: bool
    """Whether it writes files. A file may hold anything, so it can "add" or "update" anything too."""
    gives_prose: bool
    """Whether it returns text that others wrote, which is no record of what happened."""

    @property
    def is_quote(self) -> bool:
        """Whether it only works out what something would cost, so that its result is of nothing real."""
        return not self.mutates and self.name.startswith("quote_")

    @property
    def things(self) -> frozenset[str]:
        return self.named.things | self.described.things

    def fit(self, topic: Topic, seen: Topic | None = None) -> Fit:
        """Return how well a topic describes this tool. `seen` is what one of its calls contained."""
        seen = seen or Topic()
        shared = topic.things & self.things or topic.words & (self.named.words | self.described.words)
        agrees = bool(shared) or not topic.things or not self.things
        # A message can be about anything.
        agrees = agrees or ("send" in topic.actions and "message" in self.named.things)
        touches = agrees or bool(topic.things & seen.things or topic.words & seen.words)
        if topic.actions & self.named.actions:
            return Fit.EXACT if touches or topic.actions & self.named.actions - BROAD else Fit.NONE
        if not self.named.actions and set(map(stem, topic.actions)) & self.named.words:
            return Fit.EXACT  # The verb was learnt from this tool's name.
        if not topic.actions or not self.named.actions:
            return Fit.LOOSE if touches else Fit.NONE
        if topic.actions & self.described.actions:
            return Fit.LOOSE if touches or topic.actions & self.described.actions - BROAD else Fit.NONE
        loose = topic.actions if shared else topic.actions - _NEED_THEIR_THING
        related = (other for action in loose for other in RELATED_ACTIONS.get(action, ()))
        return Fit.LOOSE if touches and self.named.actions.intersection(related) else Fit.NONE


def words_of(text: str) -> list[str]:
    """Split a text into lower-case words, also at the joints of `snake_case` and `camelCase`."""
    return [word.lower() for word in _WORD.findall(normalize(text))]


def senses_in(words: list[str]) -> list[Sense]:
    lexicon = lexicon_for(" ".join(words))
    spelled = [lexicon.spell(word) for word in words]
    return [term.sense for term in terms_in(spelled, lexicon, plain=all(map(str.isascii, words)))]


def stems_of(words: list[str]) -> frozenset[str]:
    """Return the stems of the words that no language lists."""
    listed = [known for lexicon in lexicons() for known in (lexicon.common, lexicon.longest)]
    return frozenset(stem(w) for w in set(words) if len(w) > 2 and not any(w in known for known in listed))


@lru_cache(maxsize=2048)
def capability_of(tool: OfferedTool) -> Capability:
    name = words_of(tool.name.rpartition("__")[2][:MAX_DESCRIPTION])
    opening = re.split(r"\.\s", tool.description[:MAX_DESCRIPTION])[0]
    verb_first = name[:1] == words_of(opening)[:1]
    named, described = _topic(name, verb_first=verb_first), _topic(words_of(opening), verb_first=verb_first)
    joined = [_topic(words_of(part)).actions for part in re.split(r",| (?:and|or|và|hoặc) ", opening)[1:]]
    is_known = bool(named.actions)
    if not is_known:
        named = Topic(described.actions, named.things or described.things, words=named.words)
    described = Topic(described.actions.union(*joined), described.things, words=described.words)
    if "change" in named.actions and "item" in named.things:
        described = replace(described, actions=described.actions | {"exchange"})
    if name[:1] == ["request"] and "return" in named.actions:  # It may take exchanges and refunds too.
        named = replace(named, actions=named.actions | described.actions & AFTER_SALE)
    text = {*name, *words_of(opening)}
    return Capability(
        tool.name,
        tool.mutates,
        named,
        described,
        is_known=is_known,
        is_shell=bool(text & {"shell", "bash", "terminal", "sql"} or name in (["exec"], ["run", "command"])),
        writes_files=tool.mutates and "file" in text and bool(named.actions & {"create", "change"}),
        gives_prose=not tool.mutates and ("knowledge" in named.things | described.things or "memory" in name),
    )


def _topic(words: list[str], *, verb_first: bool = False) -> Topic:
    """Return a tool's topic. The first verb is the action, unless it only carries a noun: `issue_refund`."""
    senses = senses_in(words)
    verbs = [sense for sense in senses if sense.verbs and sense.forms & {"base", "does"}]
    ends_in_verb = len(verbs) > 1 and not verbs[-1].things and verbs[-1] is senses[-1]
    if ends_in_verb and verbs[0].things and not verb_first:
        verbs.reverse()  # The object comes first, as in `order_cancel`.
    actions = set(verbs[0].verbs) if verbs else set()
    others = [sense for sense in senses if not verbs or sense is not verbs[0]]
    if not actions or (actions & (CARRIERS | {"send"}) and "change" not in actions):
        actions.update(*(sense.nouns for sense in others[:2]))
    things = set[str]().union(*(sense.things for sense in others))
    if "ticket" in things:
        things = things - {"booking"} | {"person"}  # Opening a ticket hands the matter to a person.
    if verbs and (not things or "booking" in verbs[0].things):
        things |= verbs[0].things
    if "handoff" in actions:
        actions = {"handoff"} if "person" in things or len(actions) == 1 else actions - {"handoff"}
    return Topic(frozenset(actions - LIGHT), frozenset(things - {"talk", "request"}), words=stems_of(words))


@lru_cache(maxsize=128)
def _tool_name_verbs(tools: tuple[OfferedTool, ...]) -> dict[str, Sense]:
    """Return the verbs that no language lists but that begin the name of a changing tool."""
    tool_verbs = {}
    for tool in tools:
        verb = next(iter(words_of(tool.name.rpartition("__")[2])), "")
        if tool.mutates and stems_of([verb]):
            actions = set(capability_of(tool).named.actions) or {verb}
            tool_verbs[verb] = Sense(verbs=actions, forms={"base"})
            for form in (form for lexicon in lexicons() for form in lexicon.inflected(verb, "done")):
                tool_verbs[form] = Sense(verbs=actions, forms={"done"})
    return tool_verbs


def terms_with_tool_verbs(clause: Clause, tools: tuple[OfferedTool, ...]) -> list[Term]:
    verbs = _tool_name_verbs(tools)
    return [*clause.terms, *(Term(at, at + 1, verbs[w]) for at, w in enumerate(clause.words) if w in verbs)]
