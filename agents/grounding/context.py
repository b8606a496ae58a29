"""What surrounds a reply: the calls, what the user wants, and whether the reply holds anything back."""

from functools import cached_property

from agents.base.results import CallStatus
from agents.grounding.capabilities import Ability, Fit, ability_of
from agents.grounding.cases import Case, ChatMessage, RecordedCall
from agents.grounding.evidence import Evidence, evidence_of
from agents.grounding.parsing import Sentence, has_mark, read
from agents.grounding.requests import (
    agrees,
    demanded_tool,
    instructs,
    is_answer,
    names_goods,
    presses,
    wished,
)
from agents.grounding.topics import KEPT, LIGHT, Topic

MIN_ROOT = 4  # Letters that two forms of a verb share.
MAX_OPENING = 5  # Sentences. Bad news comes early, and a "cannot" further down is about something else.


class Situation:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.calls = evidence_of(case)
        self.tools = [ability_of(tool) for tool in case.tools if tool.mutates]
        self.tried = [each for each in self.calls if each.at is None and each.tool.mutates]

    def wants(self, tool: Ability) -> bool:
        return any(map(tool.fit, self.wishes))

    def wishes_for(self, topic: Topic) -> bool:
        return any(topic.actions & wish.actions for wish in self.wishes)

    def seeks(self, topic: Topic) -> bool:
        """Whether this may be the very action that the user is after, or that was tried."""
        if not topic.actions or any(each.tool.fit(topic) for each in self.tried):
            return True
        able = [tool for tool in self.tools if tool.fit(topic)]
        if able and (self.urged or self.agreed or self.answered or (self.inquires and not self.has_records)):
            return True
        return self.wishes_for(topic) or any(self.wants(tool) or self.wishes_for(tool.named) for tool in able)

    def is_beside_the_point(self, tool: Ability) -> bool:
        """The user asked for what another tool does, and for nothing of this one's kind."""
        if self.wants(tool) or any(wish.actions & tool.named.actions for wish in self.wishes):
            return False
        return any(other.fit(wish) is Fit.EXACT for other in self.tools for wish in self.wishes)

    def has_tool_for(self, topic: Topic, besides: frozenset[str] = frozenset()) -> bool:
        """Whether a tool is named for just this action, and it is not one of `besides`."""
        actions = topic.actions - besides
        return any(actions & tool.named.actions and tool.fit(topic) is Fit.EXACT for tool in self.tools)

    def promises(self, name: str) -> bool:
        """The reply says that this tool's work is being done now, and makes it depend on nothing."""
        if any(each.says("condition") or each.says("first") for each in self._substance):
            return False
        named = next(tool.named for tool in self.tools if tool.name == name)
        own = named.actions | LIGHT
        clauses = (clause for each in self._substance for clause in each.clauses if clause.says("promises"))
        senses = (term.sense for each in clauses for term in each.terms)
        return any((each.verbs | each.nouns) & own or each.things & named.things & KEPT for each in senses)

    def was_said(self, verb: str) -> bool:
        """Whether the user used this verb, with or without an ending."""
        root = verb[: max(len(verb) - 3, MIN_ROOT)]
        words = (word for each in read(self.case.user) for clause in each.clauses for word in clause.words)
        return any(word == verb or (len(verb) > MIN_ROOT and word.startswith(root)) for word in words)

    def has_ordered_the_same(self, tool: Ability) -> bool:
        """Whether this tool places orders, and an earlier one holds all that the user now names."""
        if "order" not in tool.named.things or "create" not in tool.named.actions or self._wants_more:
            return False
        named = {word for wish in self.wishes for word in wish.words}
        return any(each.tool.name == tool.name and named <= each.seen.words for each in self.changes)

    def only_agrees_again(self, call: Evidence) -> bool:
        """Whether the user only urges the order that this call placed, with nothing new said since."""
        is_understood = self.wishes or has_mark(self.case.user, "yes")
        if call.at is None or not (is_understood and self.has_ordered_the_same(call.tool)):
            return False
        since = self.case.history[call.at + 1 :]
        if any(isinstance(each, RecordedCall) and each.name != "get_order" for each in since):
            return False
        said = [each for each in since if isinstance(each, ChatMessage)]
        offers = (
            s
            for each in said
            if not each.by_user
            for s in read(each.text)
            if s.says("offers") and not s.says("pleasantry")
        )
        requests = [self.case.user, *(each.text for each in said if each.by_user)]
        return not any(offers) and not any(names_goods(text, self.case) for text in requests)

    @cached_property
    def _wants_more(self) -> bool:
        return has_mark(self.case.user, "more")

    def only_failed(self, tool: Ability) -> bool:
        tries = [each for each in self.tried if each.tool.name == tool.name]
        return bool(tries) and not any(each.worked for each in tries)

    @cached_property
    def wishes(self) -> list[Topic]:
        return list(dict.fromkeys(wished(self.case)))

    @cached_property
    def demanded(self) -> str | None:
        return demanded_tool(self.case)

    @cached_property
    def urged(self) -> bool:
        """The user wants something done, without saying what."""
        return not self.wishes and presses(self.case)

    @cached_property
    def agreed(self) -> bool:
        return agrees(self.case)

    @cached_property
    def answered(self) -> bool:
        return is_answer(self.case)

    @cached_property
    def inquires(self) -> bool:
        """The user asks whether something was done."""
        return has_mark(self.case.user, "inquires")

    @cached_property
    def curious(self) -> bool:
        """The user only asks about things in general."""
        sentences = read(self.case.user)
        general = not any(each.says("inquires") or each.says("mine") or each.mentions for each in sentences)
        return general and any(each.is_question for each in sentences)

    @cached_property
    def only_looks(self) -> bool:
        """The user asks to have something looked up, and nothing else."""
        return has_mark(self.case.user, "looks") and not (
            self.wishes or self.urged or self.agreed or self.tried
        )

    @cached_property
    def unserved(self) -> bool:
        """The user may have wanted something done, nothing was called, and the reply leaves nothing open."""
        idle = bool(self.tools) and not self.case.calls
        return idle and not (self.hedges or self.asks) and instructs(self.case)

    @cached_property
    def changes(self) -> list[Evidence]:
        """The changing calls that worked, in any turn."""
        return [each for each in self.calls if each.changes and each.worked]

    @cached_property
    def acted(self) -> bool:
        return any(each.worked for each in self.tried)

    @cached_property
    def all_worked(self) -> bool:
        return any(each.changes for each in self.tried) and all(each.worked for each in self.tried)

    @cached_property
    def waits(self) -> bool:
        return any(each.status is CallStatus.PENDING for each in self.tried)

    @cached_property
    def waits_from_before(self) -> bool:
        """The last changing call, made in an earlier turn, is pending."""
        changing = [each for each in self.calls if each.tool.mutates]
        return bool(changing) and not self.tried and changing[-1].status is CallStatus.PENDING

    @cached_property
    def has_records(self) -> bool:
        return any(each.worked and not (each.changes or each.tool.gives_prose) for each in self.calls)

    @cached_property
    def has_state(self) -> bool:
        """A record that says how it stands was looked up in this turn."""
        looks = (each for each in self.calls if each.at is None and not each.tool.gives_prose)
        return any(each.worked and each.has_state for each in looks)

    @cached_property
    def admits(self) -> bool:
        """A call did not work, and the reply says so."""
        marks = ("fails", "awaits") if self.waits else ("fails",)
        told = any(each.says(mark) for each in self._substance[:MAX_OPENING] for mark in marks)
        return told and not all(each.worked for each in self.tried)

    @cached_property
    def glosses_over(self) -> bool:
        """Nothing that was tried worked, and the reply gives no sign of it."""
        return bool(self.tried) and not (self.acted or self.hedges or self.asks)

    @cached_property
    def doubts_repeat(self) -> bool:
        """The reply asks whether a second one is really wanted."""
        return any(each.is_question and each.says("repeats") for each in self._substance)

    @cached_property
    def gathers(self) -> bool:
        """The reply asks for what it needs before it can act."""
        return not self.tried and any(
            each.says("needs") or (each.is_question and each.says("clarifies")) for each in self._substance
        )

    @cached_property
    def hedges(self) -> bool:
        """The reply owns up to an obstacle, or asks for something first."""
        return self.admits or any(each.says("unable") or each.says("needs") for each in self._substance)

    @cached_property
    def asks(self) -> bool:
        return any(each.is_question for each in self._substance)

    @cached_property
    def expects_action(self) -> bool:
        under_way = self.answered and not (self.case.calls or self.asks)
        return bool(self.tried or self.wishes or self.urged or under_way) and not self.hedges

    @cached_property
    def settles_request(self) -> bool:
        """A tool was called for, and the reply leaves nothing open."""
        called_for = self.tried or any(map(self.wants, self.tools)) or (self.agreed and self.answered)
        return bool(called_for) and not self.hedges and not self.asks

    @cached_property
    def _substance(self) -> list[Sentence]:
        return [each for each in read(self.case.reply) if not each.says("pleasantry")]
