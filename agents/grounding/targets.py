"""Holds the identifiers in a reply against those in the calls."""

from agents.grounding.cases import Said
from agents.grounding.claims import Claim
from agents.grounding.evidence import Evidence
from agents.grounding.identifiers import key, keys_in, shape
from agents.grounding.lexicon import Voice
from agents.grounding.reading import read
from agents.grounding.situation import Situation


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
    said = [each.text for each in case.history if isinstance(each, Said) and each.by_user]
    given = keys_in(" ".join([*said, case.user, case.standing]))
    return next((each for each in unknown if key(each) not in given), None)
