"""Reads one shell word: removes its quotes, expands its braces, and finds its wildcards."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from agents.policy.commands.verdicts import Rule, UnreadableCommand
from console.text import N_

MAX_EXPANSIONS = 200
MAX_PATTERN_LENGTH = 300

_QUOTED = "\0"
_PIECE = re.compile(
    r"""(?P<plain>[^ \t\n|&;<>()'"\\`$]+ | \$(?![\w{(\[@*#?$!'"-]))
      | '(?P<single>[^']*)'
      | "(?P<double>(?:[^"\\]|\\.)*)"
      | \$'(?P<coded>(?:[^'\\]|\\.)*)'
      | \\(?P<escaped>.)""",
    re.VERBOSE | re.DOTALL,
)
_EXPANSION = re.compile(r"`[^`]*`?|\$\([^)]*\)*|\$\{[^}]*\}?|\$\w+|\$[\[@*#?$!-]")
_IN_DOUBLE_QUOTES = re.compile(rf'\\([$`"\\\n])|{_EXPANSION.pattern}')
_CODE = re.compile(r"\\(?:x([2-7][0-9a-fA-F])|([01][0-7]{2})|(.))", re.DOTALL)
_NAMED_CODES = {"t": "\t", "n": "\n", "\\": "\\", "'": "'", '"': '"'}
_BRACES = re.compile(
    r"\{(?:(?P<choices>[^{},]*,[^{}]*)|(?P<low>\d{1,9})\.\.(?P<high>\d{1,9})|(?P<letters>[a-z]\.\.[a-z]))\}"
)
_WILDCARD = re.compile(r"(\*+|\?|\[[!^]?(?:\[:[a-z]+:\]|[\w.,+@%-])+\])")
_HOME = re.compile(r"~(?:[a-z_][a-z0-9_-]*)?(?:/|\Z)")


@dataclass(frozen=True)
class Word:
    text: str
    spelling: str
    """The text, quoted so that every shell reads it alike."""
    is_glob: bool = False

    @classmethod
    def literal(cls, text: str) -> "Word":
        """Make a word that a shell will take exactly as it is."""
        return cls(text, "'" + text.replace("'", "'\\''") + "'")


@dataclass(frozen=True)
class Token:
    """A word without its quotes. `bare` is the same text with every quoted character blanked out."""

    text: str = ""
    bare: str = ""

    def __add__(self, other: "Token") -> "Token":
        return Token(self.text + other.text, self.bare + other.bare)

    def __getitem__(self, span: slice) -> "Token":
        return Token(self.text[span], self.bare[span])


def read_token(source: str, start: int) -> tuple[Token, int]:
    """Return the word that begins at `start`, and the position where it ends."""
    token, at = Token(), start
    while piece := _PIECE.match(source, at):
        text = _unquote(piece)
        token += Token(text, text if piece["plain"] else _QUOTED * len(text))
        at = piece.end()
    if expansion := _EXPANSION.match(source, at):
        raise _expansion_error(expansion[0])
    if source.startswith('$"', at):
        raise UnreadableCommand(source[at:], N_("is translated by some shells, so drop the $"))
    if source.startswith(("'", '"', "$'", "\\"), at):
        raise UnreadableCommand(source[at:], N_("has a quote or a backslash that is left open"), Rule.INVALID)
    return token, at


def _unquote(piece: re.Match[str]) -> str:
    if piece["double"]:
        return _IN_DOUBLE_QUOTES.sub(_unescape_in_double_quotes, piece["double"])
    if piece["coded"]:
        return _CODE.sub(_decode_escape, piece["coded"])
    if piece["escaped"]:
        return piece["escaped"].strip("\n")
    return piece["plain"] or piece["single"] or ""


def _unescape_in_double_quotes(found: re.Match[str]) -> str:
    if not found[1]:
        raise _expansion_error(found[0])
    return found[1].strip("\n")


def _decode_escape(code: re.Match[str]) -> str:
    hexadecimal, octal, name = code.groups()
    character = (
        _NAMED_CODES.get(name) if name else chr(int(hexadecimal, 16) if hexadecimal else int(octal, 8))
    )
    if not character or not (character.isprintable() or character in "\t\n"):
        raise UnreadableCommand(code[0], N_("is an escape that is not supported, so type the character"))
    return character


def _expansion_error(part: str) -> UnreadableCommand:
    """Refuse a variable or a substitution, whose value is not known until the command runs."""
    if part.startswith(("`", "$(")):
        return UnreadableCommand(part, N_("is a substitution, so run it first and write out its result"))
    return UnreadableCommand(part, N_("is a variable, so write out its value or put it in single quotes"))


def expand(token: Token) -> list[Word]:
    """Turn a token into words. Braces are expanded here, because `sh` would not expand them."""
    words: list[Word] = []
    waiting = [token]
    while waiting:
        current = waiting.pop()
        if braces := _BRACES.search(current.bare):
            before, after = current[: braces.start()], current[braces.end() :]
            waiting += reversed([before + choice + after for choice in _brace_choices(current, braces)])
        elif current.text or current is token:
            words.append(_make_word(current))
        if len(words) + len(waiting) > MAX_EXPANSIONS:
            raise UnreadableCommand(
                token.text, N_(f"expands to more than {MAX_EXPANSIONS} words"), Rule.INVALID
            )
    return words


def _brace_choices(token: Token, braces: re.Match[str]) -> Iterator[Token]:
    _refuse_long_pattern(token)
    before = token.bare[: braces.start()]
    if before.count("{") > before.count("}") or not braces[0].strip("{,}"):
        raise UnreadableCommand(token.text, N_("has nested or empty braces, so quote it or write it out"))
    if braces["choices"]:
        at = braces.start() + 1
        for choice in braces["choices"].split(","):
            yield token[at : at + len(choice)]
            at += len(choice) + 1
        return
    ends = braces[0][1:-1].split("..")
    first, last = (ord(end) if braces["letters"] else int(end) for end in ends)
    width = max(map(len, ends)) if any(re.match(r"0\d", end) for end in ends) else 0
    step = 1 if first <= last else -1
    for number in range(first, last + step, step)[: MAX_EXPANSIONS + 1]:
        text = chr(number) if braces["letters"] else f"{number:0{width}}"
        yield Token(text, text)


def _make_word(token: Token) -> Word:
    """Make a word in which everything is quoted except a leading `~` and the wildcards."""
    home = found[0] if (found := _HOME.match(token.bare)) else ""
    # Nobody means an option or a URL to match file names.
    is_text = token.text.startswith("-") or "://" in token.text
    if token.bare == ".*" or token.bare.endswith("/.*"):
        token = token[:-1] + Token("[!.]*", "[!.]*")  # Some shells count `..` as a match.
    bare = token.bare[len(home) :]
    pieces = [bare] if is_text else _WILDCARD.split(bare)
    text = spelling = home
    at = len(home)
    for index, piece in enumerate(pieces):
        if index % 2:
            wildcard = "*" if piece[0] == "*" else piece.replace("[^", "[!")
            text, spelling = text + wildcard, spelling + wildcard
        elif piece:
            plain = Word.literal(token.text[at : at + len(piece)])
            text, spelling = text + plain.text, spelling + plain.spelling
        at += len(piece)
    if len(pieces) > 1:
        _refuse_long_pattern(token)
        if any(map(_may_match_parent, text.split("/"))):
            raise UnreadableCommand(token.text, N_("matches “..” in some shells, so name the files"))
    return Word(text, spelling or "''", len(pieces) > 1)


def _refuse_long_pattern(token: Token) -> None:
    if len(token.text) > MAX_PATTERN_LENGTH:
        predicate = N_(f"is a pattern of more than {MAX_PATTERN_LENGTH} characters, so shorten or quote it")
        raise UnreadableCommand(token.text, predicate, Rule.INVALID)


def _may_match_parent(name: str) -> bool:
    return name.startswith(".") and name != ".." and ("[:" in name or fnmatchcase("..", name))
