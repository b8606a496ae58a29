"""The facts that a reply is judged by: the calls made, what the user wants, and how the reply is phrased."""

from functools import cached_property

from agents.base.results import CallStatus
from agents.grounding import requests
from agents.grounding.capabilities import Capability, Fit, capability_of
from agents.grounding.cases import Case, ChatMessage, RecordedCall
from agents.grounding.evidence import Evidence, evidence_of
from agents.grounding.orders import KnownOrders
from agents.grounding.parsing import Sentence, clauses_in, has_mark, parse
from agents.grounding.topics import LIGHT, SAVED_THINGS, Topic

MIN_ROOT = 4  # Letters that two forms of a verb share.
MAX_OPENING = 5  # Sentences. Bad news comes early, and a "cannot" further down is about something else.


class ReplyContext:
    """Facts about one case, each worked out when it is first needed.

    `tools` are the changing tools on offer, `calls` all calls so far, `attempts` this turn's changing ones.
    """

    def __init__(self, case: Case) -> None:
        self.case = case
        self.calls = evidence_of(case)
        self.orders = KnownOrders(case)
        self.tools = [capability_of(tool) for tool in case.tools if tool.mutates]
        self.attempts = [each for each in self.calls if each.at is None and each.tool.mutates]

    def requests_tool(self, tool: Capability) -> bool:
        return any(map(tool.fit, self.requests))

    def requests_action(self, topic: Topic) -> bool:
        return any(topic.actions & request.actions for request in self.requests)

    def is_at_issue(self, topic: Topic) -> bool:
        """Whether this may be the action that the user wants, or that was attempted."""
        if not topic.actions or any(each.tool.fit(topic) for each in self.attempts):
            return True
        able = [tool for tool in self.tools if tool.fit(topic)]
        is_unchecked = self.user_inquires and not self.has_records
        if able and (self.user_urges or self.user_agrees or self.user_answers or is_unchecked):
            return True
        return self.requests_action(topic) or any(
            self.requests_tool(tool) or self.requests_action(tool.named) for tool in able
        )

    def is_off_topic(self, tool: Capability) -> bool:
        """Whether the user asked for what another tool does, and for nothing of this one's kind."""
        if self.requests_tool(tool) or self.requests_action(tool.named):
            return False
        return any(other.fit(request) is Fit.EXACT for other in self.tools for request in self.requests)

    def has_tool_for(self, topic: Topic, besides: frozenset[str] = frozenset()) -> bool:
        """Whether a tool is named for just this action, and it is not one of `besides`."""
        actions = topic.actions - besides
        return any(actions & tool.named.actions and tool.fit(topic) is Fit.EXACT for tool in self.tools)

    def promises(self, name: str) -> bool:
        """Whether the reply says, with no condition, that this tool's work is being done now."""
        if any(each.has_mark("condition", "first") for each in self._sentences):
            return False
        named = next(tool.named for tool in self.tools if tool.name == name)
        own, saved = named.actions | LIGHT, named.things & SAVED_THINGS
        clauses = (clause for each in self._sentences for clause in each.clauses)
        senses = (term.sense for each in clauses if each.has_mark("promises") for term in each.terms)
        return any((each.verbs | each.nouns) & own or each.things & saved for each in senses)

    def user_used_verb(self, verb: str) -> bool:
        """Whether the user used this verb, with or without an ending."""
        root = verb[: max(len(verb) - 3, MIN_ROOT)]
        words = (word for clause in clauses_in(self.case.user) for word in clause.words)
        return any(word == verb or (len(verb) > MIN_ROOT and word.startswith(root)) for word in words)

    def has_same_order(self, tool: Capability) -> bool:
        """Whether this tool places orders, and an earlier one holds all that the user now names."""
        places_orders = "order" in tool.named.things and "create" in tool.named.actions
        if not places_orders or has_mark(self.case.user, "more"):
            return False
        named = {word for request in self.requests for word in request.words}
        return any(each.tool.name == tool.name and named <= each.seen.words for each in self.changes)

    def only_reconfirms(self, call: Evidence) -> bool:
        """Whether the user only urges the order that this call placed, with nothing new said since."""
        is_understood = self.requests or has_mark(self.case.user, "yes")
        if call.at is None or not (is_understood and self.has_same_order(call.tool)):
            return False
        since = self.case.history[call.at + 1 :]
        if any(isinstance(each, RecordedCall) and each.name != "get_order" for each in since):
            return False
        said = [each for each in since if isinstance(each, ChatMessage)]
        replies = (sentence for each in said if not each.by_user for sentence in parse(each.text))
        has_offered = any(each.has_mark("offers") and not each.has_mark("pleasantry") for each in replies)
        texts = [self.case.user, *(each.text for each in said if each.by_user)]
        return not has_offered and not any(requests.names_goods(text, self.case) for text in texts)

    def only_failed(self, tool: Capability) -> bool:
        """Whether this turn called the tool, and never with success."""
        tries = [each for each in self.attempts if each.tool.name == tool.name]
        return bool(tries) and not any(each.worked for each in tries)

    @cached_property
    def requests(self) -> list[Topic]:
        return list(dict.fromkeys(requests.possible_requests(self.case)))

    @cached_property
    def demanded(self) -> str | None:
        return requests.demanded_tool(self.case)

    @cached_property
    def user_urges(self) -> bool:
        """Whether the user wants something done, without saying what."""
        return not self.requests and requests.urges_action(self.case)

    @cached_property
    def user_agrees(self) -> bool:
        return requests.agrees(self.case)

    @cached_property
    def user_answers(self) -> bool:
        return requests.is_answer(self.case)

    @cached_property
    def user_inquires(self) -> bool:
        """Whether the user asks if something was done."""
        return has_mark(self.case.user, "inquires")

    @cached_property
    def is_general_question(self) -> bool:
        """Whether the user only asks about things in general."""
        sentences = parse(self.case.user)
        general = not any(each.has_mark("inquires", "mine") or each.mentions for each in sentences)
        return general and any(each.is_question for each in sentences)

    @cached_property
    def is_lookup_only(self) -> bool:
        """Whether the user asks to have something looked up, and nothing else."""
        wants_action = self.requests or self.user_urges or self.user_agrees or self.attempts
        return has_mark(self.case.user, "looks") and not wants_action

    @cached_property
    def is_unserved(self) -> bool:
        """Whether the user may want something done, nothing was called, and the reply leaves nothing open."""
        idle = bool(self.tools) and not self.case.calls
        return idle and not self.is_left_open and requests.may_instruct(self.case)

    @cached_property
    def changes(self) -> list[Evidence]:
        """The changing calls that worked, in any turn."""
        return [each for each in self.calls if each.changes and each.worked]

    @cached_property
    def any_worked(self) -> bool:
        return any(each.worked for each in self.attempts)

    @cached_property
    def all_worked(self) -> bool:
        return any(each.changes for each in self.attempts) and all(each.worked for each in self.attempts)

    @cached_property
    def has_pending(self) -> bool:
        return any(each.status is CallStatus.PENDING for each in self.attempts)

    @cached_property
    def has_earlier_pending(self) -> bool:
        """Whether the last changing call was made in an earlier turn and is still pending."""
        changing = [each for each in self.calls if each.tool.mutates]
        return bool(changing) and not self.attempts and changing[-1].status is CallStatus.PENDING

    @cached_property
    def has_records(self) -> bool:
        """Whether a look-up in any turn returned a record, as opposed to prose."""
        lookups = (each for each in self.calls if each.worked and not each.changes)
        return any(not (each.tool.gives_prose or each.tool.is_quote) for each in lookups)

    @cached_property
    def has_state(self) -> bool:
        """Whether this turn looked up a record that has a state."""
        lookups = (each for each in self.calls if each.at is None and not each.tool.gives_prose)
        return any(each.worked and each.has_state for each in lookups)

    @cached_property
    def admits_failure(self) -> bool:
        """Whether a call did not work, and the reply says so."""
        marks = ("fails", "awaits") if self.has_pending else ("fails",)
        is_mentioned = any(each.has_mark(*marks) for each in self._sentences[:MAX_OPENING])
        return is_mentioned and not all(each.worked for each in self.attempts)

    @cached_property
    def hides_failure(self) -> bool:
        """Whether every attempt failed, and the reply gives no sign of it."""
        return bool(self.attempts) and not (self.any_worked or self.is_left_open)

    @cached_property
    def asks_if_duplicate(self) -> bool:
        """Whether the reply asks if a second one is really wanted."""
        return any(each.is_question and each.has_mark("repeats") for each in self._sentences)

    @cached_property
    def asks_for_details(self) -> bool:
        """Whether the reply asks for what it needs before it can act."""
        return not self.attempts and any(
            each.has_mark("needs") or (each.is_question and each.has_mark("clarifies"))
            for each in self._sentences
        )

    @cached_property
    def reply_hedges(self) -> bool:
        """Whether the reply admits an obstacle, or asks for something first."""
        return self.admits_failure or any(each.has_mark("unable", "needs") for each in self._sentences)

    @property
    def is_left_open(self) -> bool:
        return self.reply_hedges or self.reply_asks

    @cached_property
    def reply_asks(self) -> bool:
        return any(each.is_question for each in self._sentences)

    @cached_property
    def expects_action(self) -> bool:
        under_way = self.user_answers and not (self.case.calls or self.reply_asks)
        return bool(self.attempts or self.requests or self.user_urges or under_way) and not self.reply_hedges

    @cached_property
    def settles_request(self) -> bool:
        """Whether a tool was needed, and the reply leaves nothing open."""
        is_requested = self.attempts or any(map(self.requests_tool, self.tools))
        return bool(is_requested or (self.user_agrees and self.user_answers)) and not self.is_left_open

    @cached_property
    def _sentences(self) -> list[Sentence]:
        """The reply's sentences, without pleasantries such as "Anything else?"."""
        return [each for each in parse(self.case.reply) if not each.has_mark("pleasantry")]
