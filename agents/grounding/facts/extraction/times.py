"""Reads dates, weekdays, clock times and periods."""

import re
from dataclasses import replace

from agents.grounding.facts import vocabulary
from agents.grounding.facts.extraction.numbers import NUMBER, values_of
from agents.grounding.facts.extraction.rules import NUMBER_END, NUMBER_START, Hit, Rule
from agents.grounding.facts.figures import DAY, HOUR, YEAR, Figure, Kind
from agents.grounding.facts.vocabulary import LETTER, WORD_EDGE, pattern, value_of

BUDDHIST_ERA = 543  # Thailand's years are this far ahead.
MAX_PERIOD_COUNT = 1000  # "2027年" is a year, and no period.
_YEAR = r"(?:19|20|25)\d\d"
_DOTTED_HOURS = re.compile(r"[01]\d\.[03]0 ?- ?[12]\d\.[03]0(?! ?[€$£])")


def date_rules() -> list[Rule]:
    """Match "2027-03-04", "3月4日", "4 tháng 3", "4th of March" and "March 4, 2027"."""
    day, month = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|o)?", f"(?P<month>{pattern('months')})"
    year = rf"(?:,? (?:{pattern('year_before')} )?(?P<year>{_YEAR})(?!\d))?"
    forms = [
        rf"(?<![\da-z-])(?P<year>{_YEAR})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:t(?=\d)|(?![\d-]))",
        r"(?<!\d)(?:(?P<year>\d{4}) ?[年년] ?)?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日号일]?",
        rf"{NUMBER_START}{day} (?:tháng|thang|thg) (?P<month>\d\d?){NUMBER_END}(?![a-z%]| lần| đổi){year}",
        rf"{NUMBER_START}(?<!\d:){day}(?:\.| of| de)? ?{month}(?! \d\d?(?![\d:h]|\.\d| ?[ap]m)){year}",
        rf"{WORD_EDGE}{month}\.? {day}(?![\da-z%]|[.,:]\d| {pattern('scales')}){year}",
    ]
    return [Rule(form, _read_date) for form in forms]


def _read_date(hit: Hit) -> Figure | None:
    name = hit["month"]
    if _is_everyday_word(name, hit):
        return None
    month = int(name) if name.isdigit() else value_of("months", name)
    keys = _date_keys(hit["year"], month, int(hit["day"]))
    return hit.figure(Kind.DATE, keys=keys) if keys else None


def _is_everyday_word(name: str, hit: Hit) -> bool:
    """Whether the name of a month or a weekday has another meaning here, as "may" and "sun" can."""
    if name == "mai":  # May in French and German, and tomorrow in Vietnamese.
        return vocabulary.has("vietnamese", f"{hit.before} {hit.after}")
    return name in hit.written and bool(re.fullmatch(pattern("needs_capital"), name))


def _date_keys(year: str, month: int, day: int) -> list[str]:
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return []
    if not year:
        return [f"{month:02}-{day:02}"]
    number = int(year if len(year) == 4 else f"20{year}")
    if number >= 2500:
        number -= BUDDHIST_ERA
    return [f"{number}-{month:02}-{day:02}"]


def numeric_date_rule() -> Rule:
    """Match "4/3" and "04.03.2027", whose day and month may be in either order."""
    day_and_month = r"(?P<first>\d\d?)(?P<mark>[/.-])(?P<second>\d\d?)"
    year = rf"(?:(?P=mark)(?P<year>{_YEAR}|(?<=/)\d\d))?"
    return Rule(rf"{NUMBER_START}(?<!/){day_and_month}{year}(?![/a-z]){NUMBER_END}", _read_numeric_date)


def _read_numeric_date(hit: Hit) -> Figure | None:
    first, second, year = int(hit["first"]), int(hit["second"]), hit["year"]
    keys = _date_keys(year, second, first) + _date_keys(year, first, second)
    is_introduced = vocabulary.ends("date_before", hit.before)
    if hit["mark"] == "/":
        is_date = is_introduced or hit[0] != "24/7"
    else:  # Without a year, only German's "am 4.3." differs from a decimal or a range.
        is_date = is_introduced and hit["mark"] == "." and hit.after.startswith(". ")
    if keys and (year or is_date):
        return hit.figure(Kind.DATE, keys=keys, is_doubtful=not (year or is_introduced))
    return None


def day_rule() -> Rule:
    """Match a day without its month: "ngày 12" or "the 12th"."""
    introduced = rf"{WORD_EDGE}{pattern('day_before')} (?P<day>[0-3]?\d){NUMBER_END}(?! l[ầa]n)"
    return Rule(rf"{introduced}|(?<=the )(?P<ordinal>[0-3]?\d)th\b", _read_day)


def _read_day(hit: Hit) -> Figure:
    return hit.figure(Kind.DATE, keys=[(hit["day"] or hit["ordinal"]).zfill(2)], is_doubtful=True)


def weekday_rule() -> Rule:
    return Rule(rf"{WORD_EDGE}{pattern('weekdays')}(?!\d)", _read_weekday, needs_digit=False)


def _read_weekday(hit: Hit) -> Figure | None:
    if _is_everyday_word(hit[0], hit):
        return None
    is_abbreviated = bool(re.fullmatch("[a-z]{3}", hit[0]))
    return hit.figure(Kind.WEEKDAY, [value_of("weekdays", hit[0])], is_doubtful=is_abbreviated)


def clock_rule() -> Rule:
    """Match "17:15", "5pm", "9h30", "jam 5 sore" and "午後7時"."""
    day_part = f"{pattern('morning')}|{pattern('evening')}"
    lead = rf"{WORD_EDGE}(?P<lead>{pattern('hour_before')}|(?!{LETTER})(?:{day_part})) ?"
    seconds_and_zone = r"(?::\d\d(?:\.\d+)?)?(?:z|\+\d\d:?\d\d|(?<=:\d\d:\d\d)-\d\d:\d\d)?"
    digits = rf"(?P<hour>\d\d?)(?:(?P<mark>[:.])(?P<minute>[0-5]\d){seconds_and_zone})?{NUMBER_END}"
    past = rf" ?(?P<past>[0-5]\d)(?!/){NUMBER_END}[分분p]?| ?(?P<half>{pattern('half')})"
    unit = rf" ?(?P<unit>{pattern('hour_after')})(?![間间간])(?:{past})?"
    return Rule(rf"(?:{lead}|{NUMBER_START}){digits}(?:{unit})?(?: ?(?P<part>{day_part}))?", _read_clock)


def _read_clock(hit: Hit) -> Figure | None:
    hour, day_part = int(hit["hour"]), f"{hit['lead']} {hit['part']}".strip()
    if hour > 24 or not _is_clock_time(hit):
        return None
    minute = HOUR // 2 if hit["half"] else int(hit["minute"] or hit["past"] or 0)
    if vocabulary.has("evening", day_part):
        hours = [hour % 12 + 12]
    elif hour > 12 or hit["hour"].startswith("0"):
        hours = [hour % 24]
    else:
        hours = [hour % 12] if vocabulary.has("morning", day_part) else [hour, (hour + 12) % 24]
    figure = hit.figure(Kind.TIME, (each * HOUR + minute for each in hours))
    if hit["unit"] in vocabulary.table("units") and not day_part:
        return replace(figure, alternative=hit.figure(Kind.PERIOD, [hour * HOUR + minute]))
    return figure


def _is_clock_time(hit: Hit) -> bool:
    if hit["unit"] == "g":  # Grams, unless it is like the Vietnamese "9g30".
        return bool(hit["past"] or hit["part"])
    if hit["unit"] == "点":  # Japanese, which has kana, counts goods with it.
        return not re.search("[ぁ-ん]", hit.before + hit.after)
    if hit[0].endswith(" am") and re.match(r" [\0\d]", hit.after):  # German for "on", before a date.
        return False
    if hit["lead"] or hit["unit"] or hit["part"] or hit["mark"] == ":":
        return True
    return bool(hit["minute"] and _DOTTED_HOURS.search(hit.before[-8:] + hit[0] + hit.after[:10]))


def period_rule() -> Rule:
    """Match "30-day", "two weeks" and "3 business days"."""
    count = rf"(?P<digits>{NUMBER_START}{NUMBER})|{WORD_EDGE}(?P<word>{pattern('numbers')})"
    unit = rf"(?:{pattern('working')} )?(?P<unit>{pattern('units')})(?: ?(?P<half>{pattern('half')}))?"
    return Rule(rf"(?:{count})[ -]?{unit}", _read_period, needs_digit=False)


def _read_period(hit: Hit) -> Figure | None:
    counts = values_of(hit["digits"]) if hit["digits"] else {float(value_of("numbers", hit["word"]))}
    counts = {each + 0.5 for each in counts} if hit["half"] else counts
    is_ambiguous = re.fullmatch(pattern("ambiguous_unit"), hit["unit"])
    if max(counts) > MAX_PERIOD_COUNT or (is_ambiguous and not vocabulary.has("warranty", hit.before)):
        return None
    lengths = {count * value_of("units", hit["unit"]) for count in counts}
    lengths |= {length / YEAR * 365 * DAY for length in lengths if length % YEAR == 0}
    figure = hit.figure(Kind.PERIOD, lengths, is_doubtful=counts == {1})
    if hit["digits"] and hit["unit"] in ("日", "일"):  # Either "5 days" or "the 5th".
        return replace(figure, alternative=hit.figure(Kind.DATE, keys=[hit["digits"].zfill(2)]))
    return figure
