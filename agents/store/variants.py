"""Works out which of a product's variants some words describe."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from agents.base.names import Token, Tokens, has_word, occurrences, same_name, tokens

Options = Mapping[str, str]

_SIZES = (
    ("xs", "extra small", "x small"),
    ("s", "small"),
    ("m", "medium"),
    ("l", "large"),
    ("xl", "extra large", "x large"),
    ("xxl", "2xl", "xx large"),
    ("xxxl", "3xl", "xxx large"),
)
_COLOURS = {
    "black": "đen",
    "white": "trắng",
    "brown": "nâu",
    "cream": "kem",
    "red": "đỏ",
    "yellow": "vàng",
    "orange": "cam",
    "pink": "hồng",
    "purple": "tím",
    "grey": "xám",
    "silver": "bạc",
    "green": "xanh lá",
    "blue": "xanh dương",
}
# A colour's name in the other language. Without "màu", a word such as "cam" may mean something else.
_TRANSLATED = {en: (f"màu {vi}",) for en, vi in _COLOURS.items()} | {vi: (en,) for en, vi in _COLOURS.items()}
# How people say an option such as "Logo: Yes".
_SWITCHES = {"yes": ("with", ""), "no": ("without", "no"), "có": ("có",), "không": ("không", "không có")}
_AROUND_OPTIONS = tokens("the in and with size color colour option variant màu cỡ số loại bản và")


@dataclass(frozen=True)
class Fit:
    """How well some words describe one variant."""

    whole: int
    """The number of words that name an option's value in full."""
    partly: int
    """The number of words that name part of a value, as "green" does of "Heather Green"."""
    unexplained: tuple[Token, ...]
    """The words that match no option."""
    said: dict[str, Tokens]
    """The words that matched each option, by the option's name."""

    @property
    def closeness(self) -> tuple[int, int]:
        return self.whole + self.partly, self.whole


def label(options: Options) -> str:
    """Join a variant's option values into a label. A value such as "Yes" gets its option's name in front."""
    parts = (
        f"{name}: {value}" if value.casefold() in _SWITCHES else value for name, value in options.items()
    )
    return " / ".join(parts)


def fit(options: Iterable[tuple[str, str]], words: Tokens) -> Fit:
    """Match words against a variant's options, given as pairs of name and value.

    Each option explains one run of words, so "black white" does not fully fit any one colour.
    """
    options = list(options)
    free = set(range(len(words)))
    whole = partly = 0
    runs = [(name, *run) for name, value in options for run in _runs(name, value, words)]
    said: dict[str, Tokens] = {}
    for name, run, in_full in sorted(runs, key=lambda each: (-len(each[1]), not each[2])):
        if name not in said and free.issuperset(run):
            said[name] = words[run.start : run.stop]
            free -= set(run)
            whole += len(run) * in_full
            partly += len(run) * (not in_full)
    harmless = [*_AROUND_OPTIONS, *tokens(" ".join(dict(options)))]
    left = (words[index] for index in sorted(free))
    return Fit(whole, partly, tuple(word for word in left if not has_word(harmless, word)), said)


def matching_indexes(variants: Sequence[Options], text: str) -> list[int]:
    """Return the indexes of the variants that best explain every word of `text`. Empty text matches all."""
    for is_label in (lambda a, b: a.casefold() == b.casefold(), same_name):
        if exact := [i for i, options in enumerate(variants) if text and is_label(text, label(options))]:
            return exact
    words = tokens(text)
    fits = {index: fit(options.items(), words) for index, options in enumerate(variants)}
    complete = {index: each.closeness for index, each in fits.items() if not each.unexplained}
    best = max(complete.values(), default=None)
    return [index for index, closeness in complete.items() if closeness == best]


def _runs(name: str, value: str, words: Tokens) -> Iterator[tuple[range, bool]]:
    """Yield each run of words that matches an option's value, and whether it matches in full."""
    plain = value.casefold().replace("-", " ")
    size = next((spellings for spellings in _SIZES if plain in spellings), ())
    switch = (f"{word} {name}" for word in _SWITCHES.get(plain, ()))
    for spelling in (value, *size, *switch, *_TRANSLATED.get(plain, ())):
        yield from ((run, True) for run in occurrences(tokens(spelling), words))
    parts = () if size else tokens(value)  # "Large" is no part of "X-Large".
    for start in range(len(words)):
        for offset in range(len(parts)):
            length = 0
            for word, part in zip(words[start:], parts[offset:], strict=False):
                if not word.means(part):
                    break
                length += 1
            if length:
                yield range(start, start + length), False
