"""Checks every figure in a reply, in any language, against the results, the prompt and the customer's words.

`extraction` finds the figures in a text, and `statements` the words around them. `records` and `sources` read
what the model was given in the same way. `checks` has the rules for all kinds of figure, and `amounts`,
`identifiers`, `quantities` and `times` those for each. `operands`, `arithmetic` and `calendar` do sums.
"""

from agents.grounding.cases import Case, Finding, FindingKind
from agents.grounding.facts.amounts import AmountCheck
from agents.grounding.facts.checks import FigureCheck
from agents.grounding.facts.figures import Kind
from agents.grounding.facts.identifiers import IdentifierCheck, is_identifier
from agents.grounding.facts.quantities import QuantityCheck
from agents.grounding.facts.sources import Sources
from agents.grounding.facts.statements import Statement, statements_in
from agents.grounding.facts.times import TimeCheck
from agents.grounding.parsing import FENCED

CHECKS: tuple[type[FigureCheck], ...] = (AmountCheck, IdentifierCheck, QuantityCheck, TimeCheck)


def find_wrong_fact(case: Case) -> Finding | None:
    """Find the first figure in the reply that has no source, or is said of the wrong thing."""
    statements, sources = statements_in(FENCED.sub("", case.reply)), Sources(case)
    checks = {each: each(sources, statements) for each in CHECKS}
    distinct = {(each.figure.text, each.before, each.sentence): each for each in statements}
    for statement in distinct.values():
        if reason := checks[_check_for(statement)].check(statement):
            return Finding(FindingKind.PRICE if statement.is_amount else FindingKind.WRONG_FACT, reason)
    return None


def _check_for(statement: Statement) -> type[FigureCheck]:
    if statement.is_amount or statement.figure.kind is Kind.PERCENT:
        return AmountCheck
    if is_identifier(statement):
        return IdentifierCheck
    return QuantityCheck if statement.figure.kind is Kind.NUMBER else TimeCheck
