"""Reads a message about a connected store's order, which may have a long code and needs a proof."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agents.base.language import Language
from agents.llm.router.calls import Exchange
from agents.llm.router.details import take_proof
from agents.llm.router.reading import MAX_ORDERS, MAX_READ, Act, Reading, read
from agents.llm.router.text import is_empty, tidy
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
