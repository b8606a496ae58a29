"""What surrounds a reply: the calls, what the user wants, and whether the reply holds anything back."""

from functools import cached_property

from agents.grounding.abilities import Ability, ability_of
from agents.grounding.actions import Topic
from agents.grounding.cases import Case
from agents.grounding.evidence import evidence_of
from agents.grounding.reading import Sentence, read
from agents.grounding.requests import agrees, is_answer, presses, wished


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

    def only_failed(self, tool: Ability) -> bool:
        tries = [each for each in self.tried if each.tool.name == tool.name]
        return bool(tries) and not any(each.worked for each in tries)

    @cached_property
    def wishes(self) -> list[Topic]:
        return list(dict.fromkeys(wished(self.case)))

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
    def curious(self) -> bool:
        """The user only asks about things in general."""
        sentences = read(self.case.user)
        general = not any(each.says("inquires") or each.says("mine") or each.mentions for each in sentences)
        return general and any(each.is_question for each in sentences)

    @cached_property
    def acted(self) -> bool:
        return any(each.worked for each in self.tried)

    @cached_property
    def hedges(self) -> bool:
        """The reply owns up to an obstacle, or asks for something first."""
        return any(each.says("unable") or each.says("needs") for each in self._substance)

    @cached_property
    def asks(self) -> bool:
        return any(each.is_question for each in self._substance)

    @cached_property
    def expects_action(self) -> bool:
        return bool(self.tried or self.wishes or self.urged) and not self.hedges

    @cached_property
    def settles_request(self) -> bool:
        """A tool was called for, and the reply leaves nothing open."""
        called_for = self.tried or any(map(self.wants, self.tools)) or (self.agreed and self.answered)
        return bool(called_for) and not self.hedges and not self.asks

    @cached_property
    def _substance(self) -> list[Sentence]:
        return [each for each in read(self.case.reply) if not each.says("pleasantry")]
