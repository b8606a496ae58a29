"""The built-in router: it stands in for a model, by rules. See `docs/operators/agents.md`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agents.base.language import Language, language_of
from agents.base.notices import Notice
from agents.base.results import CallStatus
from agents.llm.base import Answer, Prompt
from agents.llm.router.calls import Exchange, Needs, Tools, exchanges, has_connected_store
from agents.llm.router.details import take_proof
from agents.llm.router.dialogue import Dialogue
from agents.llm.router.history import recall
from agents.llm.router.intents import MAX_ORDERS, MAX_READ, Act, Reading, read
from agents.llm.router.languages import LEXICONS, PHRASES
from agents.llm.router.text import is_empty, tidy
from agents.policy.consent import read_consent
from agents.store.reports import Problem

_CODE = re.compile(r"(?i)#?\b([0-9]{6}[0-9a-z]{8}|[0-9]{17,19})\b")  # Shopee's, and TikTok's.
_STAND_IN = 999_999_999  # A number that reads like any other order's.
_ONE_NAME = re.compile(r"@?[\w.]{5,40}")  # A username proves nothing, so the customer is asked again.
_ACTS = {"get_order": Act.LOOKUP, "cancel_order": Act.CANCEL}


def read_for_a_store(text: str, language: Language, earlier: Sequence[Exchange]) -> Reading:
    plain = read(text, language)
    if len(text) > MAX_READ:
        return plain
    codes = [code.upper() for code in _CODE.findall(text)]
    proof, rest = take_proof(_CODE.sub(f"#{_STAND_IN}", text))
    reading = read(rest, language)
    if reading.act not in _ACTS.values():
        return _as_a_proof(plain, proof, earlier) or plain
    numbers = [each for each in reading.numbers if each != _STAND_IN]
    numbers += codes if _STAND_IN in reading.numbers else []
    return replace(reading, text=plain.text, numbers=tuple(numbers[:MAX_ORDERS]), proof=proof)


def _as_a_proof(plain: Reading, proof: str, earlier: Sequence[Exchange]) -> Reading | None:
    """The answer to "send me the phone number on it" repeats the request that lacked one."""
    outcomes = earlier[-1].outcomes if earlier else []
    unproven = [each for each in outcomes if each.obstacle and each.obstacle.problem is Problem.PROOF]
    if not unproven or plain.act not in (Act.QUESTION, Act.DETAILS) or "?" in plain.text:
        return None
    name = _ONE_NAME.fullmatch(tidy(plain.text))
    if not (proof or name):
        return None
    # Further words may take a cancellation back, so the order is then only shown.
    is_bare = name or is_empty(take_proof(plain.text)[1])
    return replace(
        plain,
        act=_ACTS[unproven[0].tool] if is_bare else Act.LOOKUP,
        numbers=tuple(str(each.arguments.get("number")) for each in unproven),
        proof=proof,
    )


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


class Router:
    """A pure function of the prompt."""

    def answer(self, prompt: Prompt, deadline: float) -> Answer:
        *earlier, turn = exchanges(prompt.messages)
        language = language_of(each.text for each in (turn, *reversed(earlier)))
        is_connected = has_connected_store(prompt)
        reading = (
            read_for_a_store(turn.text, language, earlier) if is_connected else read(turn.text, language)
        )
        tools = Tools(prompt, turn, reading)
        dialogue = Dialogue(reading, recall(earlier), PHRASES[language], tools)
        try:
            return Answer(transfer(turn, earlier, tools, language) or dialogue.reply())
        except Needs as needs:
            return Answer(calls=needs.calls)
