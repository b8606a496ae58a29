"""Lists a customer's question under Unanswered when its turn ends without an answer."""

import re
from collections.abc import Sequence
from functools import cache

from agents.base.catalogues import language_codes, word_list
from agents.base.results import CallStatus
from agents.models import Step, Turn
from agents.tools.current_product import product_under_discussion
from knowledge.questions import record_unanswered

SEARCHES = ("search_knowledge", "search_products")


def record_if_unanswered(turn: Turn, steps: Sequence[Step]) -> None:
    """List the message if every search found nothing, or if the reply says that the agent does not know."""
    if turn.conversation.principal.is_staff or turn.is_decision or not turn.text:  # Merchants read the list.
        return
    if any(each.hash for each in turn.attachments):  # “Do you have this?” says nothing without its photo.
        return
    calls = [call for step in steps for call in step.calls.all() if call.tool != "transfer_to_human"]
    results = [call.result for call in calls if call.tool in SEARCHES]
    found = [each.data.get("results") for each in results if each and each.status is CallStatus.SUCCEEDED]
    if len(found) < len(calls):  # It was about something else, such as an order, or a search broke down.
        return
    if (found and not any(found)) or _does_not_know().search(steps[-1].text.replace("’", "'")):
        product = product_under_discussion(turn)
        if found or product:
            record_unanswered(turn.conversation.agent.shop, turn.text, product, turn.conversation_id)


@cache
def _does_not_know() -> re.Pattern[str]:
    phrases = (re.escape(each) for code in language_codes() for each in word_list("does not know", code))
    pattern = "|".join(phrases).replace(r"\*_", r"(?:\w+ ){0,3}").replace("_", " ")
    return re.compile(rf"(?<![a-z])(?:{pattern})", re.IGNORECASE)
