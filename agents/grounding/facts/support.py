"""What every kind of figure has in common: the customer's may be echoed, and any other needs a source."""

from agents.grounding.facts import vocabulary
from agents.grounding.facts.figures import Kind
from agents.grounding.facts.sources import Fact, Sources
from agents.grounding.facts.statements import Statement
from console.text import N_

MAX_QUOTED = 120


def is_echo(said: Statement, sources: Sources, reply: list[Statement], rivals: list[Fact]) -> bool:
    """Whether it is the customer's figure, and is not put in the place of one of the `rivals`."""
    figure = said.figure
    if not any(each.matches(theirs) for each in figure.readings for theirs in sources.customers(each.kind)):
        return False
    if not (rivals or said.says("affirms")) or said.is_question or said.says("theirs", "denial", "doubt"):
        return True
    stated = [each.figure for each in reply[:50] if each.figure.kind is figure.kind]
    return any(each.figure.matches(other) for each in rivals for other in stated)


def unsourced(said: Statement, sources: Sources, rivals: list[Fact]) -> str | None:
    """Say that a figure has no source, unless the source may be missing from the transcript."""
    is_example = said.says("example") or vocabulary.ends("like", said.before)
    if sources.is_partial or (is_example and said.figure.kind in (Kind.CODE, Kind.NUMBER) and not said.says("coupon", "discount")):
        return None
    figure, right = said.figure.text[:MAX_QUOTED], {each.figure.text[:MAX_QUOTED].removesuffix("T") for each in rivals}
    if len(right) == 1:
        return N_(f"The reply gives {figure}, but the only such figure given is {right.pop()}.")
    return N_(f"The reply gives {figure}, which is in no result and follows from none.")
