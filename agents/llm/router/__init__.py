"""The built-in router, which answers by rules where a shop has no language model.

`intents` decides what a message asks for, `history` what earlier turns left open, and `dialogue` what to do.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from agents.base.notices import Notice
from agents.base.results import CallStatus
from agents.base.voice import Voice
from agents.llm.base import Answer, PicturesRefused, Prompt
from agents.llm.router.calls import CallsNeeded, Exchange, ToolCaller, exchanges
from agents.llm.router.details import take_proof
from agents.llm.router.dialogue import Dialogue
from agents.llm.router.history import state_after
from agents.llm.router.intents import MAX_ORDERS, MAX_READ, Intent, ParsedMessage, parse_message
from agents.llm.router.languages import LEXICONS, lexicon_of
from agents.llm.router.phrases import Reply
from agents.llm.router.text import is_empty, tidy
from agents.policy.consent import read_consent
from agents.store.reports import Problem

_CODE = re.compile(r"(?i)#?\b([0-9]{6}[0-9a-z]{8}|[0-9]{17,19})\b")  # Shopee's and TikTok's order codes.
_PLACEHOLDER = 999_999_999  # Replaces such a code while the message is parsed.
_USERNAME = re.compile(r"@?[\w.]{5,40}")  # A username proves nothing, so the customer is asked again.
_INTENTS = {"get_order": Intent.LOOKUP, "cancel_order": Intent.CANCEL}


def _parse_with_proof(text: str, language: str, earlier: Sequence[Exchange]) -> ParsedMessage:
    """Parse a message, in which an order may have a marketplace's long code, and come with a proof."""
    original = parse_message(text, language)
    if len(text) > MAX_READ:
        return original
    codes = [code.upper() for code in _CODE.findall(text)]
    proof, rest = take_proof(_CODE.sub(f"#{_PLACEHOLDER}", text))
    parsed = parse_message(rest, language) if proof or codes else original
    if parsed.intent not in _INTENTS.values():
        return _parse_as_proof(original, proof, earlier) or original
    numbers = [each for each in parsed.numbers if each != _PLACEHOLDER]
    numbers += codes if _PLACEHOLDER in parsed.numbers else []
    return replace(parsed, text=original.text, numbers=tuple(numbers[:MAX_ORDERS]), proof=proof)


def _parse_as_proof(original: ParsedMessage, proof: str, earlier: Sequence[Exchange]) -> ParsedMessage | None:
    """Take the message as the proof that the last turn asked for, and repeat the request that lacked it."""
    outcomes = earlier[-1].outcomes if earlier else []
    unproven = [each for each in outcomes if each.obstacle and each.obstacle.problem is Problem.PROOF]
    if not unproven or original.intent not in (Intent.QUESTION, Intent.DETAILS) or "?" in original.text:
        return None
    name = _USERNAME.fullmatch(tidy(original.text))
    if not (proof or name):
        return None
    # Further words may take a cancellation back, so the order is then only shown.
    is_bare = name or is_empty(take_proof(original.text)[1])
    return replace(
        original,
        intent=_INTENTS[unproven[0].tool] if is_bare else Intent.LOOKUP,
        numbers=tuple(str(each.arguments.get("number")) for each in unproven),
        proof=proof,
    )


def _transfer(turn: Exchange, earlier: Sequence[Exchange], tools: ToolCaller, voice: Voice) -> str | None:
    """Hand over to a person if the customer asks for one or accepts the offer. Otherwise return None."""
    text, lexicon = turn.text[:MAX_READ], lexicon_of(voice.language)
    request = lexicon.for_a_person.search(text)
    is_asked = request and not lexicon.negation.search(text, 0, request.start())
    is_offered = earlier and Notice.OFFER_PERSON.is_in(earlier[-1].reply, at_end=True)
    if not (is_asked or (is_offered and read_consent(text, "", voice.language))):
        return None
    is_done = tools.call("transfer_to_human").status == CallStatus.SUCCEEDED
    return (Notice.TRANSFERRED if is_done else Notice.ASK_THE_SHOP).say(voice)


def _with_limits(reply: str, voice: Voice, tools: ToolCaller) -> str:
    """Offer a person where there is no answer, and say so if the language has no lexicon."""
    if reply != Reply.DONT_KNOW.say(voice):
        return reply
    if voice.language not in LEXICONS:
        return f"{reply} {Reply.OTHER_LANGUAGE.say(voice)} {tools.way_to_a_person.say(voice)}"
    return f"{reply} {Notice.OFFER_PERSON.say(voice)}" if tools.may_offer_a_person else reply


class Router:
    """Answers like a model, as a pure function of the prompt."""

    def answer(self, prompt: Prompt, deadline: float) -> Answer:
        if prompt.has_user_pictures:
            raise PicturesRefused("The built-in router cannot see.")
        *earlier, turn = exchanges(prompt.messages)
        voice = prompt.voice.answering(each.text for each in (turn, *reversed(earlier)))
        language = voice.language
        parsed = _parse_with_proof(turn.text, language, earlier)
        tools = ToolCaller(prompt, turn, parsed)
        dialogue = Dialogue(parsed, state_after(earlier, prompt.voice.language), voice, tools)
        try:
            return Answer(
                _transfer(turn, earlier, tools, voice) or _with_limits(dialogue.reply(), voice, tools)
            )
        except CallsNeeded as needed:
            return Answer(calls=needed.calls)
