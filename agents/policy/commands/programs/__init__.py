"""Looks up what a program does with its arguments. Each module here has the table for one kind of program."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from agents.policy.commands.effects import Effect
from agents.policy.commands.programs import (
    files,
    filters,
    git,
    interpreters,
    launchers,
    network,
    openclaw,
    packages,
    shell,
    system,
)
from agents.policy.commands.usage import PLAIN, by_name

_NEVER_RUN = by_name(system.BLOCKED | shell.REFUSED)
_KINDS = (files, filters, git, interpreters, launchers, network, openclaw, packages, shell, system)
_ANALYSERS = by_name({names: analyser for kind in _KINDS for names, analyser in kind.PROGRAMS.items()})
_RUN_ANY_CODE = {*by_name(interpreters.PROGRAMS), *by_name(packages.PROGRAMS), *filters.AWKS.split(), "make"}
_REACH_THE_NETWORK = {*by_name(network.PROGRAMS), *by_name(packages.PROGRAMS), "git", "clawhub"}
_VARIANT = re.compile(r"(mkfs|newfs)[._].*|([a-z]+)-?\d[\d.]*[a-z]?")

KNOWN_PROGRAMS = tuple(sorted(name for name in _ANALYSERS if name[0].isalnum()))


def _family(program: str) -> str:
    """Return the name that a program is listed under, such as `python` for `/usr/bin/python3.12`."""
    name = posixpath.basename(program).lower().partition("@")[0]
    if name in _ANALYSERS or not (variant := _VARIANT.fullmatch(name)):
        return name
    return variant[1] or variant[2]


def runs_any_code(program: str) -> bool:
    return _family(program) in _RUN_ANY_CODE


def reaches_the_network(program: str) -> bool:
    return _family(program) in _REACH_THE_NETWORK


def effects_of(argv: Sequence[str]) -> Iterable[Effect]:
    """Return what a command would do. An unknown program is taken to read each of its arguments as a path."""
    name, arguments = _family(argv[0]), list(argv[1:])
    if name in _NEVER_RUN:
        return _NEVER_RUN[name](arguments)
    if arguments in (["--help"], ["--version"]):
        return ()
    return _ANALYSERS.get(name, PLAIN)(arguments)


def known_output(argv: Sequence[str]) -> str:
    """Return what `echo` or `printf` would send down a pipe, or an empty string for any other program."""
    if not argv or _family(argv[0]) not in ("echo", "printf"):
        return ""
    words = (word for word in argv[1:] if not re.fullmatch(r"-[neE]+|%s(\\n)?", word))
    return " ".join(words).replace("\\n", "\n")
