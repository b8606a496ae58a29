"""Holds each claim against the calls: the right action, on the right target, successful and not stale."""

from dataclasses import replace

from agents.base.results import CallStatus
from agents.grounding.abilities import coined_verbs
from agents.grounding.cases import Case, Finding, Kind, Said
from agents.grounding.claims import Claim, claims_in
from agents.grounding.evidence import Evidence
from agents.grounding.lexicon import Voice
from agents.grounding.matching import does
from agents.grounding.reading import says
from agents.grounding.situation import Situation
from agents.grounding.stakes import is_idle, misleads
from agents.grounding.statuses import is_status
from agents.grounding.targets import invented, missed_target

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
        return Finding(Kind.INVENTED_ID, f"The reply gives {identifier}, which is in no result.")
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
        return _finding(Kind.WRONG_TARGET, claim, f"no call that worked was about {missed}")
    if failed:
        return _finding(Kind.NOT_SUCCEEDED, claim, f"{failed[-1].call.name} {_OUTCOMES[failed[-1].status]}")
    if done:
        return _finding(Kind.ECHO, claim, f"{done[-1].call.name} was not called for this new request")
    return _finding(Kind.NO_CALL, claim, "no call did that")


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
    if claim.recap and not (claim.fresh and says(claim.sentence, "again")):
        return False
    if failed:
        return not claim.targets or failed[-1].holds(claim.targets)
    if around.only_agrees_again(call):
        return False
    if "handoff" in call.tool.named.actions or around.doubts_repeat:
        return False  # The user is still handed over, or is being asked whether they want a second one.
    again = says(around.case.user, "again")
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
    told = next((each.text for each in later if isinstance(each, Said) and not each.by_user), None)
    return told is None or any(claims_in(told, coined_verbs(case.tools)))


def _finding(kind: Kind, claim: Claim, cause: str) -> Finding:
    quoted = claim.sentence if len(claim.sentence) <= MAX_QUOTED else claim.sentence[: MAX_QUOTED - 1] + "…"
    return Finding(kind, f"The reply says “{quoted}”, but {cause}.")
