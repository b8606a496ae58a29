"""The shell's own words and built-in commands."""

import re
from collections.abc import Iterator, Sequence

from agents.policy.commands.effects import Access, Analyser, Concern, Effect, StartsProgram, UsesPath
from agents.policy.commands.usage import PLAIN, Usage
from agents.policy.commands.verdicts import Rule

_CHANGES_THE_SHELL = Concern("changes how the shell reads later commands", Rule.SYNTAX)


def _cd(argv: Sequence[str]) -> Iterator[Effect]:
    folders = PLAIN.split(argv).operands or ["~"]
    if len(folders) > 1:
        yield Concern("names more than one folder", Rule.SYNTAX)
    yield UsesPath(folders[0], Access.ENTER)


def _set(argv: Sequence[str]) -> Iterator[Effect]:
    if not all(re.fullmatch(r"[-+][eux]+", word) for word in argv):
        yield _CHANGES_THE_SHELL


def _export(argv: Sequence[str]) -> Iterator[Effect]:
    yield StartsProgram(argv) if all("=" in word for word in argv) else _CHANGES_THE_SHELL


def _command(argv: Sequence[str]) -> Iterator[Effect]:
    if argv[:1] not in (["-v"], ["-V"]):
        yield from Usage(flags="-p", operands="command")(argv)


REFUSED: dict[str, Analyser] = {
    "if then elif else fi for foreach while until do done case esac select repeat end function coproc "
    "{ } [[ ]] !": lambda _: [Concern("is control flow, so send plain commands", Rule.SYNTAX)],
    "eval source . trap fc r emulate sched zmodload autoload enable compgen": lambda _: [
        Concern("runs text that cannot be judged, so send the commands themselves", Rule.SYNTAX)
    ],
    "alias unalias builtin declare typeset local readonly integer float let read readarray mapfile getopts "
    "unset hash shopt setopt unsetopt disable functions noglob nocorrect print zstyle vared": lambda _: [
        _CHANGES_THE_SHELL
    ],
}
PROGRAMS: dict[str, Analyser] = {
    "cd chdir pushd": _cd,
    "set": _set,
    "export": _export,
    "command": _command,
    "exec": Usage(text="-a", flags="-c -l", operands="command"),
    "echo true false pwd sleep seq expr yes exit": lambda _: (),
    "printf": lambda argv: [_CHANGES_THE_SHELL] if argv and argv[0].startswith("-v") else [],
    "test [": lambda argv: [_CHANGES_THE_SHELL] if "-v" in argv else PLAIN(argv),
}
