"""Checks every figure in a reply, in any language, against the results, the prompt and the customer's words.

`extraction` finds the figures in a text, and `statements` the words around them. `records` and `sources` read
what the model was given in the same way. `checks` has the rules for all kinds of figure, and `amounts`,
`identifiers`, `quantities` and `times` those for each. `arithmetic` and `calendar` do the sums.
"""

import re

from agents.grounding.cases import Case, Finding, FindingKind
from agents.grounding.facts.amounts import AmountCheck
from agents.grounding.facts.checks import FigureCheck
from agents.grounding.facts.figures import Kind
from agents.grounding.facts.identifiers import IdentifierCheck, is_identifier
from agents.grounding.facts.quantities import QuantityCheck
from agents.grounding.facts.sources import Sources
from agents.grounding.facts.statements import Statement, statements_in
from agents.grounding.facts.times import TimeCheck

_CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)


def find_wrong_fact(case: Case) -> Finding | None:
    """Find the first figure in the reply that has no source, or is said of the wrong thing."""
    statements, sources = statements_in(_CODE_BLOCK.sub("", case.reply)), Sources(case)
    checks = {
        each: each(sources, statements) for each in (AmountCheck, IdentifierCheck, QuantityCheck, TimeCheck)
    }
    distinct = {(each.figure.text, each.before, each.sentence): each for each in statements}
    for statement in distinct.values():
        check, kind = _classify(statement)
        if reason := checks[check].check(statement):
            return Finding(kind, reason)
    return None


def _classify(statement: Statement) -> tuple[type[FigureCheck], FindingKind]:
    """Return the check for a figure, and the kind of finding that a fault in it is."""
    if statement.is_amount:
        return AmountCheck, FindingKind.PRICE
    if is_identifier(statement):
        return IdentifierCheck, FindingKind.INVENTED_ID
    by_kind = {Kind.PERCENT: AmountCheck, Kind.NUMBER: QuantityCheck}
    return by_kind.get(statement.figure.kind, TimeCheck), FindingKind.WRONG_FACT
