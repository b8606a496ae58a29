"""Parses the part of the POSIX shell grammar that can be judged: lists and pipelines of simple commands.

    script  := command (("|" | "&&" | "||" | ";" | newline) command)*
    command := (assignment | redirect)* (word | redirect)*

Every character is accounted for; whatever else the grammar of a shell has is refused by name.
tree-sitter-bash does not serve here: it drops words, and reads the line after a three-stage
pipeline as arguments of the last stage.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from agents.policy.commands.verdicts import Rule, UnreadableCommand
from agents.policy.commands.words import Token, Word, expand, read_token
from console.text import N_

MAX_WORDS = 5_000
ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\+?=")

# Control characters except tab and newline, and those that hide or reorder text for whoever approves it.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    r"\ud800-\udfff\U000e0000-\U000e007f]"
)
_BLANK = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r"[<>=]\(|<<<|<<-?|&>>?|[0-9]*(?:>>|>\||[<>]&|<>|[<>](?![(<]))|&&|\|[|&]?|;;|[;&()\n]")
_JOINERS = ("|", "|&", "&&", "||", ";", "\n")
_REFUSED = {
    "&": N_("starts a background job, which would outlive the call"),
    ";;": N_("is control flow, so send plain commands"),
    **dict.fromkeys(("<(", ">(", "=("), N_("is a process substitution, so use a pipe or a file")),
    **dict.fromkeys(("<<", "<<-", "<<<"), N_("is a here-document, so write the text to a file first")),
    **dict.fromkeys("()", N_("makes a subshell or a function, so quote it or send plain commands")),
}
_FUNCTION = re.compile(r"(?:function\s+([^\s(){};|&]+)|([^\s(){};|&]+)\s*\(\s*\))")
# Each shell has its own version of these, and some evaluate their arguments.
_BUILT_IN = {"echo": "/bin/echo", "printf": "/usr/bin/printf", "test": "/usr/bin/test", "[": "/usr/bin/["}


@dataclass(frozen=True)
class Redirect:
    operator: str
    """The operator, with its stream if one was named: `2>>`. One that ends in `&` names no file."""
    target: Word


@dataclass
class Command:
    joiner: str = ""
    """The operator between the previous command and this one, such as `|`."""
    assignments: list[str] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.assignments or self.words or self.redirects)


def parse(source: str) -> list[Command]:
    """Split a script into simple commands. Raises `UnreadableCommand` on any other syntax."""
    if invisible := _INVISIBLE.search(source):
        raise UnreadableCommand(
            invisible[0], N_("is a control or invisible character, so remove it"), Rule.INVALID
        )
    commands, words = [Command()], 0
    tokens = _tokens(source)
    for token in tokens:
        command = commands[-1]
        if isinstance(token, Token):
            words += _add_word(command, token)
        elif token not in _JOINERS:
            command.redirects += _redirects(token, next(tokens, ""))
        elif command:
            if token == "|&":
                command.redirects.append(_ERRORS_TO_OUTPUT)
            commands.append(Command({"|&": "|", "\n": ";"}.get(token, token)))
        elif token != "\n":
            raise UnreadableCommand(token, N_("has no command before it"), Rule.INVALID)
        if words > MAX_WORDS:
            raise too_many_words()
    if not commands[-1] and (joiner := commands.pop().joiner) not in ("", ";"):
        raise UnreadableCommand(joiner, N_("has no command after it"), Rule.INVALID)
    return commands


def too_many_words() -> UnreadableCommand:
    return UnreadableCommand("", N_(f"comes to more than {MAX_WORDS:,} words, so split it"), Rule.INVALID)


def _tokens(source: str) -> Iterator[Token | str]:
    """Yield each word as a `Token`, and each operator as a string."""
    at, starts_command = 0, True
    while (blank := _BLANK.match(source, at)) and (at := blank.end()) < len(source):
        if starts_command:
            _refuse_function(source, at)
        token: Token | str
        if operator := _OPERATOR.match(source, at):
            token, at = operator[0], operator.end()
            if token in _REFUSED:
                raise UnreadableCommand(token, _REFUSED[token])
        else:
            token, at = read_token(source, at)
        starts_command = token in _JOINERS
        yield token


def _refuse_function(source: str, at: int) -> None:
    if not (function := _FUNCTION.match(source, at)) or re.search(r"""['"\\$`]""", function[0]):
        return
    name, body = function[1] or function[2], "".join(source[function.end() :].split())
    if f"{name}|{name}" in body or f"{name}&{name}" in body:
        raise UnreadableCommand(source[at:], N_("is a fork bomb"), Rule.HARD_BLOCK)
    raise UnreadableCommand(function[0], N_("defines a function, so send plain commands"))


def _add_word(command: Command, token: Token) -> int:
    """Add a token to the command, and return how many words it expanded to."""
    if not command.words and ASSIGNMENT.match(token.bare):
        command.assignments.append(token.text)
        return 1
    words = expand(token)
    if not command.words and len(words) != 1:
        raise UnreadableCommand(token.text, N_("hides the program in braces, so write it out"))
    command.words += words
    return len(words)


_ERRORS_TO_OUTPUT = Redirect("2>&", Word("1", "1"))


def _redirects(operator: str, token: Token | str) -> list[Redirect]:
    if not isinstance(token, Token):
        raise UnreadableCommand(operator, N_("has no file after it"), Rule.INVALID)
    part, targets = operator + token.text, expand(token)
    if operator.endswith("&") and re.fullmatch(r"[0-9-]", token.text) and len(operator) <= 3:
        return [Redirect(operator, Word(token.text, token.text))]
    if (
        len(targets) != 1
        or targets[0].is_glob
        or re.match(r"\d\d|\d?<&|\d>&|>&\d+\Z", part)
        or token.text.startswith(("/dev/tcp/", "/dev/udp/"))
    ):
        raise UnreadableCommand(part, N_("means different things to different shells, so name one file"))
    if "&" in operator:
        return [Redirect(operator.strip("&"), targets[0]), _ERRORS_TO_OUTPUT]
    return [Redirect(operator.rstrip("|"), targets[0])]


def write(commands: list[Command]) -> str:
    """Write commands as a script in which a shell interprets only operators, wildcards and `~`."""
    return " ".join(part for command in commands for part in _parts(command) if part)


def _parts(command: Command) -> Iterator[str]:
    yield command.joiner
    for assignment in command.assignments:
        name, _, value = assignment.partition("=")
        yield f"{name}={Word.literal(value).spelling}"
    # Given only a redirect, zsh would run `cat`.
    program, *arguments = command.words or [Word.literal(":")]
    yield (Word.literal(_BUILT_IN[program.text]) if program.text in _BUILT_IN else program).spelling
    yield from (word.spelling for word in arguments)
    yield from (redirect.operator + redirect.target.spelling for redirect in command.redirects)
