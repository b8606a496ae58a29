"""Holds the identifiers in a reply against those in the calls."""

from agents.grounding.cases import Said
from agents.grounding.claims import Claim
from agents.grounding.evidence import Evidence
from agents.grounding.identifiers import key, keys_in, shape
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
    for named, needs_all in ((claim.targets, True), (claim.nearby, False), (asked, claim.both)):
        if alike := [each for each in named if shape(each) in series]:
            missed = list(filter(absent, alike))
            return missed[0] if missed and (needs_all or missed == alike) else None
    return None


def invented(claims: list[Claim], around: Situation) -> str | None:
    """An identifier in a confirmation that no call, no user and no standing text gave."""
    case = around.case
    labelled = [m.text for sentence in read(case.reply) for m in sentence.mentions if m.labelled]
    named = dict.fromkeys([*(target for claim in claims for target in claim.targets), *labelled])
    if not (claims or around.acted or around.settles_request):
        # A reply that confirms nothing is held to this only where no call could have given it a code.
        unprompted = not (around.calls or around.asks or around.hedges)
        named = {each: None for each in named if unprompted and not each.isdigit()}
    unknown = [each for each in named if not any(key(each) in call.keys for call in reversed(around.calls))]
    if not unknown:
        return None
    said = [each.text for each in case.history if isinstance(each, Said) and each.by_user]
    given = keys_in(" ".join([*said, case.user, case.standing]))
    return next((each for each in unknown if key(each) not in given), None)
