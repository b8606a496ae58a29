"""Hands the conversation to a person, when the customer asks for one or accepts Keepword's offer."""

from collections.abc import Sequence

from agents.base.language import Language
from agents.base.notices import Notice
from agents.base.results import CallStatus
from agents.llm.router.calls import Exchange, Tools
from agents.llm.router.languages import LEXICONS
from agents.llm.router.reading import MAX_READ
from agents.policy.consent import read_consent

TOOL = "transfer_to_human"


def transfer(turn: Exchange, earlier: Sequence[Exchange], tools: Tools, language: Language) -> str | None:
    text, lexicon = turn.text[:MAX_READ], LEXICONS[language]
    request = lexicon.for_a_person.search(text)
    is_asked = request and not lexicon.negation.search(text, 0, request.start())
    is_offered = earlier and earlier[-1].reply.endswith(tuple(Notice.OFFER_PERSON.value))
    if not (is_asked or (is_offered and read_consent(text, ""))):
        return None
    is_done = tools.call(TOOL).status == CallStatus.SUCCEEDED
    return (Notice.TRANSFERRED if is_done else Notice.ASK_THE_SHOP).say(language)
