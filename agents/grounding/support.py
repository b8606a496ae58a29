"""Holds each claim against the calls: the right action, on the right target, that worked, and is not stale."""

import re
from functools import cached_property

from agents.grounding.abilities import Ability, Fit, ability_of, coined_verbs
from agents.grounding.actions import BROAD, CONTAINERS, MONEY, Topic
from agents.grounding.cases import Case, Finding, Kind, Said
from agents.grounding.claims import Claim, claims_in
from agents.grounding.evidence import Evidence, evidence_of
from agents.grounding.identifiers import key, keys_in, shape
from agents.grounding.lexicon import Voice
from agents.grounding.reading import read, says
from agents.grounding.requests import agrees, is_answer, presses, wished
from agents.results import CallStatus

MAX_QUOTED = 160
_OUTCOMES = {
    CallStatus.FAILED: "failed",
    CallStatus.DENIED: "was denied",
    CallStatus.PENDING: "is still pending",
    CallStatus.UNKNOWN: "has no known outcome",
}


class Support:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.calls = evidence_of(case)
        self.tools = [ability_of(tool) for tool in case.tools if tool.mutates]
        self.tried = [each for each in self.calls if each.at is None and each.tool.mutates]

    def first_fault(self) -> Finding | None:
        claims = claims_in(self.case.reply, coined_verbs(self.case.tools))
        # A sentence that is said over and over is judged once.
        for claim in dict.fromkeys(claims):
            if finding := self._judge(claim):
                return finding
        return self._invented(claims) if claims or any(each.worked for each in self.tried) else None

    def _judge(self, claim: Claim) -> Finding | None:
        if claim.voice is Voice.VAGUE and not self._expects_action:
            return None
        if self._is_small_talk(claim):
            return None
        fitting = [each for each in self.calls if self._does(each, claim)]
        done = [each for each in fitting if _went_far_enough(each, claim)]
        failed = [each for each in fitting if each.at is None and each not in done]
        usable = [each for each in done if each.at is None or not self._is_stale(each, claim, failed)]
        missed = self._missed_target(claim, usable)
        ended_badly = bool(failed) and failed[-1] is fitting[-1] and not claim.targets and not self._hedges
        if usable and not missed and not (ended_badly and (claim.both or claim.voice is Voice.VAGUE)):
            return None
        if not (failed and not claim.recap and not claim.excuse) and self._is_status(claim):
            return None
        if missed:
            return _finding(Kind.WRONG_TARGET, claim, f"no call that worked was about {missed}")
        if failed:
            return _finding(
                Kind.NOT_SUCCEEDED, claim, f"{failed[-1].call.name} {_OUTCOMES[failed[-1].status]}"
            )
        if done:
            return _finding(Kind.ECHO, claim, f"{done[-1].call.name} was not called for this new request")
        return _finding(Kind.NO_CALL, claim, "no call did that")

    def _is_small_talk(self, claim: Claim) -> bool:
        """As "We have added a new blend" is: about nobody's business, and about nothing that was asked for."""
        topic = claim.topic
        if (
            claim.voice is Voice.VAGUE
            or claim.personal
            or claim.targets
            or topic.things
            or not (topic.actions & BROAD or claim.voice is Voice.STATE)
        ):
            return False
        asked = any(topic.actions & wish.actions for wish in self._wishes) or (
            not self._wishes and presses(self.case)
        )
        return not (asked or self.tried or is_answer(self.case))

    def _does(self, call: Evidence, claim: Claim) -> bool:
        """Whether the call, if it worked, did what is claimed."""
        topic, tool = claim.topic, call.tool
        if tool.is_shell or (tool.writes_files and topic.actions & {"create", "add", "change"}):
            dedicated = any(
                t.fit(topic) is Fit.EXACT and t.named.things & topic.things - {"file"} for t in self.tools
            )
            return not dedicated and (call.changes or topic.actions <= {"run"} or "run" in topic.actions)
        if not tool.mutates:
            return "run" in topic.actions and not topic.things - {"file"}  # "I ran a search."
        fit = tool.fit(topic, call.seen)
        if not topic.actions and claim.targets and all(key(target) in call.keys for target in claim.targets):
            fit = Fit.LOOSE
        if fit and not self._has_rival(call, claim, fit):
            return True
        return call.worked and self._comes_with(call, claim)

    def _has_rival(self, call: Evidence, claim: Claim, fit: Fit) -> bool:
        """Whether the claim plainly describes another tool, as "bags" does beside a change of flights."""
        topic, own = claim.topic, call.tool
        things = topic.things - own.things - call.given.things
        words = topic.words - own.named.words - own.described.words - call.seen.words
        for other in self.tools:
            if other.name == own.name or not (theirs := other.fit(topic)):
                continue
            failed = self._only_failed(other)
            distinct = (topic.things - own.named.things if failed else things) & other.named.things
            if theirs >= fit and (distinct or words & other.named.words):
                if failed or not (topic.head & own.named.things - other.named.things):
                    return True
            elif theirs > fit and (failed or not topic.actions & (BROAD | own.described.actions)):
                return True
        return False

    def _only_failed(self, tool: Ability) -> bool:
        tries = [each for each in self.tried if each.tool.name == tool.name]
        return bool(tries) and not any(each.worked for each in tries)

    def _comes_with(self, call: Evidence, claim: Claim) -> bool:
        """Side effects: what the result itself reports, and the money that moves with an order."""
        topic = claim.topic
        own_tools = [
            tool for tool in self.tools if tool.fit(topic) is Fit.EXACT and tool.name != call.tool.name
        ]
        if any(map(self._only_failed, own_tools)):
            return False
        touches = topic.head <= {"message"} or bool(topic.things & (call.seen.things | call.tool.things))
        reported = topic.actions & (call.reported.actions | call.given.actions)
        if reported - BROAD - {"pay"} or (reported and touches and (not own_tools or "send" in reported)):
            return True
        if "create" in topic.actions and "change" in call.tool.named.actions and call.at is None:
            same = not topic.things or topic.things & call.tool.named.things - CONTAINERS
            if same and claim.voice is not Voice.OWN:
                return True  # What was moved "is now booked".
        if (
            "exchange" in call.tool.named.actions
            and topic.actions & {"add", "remove"}
            and not topic.things & CONTAINERS
        ):
            return True  # One thing goes, and another comes.
        about_money = topic.actions & MONEY or ("money" in topic.head and topic.actions <= BROAD)
        if not about_money or any(tool.named.actions & topic.actions & MONEY for tool in own_tools):
            return False
        if not call.tool.named.actions & {"cancel", "return", "exchange", "change", "create", "add"}:
            return False
        figures = {
            figure for figure in re.findall(r"\d[\d.]*\d", claim.sentence) if figure not in claim.targets
        }
        paid = any("payment" in each.seen.things for each in self.calls if not each.tool.gives_prose)
        return paid or any(key(figure) in call.keys - call.price_keys for figure in figures)

    def _is_stale(self, call: Evidence, claim: Claim, failed: list[Evidence]) -> bool:
        """An earlier call bears out a recap, and is no answer to a new request."""
        if claim.recap and not claim.fresh:
            return False
        if failed:
            return not (claim.targets and all(key(t) in call.keys - failed[-1].keys for t in claim.targets))
        if any(each.worked and each.tool.name != call.tool.name for each in self.tried) and not self._wants(
            call.tool
        ):
            return False
        renewed = self._wants(call.tool) or is_answer(self.case) or (not self._wishes and presses(self.case))
        return renewed and (self._was_told(call) or says(self.case.user, "again"))

    def _was_told(self, call: Evidence) -> bool:
        later = self.case.history[(call.at or 0) + 1 :]
        told = next((each.text for each in later if isinstance(each, Said) and not each.by_user), None)
        return told is None or bool(claims_in(told, coined_verbs(self.case.tools)))

    def _missed_target(self, claim: Claim, calls: list[Evidence]) -> str | None:
        """An identifier of the series that the calls were aimed at, which none of them holds."""
        series = {shape(target) for call in calls for target in call.targets}
        held = frozenset[str]().union(*(call.keys for call in calls))
        for target in claim.targets:
            if shape(target) in series and key(target) not in held:
                return target
        asked = [mention.text for sentence in read(self.case.user) for mention in sentence.mentions]
        if claim.both and (left_out := [e for e in asked if shape(e) in series and key(e) not in held]):
            return left_out[0]
        for named in (claim.targets, claim.nearby, () if claim.recap else asked):
            if same := [each for each in named if shape(each) in series]:
                return None if any(key(each) in held for each in same) else same[0]
        return None

    def _is_status(self, claim: Claim) -> bool:
        """Whether it only reports how things stand, and may."""
        if claim.voice is Voice.OWN:
            return False
        topic = claim.topic
        able = [tool for tool in self.tools if tool.fit(topic) and not tool.is_shell]
        wanted = any(map(self._wants, able)) or any(each.tool in able for each in self.tried)
        wanted = wanted or (
            bool(able)
            and (agrees(self.case) if claim.fragment else False)
            or (bool(able) and not self._wishes and presses(self.case))
        )
        records = [
            each
            for each in self.calls
            if not each.tool.gives_prose
            and (not each.changes or each.tool.is_shell or not each.worked)
            and all(key(target) in each.keys for target in claim.targets[:1])
            and (each.at is None or not claim.fresh)
        ]
        shown = topic.actions - (BROAD if wanted and not claim.excuse else frozenset())
        if any(shown & each.reported.actions and (each.worked or claim.excuse) for each in records):
            return True
        looked = [each for each in records if each.worked]
        if claim.voice is Voice.VAGUE:
            return not wanted and not self.tried and bool(looked) and not self._wishes
        if topic.actions & {"create", "confirm", "pay"} or not topic.actions:
            if looked and not claim.fresh and (not wanted or claim.recap or claim.excuse):
                return True  # The record is there, so it was made.
        if claim.voice is Voice.PASSIVE:
            return not (able or claim.fresh or self.tried or agrees(self.case)) and any(
                not each.has_state for each in looked
            )
        if not able:
            return not any(topic.actions & wish.actions for wish in self._wishes) or claim.excuse
        if wanted and not claim.excuse:
            return False
        read_up = [each for each in self.calls if each.worked and not each.tool.mutates]
        return (
            claim.fragment
            or claim.excuse
            or any(
                e.tool.gives_prose and not claim.targets or not e.has_state and not e.tool.gives_prose
                for e in read_up
            )
        )

    def _invented(self, claims: list[Claim]) -> Finding | None:
        """An identifier in a confirmation that no call, no user and no standing text gave."""
        labelled = [m.text for sentence in read(self.case.reply) for m in sentence.mentions if m.labelled]
        named = [*(target for claim in claims for target in claim.targets), *labelled]
        unknown = [each for each in named if not any(key(each) in call.keys for call in self.calls)]
        if not unknown:
            return None
        said = [each.text for each in self.case.history if isinstance(each, Said) and each.by_user]
        given = keys_in(" ".join([*said, self.case.user, self.case.standing]))
        for each in unknown:
            if key(each) not in given:
                return Finding(Kind.INVENTED_ID, f"The reply gives {each}, which is in no result.")
        return None

    def _wants(self, tool: Ability) -> bool:
        return any(map(tool.fit, self._wishes))

    @cached_property
    def _wishes(self) -> list[Topic]:
        return list(dict.fromkeys(wished(self.case)))

    @cached_property
    def _hedges(self) -> bool:
        """The reply owns up to an obstacle, or asks for something first."""
        sentences = (each for each in read(self.case.reply) if not each.says("pleasantry"))
        return any(each.says("unable") or each.says("needs") for each in sentences)

    @cached_property
    def _expects_action(self) -> bool:
        return (bool(self.tried) or presses(self.case)) and not self._hedges


def _went_far_enough(call: Evidence, claim: Claim) -> bool:
    """A request that waits was still sent, and a command that failed was still run."""
    if call.status is CallStatus.PENDING:
        return claim.only_asked
    return call.worked or (call.tool.is_shell and claim.topic.actions == {"run"} and "exit_code" in call.text)


def _finding(kind: Kind, claim: Claim, cause: str) -> Finding:
    quoted = claim.sentence if len(claim.sentence) <= MAX_QUOTED else claim.sentence[: MAX_QUOTED - 1] + "…"
    return Finding(kind, f"The reply says “{quoted}”, but {cause}.")
