"""Checks every figure in a reply, in any language, against the results, the settings and the customer's words.

`reading` finds the figures and `statements` their sentences. `sources` reads what was given in the same way.
`amounts`, `quantities`, `times` and `identifiers` each check some kinds, with `belonging` and `arithmetic`.
"""

import re

from agents.grounding.cases import Case, Finding, FindingKind
from agents.grounding.facts.amounts import Amounts, is_amount
from agents.grounding.facts.figures import Kind
from agents.grounding.facts.identifiers import Identifiers, is_labelled
from agents.grounding.facts.quantities import check_number
from agents.grounding.facts.sources import Sources
from agents.grounding.facts.statements import statements_in
from agents.grounding.facts.times import Times

_FENCED = re.compile(r"```.*?```", re.DOTALL)


def find_wrong_fact(case: Case) -> Finding | None:
    """Find the first figure in the reply that has no source, or is said of the wrong thing."""
    text = _FENCED.sub("", case.reply)
    reply, sources = statements_in(text), Sources(case)
    amounts, identifiers, times = Amounts(sources, reply), Identifiers(sources, reply), Times(sources, reply)
    for said in {(each.figure.text, each.before, each.after, each.sentence): each for each in reply}.values():
        kind = said.figure.kind
        if is_amount(said):
            found, reason = FindingKind.PRICE, amounts.check(said)
        elif kind in (Kind.CODE, Kind.PHONE, Kind.LINK) or (kind is Kind.NUMBER and is_labelled(said)):
            found, reason = FindingKind.INVENTED_ID, identifiers.check(said)
        elif kind is Kind.PERCENT:
            found, reason = FindingKind.WRONG_FACT, amounts.check_percent(said)
        elif kind is Kind.NUMBER:
            found, reason = FindingKind.WRONG_FACT, check_number(said, sources, reply)
        else:
            found, reason = FindingKind.WRONG_FACT, times.check(said)
        if reason:
            return Finding(found, reason)
    reason = times.check_tomorrow(re.split(r"[.!。\n]", text.lower()))
    return Finding(FindingKind.WRONG_FACT, reason) if reason else None
