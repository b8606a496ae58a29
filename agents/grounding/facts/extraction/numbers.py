"""Reads amounts of money, percentages and bare numbers, in any country's notation."""

import re

from agents.grounding.facts.extraction.rules import NUMBER_END, NUMBER_START, Hit, Rule
from agents.grounding.facts.figures import Figure, Kind
from agents.grounding.facts.vocabulary import WORD_EDGE, currency_codes, pattern, value_of

CURRENCY_SIGN = "[$¢-¥฿₠-₿]"
_SPACED = rf"\d{{1,3}}(?:[ ']\d{{3}}){{1,4}}(?:[.,]\d\d?)?{NUMBER_END}"
NUMBER = rf"(?:{_SPACED}|\d{{1,15}}(?:[.,]\d{{1,6}}){{0,4}})"
_HAN_DIGITS = "一二三四五六七八九"
_NO_AMOUNT = re.compile(r"[248]K|\d\d? ?[dD]")  # Such as a 4K screen, or 3D.


def values_of(written: str, scale: float = 1) -> frozenset[float]:
    """Return the values of a number whose last point or comma may mark either thousands or decimals."""
    *groups, last = re.split(r"[ '.,]", written)
    whole = "".join(groups)
    may_be_thousands = len(last) == 3 and whole != "0"
    if not groups or (may_be_thousands and (len(groups) > 1 or last == "000" or written[-4] in " '")):
        values = {float(whole + last)}
    elif may_be_thousands:
        values = {float(whole + last), float(f"{whole}.{last}")}
    else:
        values = {float(f"{whole}.{last}")}
    if " " in written:  # In "size 42 350 €", the first group is a number of its own.
        values |= values_of(written.partition(" ")[2]) - {0}
    return frozenset(round(each * scale, 4) for each in values)


def percent_rule() -> Rule:
    """Match "15%", Turkish "%15", Japanese tenths ("2割") and the Chinese share that is paid ("8折")."""
    usual = rf"{NUMBER_START}(?P<number>{NUMBER}) ?(?:{pattern('percent')}|(?P<tenths>割))"
    paid = rf"\d\.?\d?|[{_HAN_DIGITS}]{{1,2}}"
    return Rule(rf"{usual}|(?<!\d)%(?P<turkish>\d\d?)|(?<![\d.])(?P<paid>{paid})折", _read_percent, False)


def _read_percent(hit: Hit) -> Figure:
    if hit["paid"]:
        digits = hit["paid"].translate(str.maketrans(_HAN_DIGITS, "123456789", "."))
        return hit.figure(Kind.PERCENT, [100 - int(digits.ljust(2, "0"))])
    return hit.figure(Kind.PERCENT, values_of(hit["number"] or hit["turkish"], 10 if hit["tenths"] else 1))


def amount_rule() -> Rule:
    """Match a number with a currency or a scale: "$5", "28,- €", "389k", "1tr2" or "5만 3천원"."""
    codes, scale = "|".join(currency_codes()), pattern("scales")
    sign = rf"(?P<sign>(?:r|us)?{CURRENCY_SIGN}|{WORD_EDGE}(?:{pattern('currency_before')}|{codes})) ?"
    tenths = r"(?<=u )\d(?=[,.]? ?(?:$|[ạa]\b)|[,.] )"  # "1 triệu 3"
    spaced_tail = rf"(?<!k) (?:\d{{1,4}}(?= ?{scale}|[円원])|\d{{3}}\b{NUMBER_END}|{tenths})"
    tail = rf"(?P<tail>\d{{1,4}}(?!\d)|{spaced_tail})(?: ?(?P<tail_scale>{scale}))?"
    scaled = rf" ?(?P<scale>{scale})(?:{tail}| ?(?P<half>{pattern('half')}))?"
    word = rf"(?!{pattern('no_currency')})(?:{pattern('currency')}|(?:{codes}|d){WORD_EDGE}(?!'))"
    unit = rf"(?:,-)? ?(?P<unit>{CURRENCY_SIGN}(?!\d)|{word})"
    return Rule(rf"(?:{sign}|{NUMBER_START})(?P<number>{NUMBER})(?:{scaled})?(?:{unit})?", _read_amount)


def _read_amount(hit: Hit) -> Figure | None:
    if not (hit["sign"] or hit["scale"] or hit["unit"]) or _NO_AMOUNT.fullmatch(hit.written):
        return None
    scale = value_of("scales", hit["scale"]) if hit["scale"] else 1
    tail = _tail_value(hit, scale)
    return hit.figure(Kind.AMOUNT, (round(head + tail, 4) for head in values_of(hit["number"], scale)))


def _tail_value(hit: Hit, scale: int) -> float:
    """Return the value of what follows a scale: 200,000 for the 2 of "1tr2"."""
    if hit["tail_scale"]:
        return int(hit["tail"]) * value_of("scales", hit["tail_scale"])
    digits = "5" if hit["half"] else hit["tail"].strip()
    if scale == 10_000 and len(digits) > 2:  # "1万800" is 10,800, though "1万8" is 18,000.
        return int(digits)
    return float(f"0.{digits}") * scale


def bare_number_rules() -> list[Rule]:
    in_digits = Rule(rf"(?<!\d){NUMBER}", lambda hit: hit.figure(Kind.NUMBER, values_of(hit[0])))
    return [in_digits, Rule(WORD_EDGE + pattern("numbers"), _read_number_word, needs_digit=False)]


def _read_number_word(hit: Hit) -> Figure:
    return hit.figure(Kind.NUMBER, [value_of("numbers", hit[0])], is_doubtful=True)
