"""Programs that run code. Running a file is allowed; inline code, or code from a pipe, asks first."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from agents.policy.commands.effects import (
    INLINE,
    INSTALLS,
    OVERWRITES,
    Analyser,
    Concern,
    Effect,
    RunsScript,
    UsesPath,
)
from agents.policy.commands.programs.packages import PIP
from agents.policy.commands.usage import PLAIN, Usage, by_name
from console.text import N_

_SERVES = N_("opens a server")
_PYTHON = Usage(
    text="-m -W -X --check-hash-based-pycs",
    code="-c",
    flags="-[bBdEIOPqRsSuvx]",
    risky={"-i": INLINE},
    unless="-V -h --version --help",
    operands="program",
    instead="-c -m",
)
_MODULES = by_name(
    {
        "pip pip.__main__": PIP,
        "ensurepip venv virtualenv pipx uv poetry pipenv": Usage(risk=INSTALLS),
        "timeit code pdb asyncio runpy cProfile profile trace sqlite3": Usage(risk=INLINE),
        "zipfile tarfile": Usage(risk=OVERWRITES, unless="-l -t --list --test"),
        "gzip zipapp": Usage(risk=OVERWRITES),
        "json.tool json": Usage(text="--indent", operands="read write"),
        "http.server smtpd": Usage(risk=_SERVES),
    }
)
_NODE = Usage(
    text="-C --conditions --input-type --title --run --test-name-pattern --test-reporter",
    read="-r --require --import --loader --experimental-loader --env-file",
    code="-e --eval",
    flags="-c --check --no-* --trace-* --experimental-* --enable-source-maps --expose-gc --watch --inspect*",
    risky={"-p -i --print --interactive": INLINE},
    unless="-v -h --version --help --test",
    operands="program",
    instead="-e -p --eval --print --run",
)
_SHELL = Usage(
    text="-o -O --emulate",
    read="--rcfile --init-file",
    flags="-[a-zA-Z] --login --noprofile --norc --posix --no-rcs",
    operands="program",
)


def _python(argv: Sequence[str]) -> Iterator[Effect]:
    # Python's own options end with the module's name; the rest are the module's.
    for end, word in islice(enumerate(argv, 1), 20):
        own = _PYTHON.split(argv[:end])
        if own.values("-m") and not own.operands and word != "--":
            yield from _PYTHON.effects(own)
            yield from _MODULES.get(own.values("-m")[0], PLAIN)(argv[end:])
            return
    arguments = _PYTHON.split(argv)
    yield from _PYTHON.effects(arguments)
    if arguments.has("-m"):
        yield Concern("has too many options to tell which module it runs")
    if re.match(r"(\S*/)?setup\.py (.* )?(install|develop)\b", " ".join(arguments.operands)):
        yield Concern(INSTALLS)


def _node(argv: Sequence[str]) -> Iterator[Effect]:
    arguments = _NODE.split(argv)
    if arguments.has("-p --print"):  # Its code is the first operand.
        del arguments.operands[:1]
    yield from _NODE.effects(arguments)
    if any(module.lower().startswith(("data:", "http")) for module in arguments.values(_NODE.read)):
        yield Concern(INLINE)


def _shell(argv: Sequence[str]) -> Iterator[Effect]:
    arguments = _SHELL.split([f"-{word[1:]}" if word.startswith("+") else word for word in argv])
    if arguments.has("-c --command"):
        yield Concern(INLINE)
        yield from map(RunsScript, [*arguments.values("--command"), *arguments.operands[:1]])
        yield from map(UsesPath, arguments.operands[1:])
        return
    if arguments.has("-s"):
        arguments.operands.insert(0, "-")
    yield from _SHELL.effects(arguments)
    if arguments.operands[:1] in ([], ["-"], ["/dev/stdin"]):
        yield RunsScript(None)


def _interpreter(code: str, risky: str = "") -> Usage:
    return Usage(
        code=code,
        flags="-[a-zA-Z] --vanilla",
        risky={risky: INLINE},
        unless="-v",
        operands="program",
        instead=code,
    )


PROGRAMS: dict[str, Analyser] = {
    "python python3 pypy": _python,
    "node nodejs tsx ts-node": _node,
    "sh bash zsh dash ash ksh mksh csh tcsh fish": _shell,
    "perl": _interpreter("-e -E", "-i -M -m -d"),
    "ruby lua luajit rscript julia osascript": _interpreter("-e", "-i"),
    "php": _interpreter("-r -R -B -E", "-a -S"),
    "tclsh expect pwsh": _interpreter("-c -C -e -E"),
    "deno bun": Usage(
        code="-e -p --eval --print",
        subcommands={
            "run test check lint": Usage(flags="-A --allow-*", operands="program", unless="-h"),
            "eval repl exec": Usage(risk=INLINE, operands="text"),
            "*": Usage(risk=INSTALLS),
        },
    ),
    "sqlite3 psql mysql redis-cli": Usage(risk=INLINE),
}
