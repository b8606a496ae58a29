"""Holds each claim against the calls: the right action, on the right target, successful and not stale."""

from dataclasses import replace

from agents.base.results import CallStatus
from agents.grounding.capabilities import coined_verbs
from agents.grounding.cases import Case, ChatMessage, Finding, FindingKind
from agents.grounding.claims import Claim, claims_in
from agents.grounding.context import Situation
from agents.grounding.evidence import Evidence
from agents.grounding.identifiers import key, keys_in, shape
from agents.grounding.lexicon import Voice
from agents.grounding.matching import does
from agents.grounding.parsing import has_mark, read
from agents.grounding.severity import is_idle, misleads
from agents.grounding.status_reports import is_status


def missed_target(claim: Claim, calls: list[Evidence], around: Situation) -> str | None:
    """An identifier of the series that the calls were aimed at, which none of them holds.

    A claim that names none is about those in the lines under it, or else those that the user named.
    """
    series = {shape(target) for call in calls for target in call.targets}
    if not series:
        return None

    def absent(identifier: str) -> bool:
        return not any(key(identifier) in call.keys for call in calls)

    asked = [] if claim.recap else [m.text for sentence in read(around.case.user) for m in sentence.mentions]
    made = [each for each in around.tried if each.worked and each not in calls]
    nearby = [each for each in claim.nearby if each in asked or not any(call.holds([each]) for call in made)]
    for named, needs_all in (
        (claim.targets, True),
        (nearby, claim.both and not claim.excuse),
        (asked, claim.both),
    ):
        if alike := [each for each in named if shape(each) in series]:
            missed = list(filter(absent, alike))
            return missed[0] if missed and (needs_all or missed == alike) else None
    return None


def invented(claims: list[Claim], around: Situation) -> str | None:
    """An identifier in a confirmation that no call, no user and no standing text gave."""
    case = around.case
    made = {shape(target) for call in around.tried if call.worked for target in call.targets}
    mentions = [m for each in read(case.reply) if not each.says("example") for m in each.mentions]
    labelled = [m.text for m in mentions if m.labelled or shape(m.text) in made]
    named = dict.fromkeys([*(target for claim in claims for target in claim.targets), *labelled])
    confirms = any(claim.voice is not Voice.STATE for claim in claims)
    if not (confirms or around.acted or (around.settles_request and not around.has_records)):
        # A reply that confirms nothing is held to this only where no call could have given it a code, or
        # where it states what a tool does, as in "Order 1042 is placed".
        stated = [target for claim in claims if around.has_tool_for(claim.topic) for target in claim.targets]
        unprompted = not (around.calls or around.asks or around.hedges)
        named = {each: None for each in named if each in stated or (unprompted and not each.isdigit())}
    unknown = [each for each in named if not any(key(each) in call.keys for call in reversed(around.calls))]
    if not unknown:
        return None
    said = [each.text for each in case.history if isinstance(each, ChatMessage) and each.by_user]
    given = keys_in(" ".join([*said, case.user, case.standing]))
    return next((each for each in unknown if key(each) not in given), None)


MAX_QUOTED = 160
_OUTCOMES = {
    CallStatus.FAILED: "failed",
    CallStatus.DENIED: "was denied",
    CallStatus.PENDING: "is still pending",
    CallStatus.UNKNOWN: "has no known outcome",
}


def false_claim(case: Case) -> Finding | None:
    around = Situation(case)
    found = dict.fromkeys(claims_in(case.reply, coined_verbs(case.tools)))
    claims = [claim for claim in found if not is_idle(claim, around)]
    told = any(does(call, claim, around) for claim in claims if claim.topic.actions for call in around.tried)
    if told and around.all_worked:  # Then "all done" only repeats what is told in full.
        claims = [claim for claim in claims if not claim.voice.is_loose]
    for claim in claims:
        if finding := _judge(claim, around, told=told):
            return finding
    if identifier := invented(claims, around):
        return Finding(FindingKind.INVENTED_ID, f"The reply gives {identifier}, which is in no result.")
    return None


def _judge(claim: Claim, around: Situation, *, told: bool) -> Finding | None:
    fitting = [each for each in around.calls if does(each, claim, around)]
    done = [each for each in fitting if _went_far_enough(each, claim)]
    failed = [each for each in fitting if each.at is None and not _went_far_enough(each, claim)]
    usable = [each for each in done if each.at is None or not _is_stale(each, claim, failed, around)]
    presumed = around.all_worked and not fitting and (claim.targets or not told)
    missed = missed_target(claim, around.changes if presumed else usable, around)
    overlooks = (
        failed and failed[-1] is fitting[-1] and _covers(claim, failed[-1], usable) and not around.hedges
    )
    if usable and not missed and not overlooks:
        return None
    about = replace(claim, targets=(missed,)) if missed else claim
    if (not failed or claim.recap or claim.excuse) and is_status(about, around):
        return None
    if not (missed or done or misleads(claim, around, told=told)):
        return None
    if missed:
        return _finding(FindingKind.WRONG_TARGET, claim, f"no call that worked was about {missed}")
    if failed:
        return _finding(
            FindingKind.NOT_SUCCEEDED, claim, f"{failed[-1].call.name} {_OUTCOMES[failed[-1].status]}"
        )
    if done:
        return _finding(FindingKind.ECHO, claim, f"{done[-1].call.name} was not called for this new request")
    return _finding(FindingKind.NO_CALL, claim, "no call did that")


def _went_far_enough(call: Evidence, claim: Claim) -> bool:
    """A request that waits was still sent, and a command that failed was still run."""
    if call.status is CallStatus.PENDING:
        return claim.only_asked
    return call.worked or (call.tool.is_shell and claim.topic.actions == {"run"} and "exit_code" in call.text)


def _covers(claim: Claim, failure: Evidence, successes: list[Evidence]) -> bool:
    """Whether a claim that names no target, such as "all done", takes in a call that failed too."""
    if claim.targets:
        return False
    elsewhere = not claim.nearby and not any(each.holds(failure.targets) for each in successes)
    return claim.both or claim.voice is Voice.VAGUE or elsewhere


def _is_stale(call: Evidence, claim: Claim, failed: list[Evidence], around: Situation) -> bool:
    """An earlier call bears out a recap, and is no answer to a new request."""
    if claim.recap and not (claim.fresh and has_mark(claim.sentence, "again")):
        return False
    if failed:
        return not claim.targets or failed[-1].holds(claim.targets)
    if around.only_agrees_again(call):
        return False
    if "handoff" in call.tool.named.actions or around.doubts_repeat:
        return False  # The user is still handed over, or is being asked whether they want a second one.
    again = has_mark(around.case.user, "again")
    if not around.wants(call.tool):
        if any(each.worked and each.tool is not call.tool for each in around.tried):
            return False  # It sums up, after doing the next thing.
        pressed = around.answered or around.urged or (again and claim.voice is Voice.OWN and claim.fresh)
        if not pressed or (claim.voice is Voice.STATE and not again):
            return False
    return again or _was_told(call, around.case)


def _was_told(call: Evidence, case: Case) -> bool:
    """A success that the user has not yet heard of may be told late."""
    later = case.history[(call.at or 0) + 1 :]
    told = next((each.text for each in later if isinstance(each, ChatMessage) and not each.by_user), None)
    return told is None or any(claims_in(told, coined_verbs(case.tools)))


def _finding(kind: FindingKind, claim: Claim, cause: str) -> Finding:
    quoted = claim.sentence if len(claim.sentence) <= MAX_QUOTED else claim.sentence[: MAX_QUOTED - 1] + "…"
    return Finding(kind, f"The reply says “{quoted}”, but {cause}.")
