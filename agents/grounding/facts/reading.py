"""Finds the figures in a text of any language. Each rule takes its matches, and hides them from later rules."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import pairwise

from agents.grounding.facts import vocabulary
from agents.grounding.facts.figures import NUMBER, Figure, Kind, values_of
from agents.grounding.facts.vocabulary import EDGE, HOUR, LETTER, pattern, value_of
from agents.grounding.parsing import normalize

HIDDEN = "\0"
Match = re.Match[str]
Rule = Callable[[Match, str], Figure | None]
"""Makes a figure from a match in the lower-case text. It is also given the text as it was written."""

_PUNCTUATION = str.maketrans("İ–—−〜٫٬،؟、", "I---~.,,?,")
_START = r"(?<![\da-z])(?<!\d[.,])"
_SYMBOL = "[$¢-¥฿₠-₿]"
_DOMAINS = "com|net|org|io|shop|store|app|info|vn|co|id|th|cn|jp|kr|ru|de|fr|es|br|uk|me|ly"
_PATH = r"[!#-&*-;=?-z~]"


def prepared(text: str) -> str:
    """Return the text with plain digits and punctuation. Figures' positions refer to this."""
    text = normalize(text).translate(_PUNCTUATION).replace(HIDDEN, " ")
    return re.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0])), text)


@lru_cache(maxsize=1024)
def figures_in(text: str) -> tuple[Figure, ...]:
    """Return the figures of a prepared text, in order."""
    found: list[Figure] = []
    rest, has_digits = text.lower(), bool(re.search(r"\d", text))
    for expression, rule in _rules():
        if has_digits or rule in (_link, _capitals, _spelled, _weekday, _period):
            new = [figure for match in expression.finditer(rest) if (figure := rule(match, text))]
            rest = hide(rest, new)
            found += new
    found.sort(key=lambda each: each.start)
    for at, (first, last) in enumerate(pairwise(found.copy())):
        if first.kind is Kind.NUMBER:
            found[at] = _in_range(first, last, text)
        elif first.kind is Kind.DATE and last.kind is Kind.NUMBER and text[first.end : last.start] == "-":
            keys = frozenset(key[:-2] + last.text.zfill(2) for key in first.keys)  # "April 10-13"
            found[at + 1] = replace(last, kind=Kind.DATE, numbers=frozenset(), keys=keys)
    return tuple(found)


def hide(text: str, figures: list[Figure]) -> str:
    parts, at = [], 0
    for each in figures:
        parts += [text[at : each.start], HIDDEN * (each.end - each.start)]
        at = each.end
    return "".join(parts) + text[at:]


def _in_range(first: Figure, last: Figure, text: str) -> Figure:
    """Give the first number of a range, such as "2-3 days", the unit of the last."""
    if last.kind is Kind.NUMBER or not first.text[0].isdigit():
        return first
    between, unit = text[first.end : last.start], re.sub(r"^[\d.,:]+", "", last.text)
    is_worded = last.kind is not Kind.AMOUNT and _joiner().fullmatch(between.lower())
    if unit == last.text or not (between in ("-", "~") or is_worded):
        return first
    unit = unit or ":00"
    whole = next((each for each in figures_in(first.text + unit) if each.kind is last.kind), None)
    if whole is None:
        return first
    numbers = whole.numbers | {each - 12 * HOUR for each in whole.numbers if whole.kind is Kind.TIME}
    other = first if is_worded and not whole.other else whole.other
    return replace(whole, start=first.start, end=first.end, numbers=numbers, other=other)


@cache
def _joiner() -> re.Pattern[str]:
    return re.compile(rf" ?(?:[-~]|{pattern('range')}) ?")


def _figure(kind: Kind, match: Match, text: str, *numbers: float, keys: tuple[str, ...] = ()) -> Figure:
    start, end = match.span()
    return Figure(kind, text[start:end], start, end, frozenset(numbers), frozenset(keys))


def _before(match: Match) -> str:
    return match.string[max(match.start() - 40, 0) : match.start()]


def _after(match: Match) -> str:
    return match.string[match.end() : match.end() + 24]


def _link(match: Match, text: str) -> Figure:
    key = re.sub(r"^(?:https?://)?(?:www\.)?", "", match[0]).partition("#")[0].rstrip("/")
    return _figure(Kind.LINK, match, text, keys=(key,))


def _date_keys(year: str | None, month: int, day: int) -> tuple[str, ...]:
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return ()
    number = int(year or 0)
    number += 2000 if number < 100 else -543 if number > 2400 else 0  # Thailand counts from 543 BC.
    return (f"{number}-" * bool(year) + f"{month:02}-{day:02}",)


def _date(match: Match, text: str) -> Figure | None:
    month, written = match["month"], text[slice(*match.span("month"))]
    if month.startswith("mar") and len(month) == 3 and written.islower():
        return None
    # In Vietnamese, "mai" is tomorrow and "may" a machine.
    if written == "may" or (month == "mai" and vocabulary.has("vietnamese", text[max(match.start() - 80, 0) : match.end() + 80].lower())):
        return None
    keys = _date_keys(match["year"], int(month) if month.isdigit() else value_of("months", month), int(match["day"]))
    return _figure(Kind.DATE, match, text, keys=keys) if keys else None


def _numeric_date(match: Match, text: str) -> Figure | None:
    first, second, year = int(match["first"]), int(match["second"]), match["year"]
    keys = _date_keys(year, second, first) + _date_keys(year, first, second)
    is_led = vocabulary.ends("date_before", _before(match))
    if not keys or (match[0] == "24/7" and not is_led) or not (year or match["mark"] == "/" or (is_led and _after(match)[:2] == ". " and match["mark"] == ".")):
        return None
    return replace(_figure(Kind.DATE, match, text, keys=keys), is_unsure=not (year or is_led))


def _day(match: Match, text: str) -> Figure | None:
    day = int(match["day"] or match["ordinal"])
    return replace(_figure(Kind.DATE, match, text, keys=(f"{day:02}",)), is_unsure=True) if 0 < day < 32 else None


def _weekday(match: Match, text: str) -> Figure | None:
    is_word = match[0] in ("sun", "sat", "wed", "mon", "minggu", "pazar") and text[match.start()].islower()
    figure = _figure(Kind.WEEKDAY, match, text, value_of("weekdays", match[0]))
    return None if is_word else replace(figure, is_unsure=len(match[0]) == 3 and match[0].isascii())


def _time(match: Match, text: str) -> Figure | None:
    hour, lead, mark = int(match["hour"]), match["lead"], match["mark"]
    minute = int(match["minute"] or match["past"] or 0) + 30 * bool(match["half"])
    part = f"{lead or ''} {match['part'] or ''}"
    is_morning, is_evening = vocabulary.has("morning", part), vocabulary.has("evening", part)
    is_marked = lead or mark or match["part"] or match["colon"] == ":" or (match["minute"] and re.search(r"(?:0\d|1\d)\.[03]0 ?- ?[12]\d\.[03]0(?! ?[€$£])", _before(match)[-8:] + match[0] + _after(match)[:10]))
    is_count = mark == "点" and re.search("[ぁ-ん]", _before(match) + _after(match))
    is_weight = mark == "g" and not (match["past"] or match["part"])
    is_word = match["part"] == "am" and re.match(r" [\0\d]", _after(match)) and " " in match[0]  # German for "on".
    if hour > 24 or minute > 59 or not is_marked or is_count or is_weight or is_word:
        return None
    is_plain = hour > 12 or match["hour"][0] == "0"
    hours = [hour % 12 + 12] if is_evening else [hour % 24] if is_plain else [hour % 12] if is_morning else [hour, (hour + 12) % 24]
    figure = _figure(Kind.TIME, match, text, *(each * HOUR + minute for each in hours))
    if mark in ("h", "giờ", "gio") and not part.strip():
        return replace(figure, other=_figure(Kind.PERIOD, match, text, hour * HOUR + minute))
    return figure


def _phone(match: Match, text: str) -> Figure | None:
    digits = re.sub(r"\D", "", match[0].replace("(0)", ""))
    is_dialled = re.match(r"[+(]|0\d|1[89]00[ .]?\d|8 \(|(?:\d-)?\d{3}[-.]\d{3,4}[-.]\d{4}$|1[568]\d\d-\d{4}$|\d{3} \d{3,4} \d{4}$", match[0])
    if not (is_dialled and 8 <= len(digits) <= 15) or re.fullmatch(r"[\d.]+[.,]000|\d\d\.\d\d ?- ?\d\d\.\d\d", match[0]):
        return None
    return _figure(Kind.PHONE, match, text, keys=(digits,))


def _code(match: Match, text: str) -> Figure | None:
    word, key = match[0], re.sub(r"[\W_]", "", match[0])
    is_measure = re.fullmatch(r"[\d-]+(?:[a-z]{1,7}|(?:-[a-z]+)+|(?:tr|k|jt|h|g|m|x)\d{1,4}[a-z]{0,3}(?:-\w+)?)|(?:x|rp|rm|rs|usd|eur|gbp|vnd)\d+[a-z]{0,2}|\d+[a-z]{1,2}-\d+[a-z]{1,2}\d{0,2}", word)
    is_mixed = re.search(r"\d", key) and not key.isdigit() and not is_measure
    is_long = key.isdigit() and len(key) >= 8 and not word.endswith("000") and (word.isdigit() or word.count("-") > 1)
    is_price = is_long and (vocabulary.starts("currency", _after(match)) or re.search(_SYMBOL, _before(match)[-2:]))
    is_code = is_mixed or is_long or (word[0] == "#" and len(key) > 2 and not key.isalpha())
    return _figure(Kind.CODE, match, text, keys=(key,)) if is_code and not is_price else None


def _capitals(match: Match, text: str) -> Figure | None:
    """Read a discount code that has no digits, such as FREESHIP."""
    if not text[match.start() : match.end()].isupper() or vocabulary.has("no_code", match[0]):
        return None
    return _figure(Kind.CODE, match, text, keys=(match[0],)) if vocabulary.ends("code", _before(match)) else None


def _percent(match: Match, text: str) -> Figure:
    if match["paid"]:  # In Chinese, 8折 means that 80% is paid.
        return _figure(Kind.PERCENT, match, text, round(100 - float("0." + match["paid"].replace(".", "")) * 100, 2))
    return _figure(Kind.PERCENT, match, text, *values_of(match["number"] or match["led"], 10 if match[0][-1] == "割" else 1))


def _amount(match: Match, text: str) -> Figure | None:
    unit, tail = match["unit"], match["tail"]
    is_letter = unit == "d" and len(match["number"]) < 3
    is_screen = re.fullmatch("[248]K", text[match.start() : match.end()])
    if not (match["sign"] or match["scale"] or unit) or is_letter or is_screen:
        return None
    scale = value_of("scales", match["scale"]) if match["scale"] else 1
    heads, extras = values_of(match["number"], scale), {scale / 2 if match["half"] else 0.0}
    if tail and match["small"]:
        extras = {int(tail) * value_of("scales", match["small"])}
    elif tail:
        extras = {int(tail) if scale == 10_000 and len(tail) > 2 else float("0." + tail.strip()) * scale}
    return _figure(Kind.AMOUNT, match, text, *(round(head + extra, 4) for head in heads for extra in extras))


def _period(match: Match, text: str) -> Figure | None:
    count, unit = match["number"], value_of("units", match["unit"])
    counts = values_of(count) if count[0].isdigit() else {float(value_of("numbers", count))}
    if max(counts) > (90 if match["unit"] == "p" else 1000) or (match["unit"] in ("an", "nam", "ora", "ay") and (max(counts) > 1 or not count.isdigit()) and not vocabulary.has("warranty", _before(match))):
        return None
    lengths = {each * unit for each in counts}
    lengths |= {each * 365 / 360 for each in lengths if each % (360 * vocabulary.DAY) == 0}
    figure = replace(_figure(Kind.PERIOD, match, text, *lengths), is_unsure=counts == {1})
    is_day = match["unit"] in ("日", "일") and count.isdigit()
    return replace(figure, other=_figure(Kind.DATE, match, text, keys=(count.zfill(2),))) if is_day else figure


def _number(match: Match, text: str) -> Figure:
    return _figure(Kind.NUMBER, match, text, *values_of(match[0]))


def _spelled(match: Match, text: str) -> Figure:
    return replace(_figure(Kind.NUMBER, match, text, value_of("numbers", match[0])), is_unsure=True)


@cache
def _rules() -> list[tuple[re.Pattern[str], Rule]]:
    return [(re.compile(expression), rule) for expression, rule in (*_identifier_and_date_rules(), *_number_rules())]


def _identifier_and_date_rules() -> Iterator[tuple[str, Rule]]:
    host = r"(?:[a-z\d-]{1,63}\.){1,5}"
    email = rf"[a-z\d._+-]{{1,64}}@{host}[a-z]{{2,12}}"
    link = rf"(?:https?://|www\.){_PATH}{{1,500}}|{host}(?:{_DOMAINS})(?![a-z\d])(?:/{_PATH}{{0,500}})?"
    yield rf"(?<![a-z\d._+-])(?:{email}|{link})(?<![.,;:!?`\]])", _link
    month, year = f"(?P<month>{pattern('months')})", r"(?:,? (?:de |năm |nam |พ\.ศ\. )?(?P<year>(?:19|20|25)\d\d)(?!\d))?"
    day = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|o)?"
    yield r"(?<![\da-z-])(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:t(?=\d)|(?![\d-]))", _date
    yield r"(?<!\d)(?:(?P<year>\d{4}) ?[年년] ?)?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日号일]?", _date
    yield rf"{_START}(?P<day>\d\d?) (?:tháng|thang|thg) (?P<month>\d\d?)(?![\d.,]?\d|[a-z%]| l[ầa]n| đ[ổ]i){year}", _date
    yield rf"{_START}(?<!\d:){day}(?:\.| of| de)? ?{month}(?! \d\d?(?![\d:h]| ?[ap]m)){year}", _date
    yield rf"{EDGE}{month}\.? {day}(?![\da-z%]|[.,:]\d){year}", _date
    yield r"(?<![\da-z+#-])(?<!\d[.,])(?:\+|\(\+?)?\d(?:[ .-]?\d{1,4}\)?| ?\(\d{1,4}\)(?=.\d)){2,8}+(?![a-z])", _phone_unless_date
    yield rf"{_START}(?<!/)(?P<first>\d\d?)(?P<mark>[/.-])(?P<second>\d\d?)(?:(?P=mark)(?P<year>(?:19|20|25)\d\d|(?<=/)\d\d))?(?![\d/a-z]|[.,]\d)", _numeric_date
    yield r"(?<![a-z\d#])#?[a-z\d]{1,40}+(?:[-_][a-z\d]{1,40}+){0,6}", _code
    yield r"(?<![a-z\d])[a-z]{4,20}(?![a-z\d])", _capitals
    yield rf"{EDGE}{pattern('weekdays')}(?!\d)", _weekday


def _phone_unless_date(match: Match, text: str) -> Figure | None:
    return None if re.match(r"\d\d[.-]\d\d[.-]20\d\d(?!\d)", match[0]) else _phone(match, text)


def _number_rules() -> Iterator[tuple[str, Rule]]:
    number, scale = f"(?P<number>{NUMBER})", pattern("scales")
    codes = vocabulary.currency_codes().lower()
    yield rf"{_START}{number} ?(?:{pattern('percent')}|割(?!引))|(?<!\d)%(?P<led>\d\d?)|(?<![\d.])(?P<paid>\d\.?\d?)折", _percent
    yield (
        rf"(?:(?P<sign>(?:r|us)?{_SYMBOL}|{EDGE}(?:{pattern('currency_before')}|{codes})) ?|{_START}){number}"
        rf"(?: ?(?P<scale>{scale})(?:(?P<tail>\d{{1,4}}(?!\d)|(?<!k) \d{{1,4}}(?= ?{scale}|[円원]|[.,]?$|[.,] | [ạa]\b)|(?<!k) \d{{3}}\b(?![.,]\d))"
        rf"(?: ?(?P<small>{scale}))?|(?P<half> r[ưu][ỡo]i))?)?"
        rf"(?:(?:,-)? ?(?P<unit>{_SYMBOL}(?!\d)|(?!đồng hồ|dong ho)(?:{pattern('currency')}|(?:{codes}|d){EDGE}(?!'))))?"
    ), _amount
    part = f"{pattern('morning')}|{pattern('evening')}"
    yield (
        rf"(?:{EDGE}(?P<lead>{pattern('hour_before')}|(?!{LETTER})(?:{part})) ?|{_START})(?P<hour>\d\d?)"
        rf"(?:(?P<colon>[:.])(?P<minute>\d\d)(?::\d\d(?:\.\d+)?)?(?:z|\+\d\d:?\d\d|(?<=:\d\d:\d\d)-\d\d:\d\d)?)?(?![.,]?\d)"
        rf"(?: ?(?P<mark>{pattern('hour_after')})(?![間间간])(?: ?(?P<past>[0-5]\d)(?![\d/]|[.,]\d)[分분p]?|(?P<half> r[ưu][ỡo]i|半| 반))?)?"
        rf"(?: ?(?P<part>{part}))?"
    ), _time
    yield rf"{EDGE}{pattern('day_before')} (?P<day>\d\d?)(?![\d.,]?\d| l[ầa]n)|(?<=the )(?P<ordinal>\d\d?)th\b", _day
    count = rf"(?P<number>{_START}(?:{NUMBER})|{EDGE}{pattern('numbers')})"
    yield rf"{count}[ -]?(?:{pattern('working')} )?(?P<unit>{pattern('units')})", _period
    yield rf"(?<!\d)(?:{NUMBER})", _number
    yield EDGE + pattern("numbers"), _spelled
