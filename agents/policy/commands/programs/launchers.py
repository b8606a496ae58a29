"""Programs that start another program, which is then judged too."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from agents.policy.commands.effects import (
    CHANGES,
    STARTS,
    Analyser,
    Concern,
    Effect,
    RunsScript,
    StartsProgram,
)
from agents.policy.commands.usage import TEXT, Usage
from agents.policy.commands.verdicts import Rule
from console.text import N_

_AS_ANOTHER_USER = N_("runs as another user")
_ENV = Usage(
    text="-u -a -S --unset --argv0 --split-string",
    enter="-C --chdir",
    flags="-i -v --ignore-environment --null",
    operands="command",
)
_XARGS = Usage(
    text="-I -n -P -L -d -E -s -i= -l= -e= --replace= --max-args --max-procs --max-lines= --delimiter",
    read="-a --arg-file",
    flags="-[rtpxo] --null --no-run-if-empty --verbose",
    risk=STARTS,
    operands="command",
)
_KEYS = Usage(text="-t -N -c", flags="-[lRXFKM]", operands="script")
_ENTER = re.compile(r"(?i)enter|kpenter|c-[mj]|\^[mj]")
_OTHER_KEY = re.compile(r"(?i)[cms]-.+|\^.|escape|tab|bspace|up|down|left|right|home|end|[np]page|f\d+")
_ANSWER = re.compile(r"(?i)\s*+(y|n|q|yes|no|\d+)?\s*")


def _env(argv: Sequence[str]) -> Iterator[Effect]:
    arguments = _ENV.split(argv)
    if split := arguments.values("-S --split-string"):
        yield from (Concern(STARTS), RunsScript(" ".join([*split, *arguments.operands])))
        arguments.operands.clear()
    yield from _ENV.effects(arguments)


def _xargs(argv: Sequence[str]) -> Iterator[Effect]:
    for effect in _XARGS(argv):
        yield replace(effect, takes_input=True) if isinstance(effect, StartsProgram) else effect


def _send_keys(argv: Sequence[str]) -> Iterator[Effect]:
    """Judge what tmux types into a pane as shell text, unless it is a special key or a prompt's answer."""
    arguments = _KEYS.split(argv)
    yield Concern("types into another program")
    if arguments.has("-H"):
        yield Concern("gives its keys as codes, so write them out", Rule.SYNTAX)
    keys = ("\n" if _ENTER.fullmatch(key) else " " if key == "Space" else key for key in arguments.operands)
    typed = [key for key in keys if not _OTHER_KEY.fullmatch(key)]
    if not _ANSWER.fullmatch("".join(typed)):
        # tmux puts nothing between them, though whoever wrote them may think that it does.
        yield from (RunsScript("".join(typed)), RunsScript(" ".join(typed)))


def _new_pane(argv: Sequence[str]) -> Iterator[Effect]:
    usage = Usage(
        text="-s -n -t -x -y -l -F -T", enter="-c", read="-e", flags="-[a-zA-Z]", operands="command"
    )
    arguments = usage.split(argv)
    yield StartsProgram(arguments.values("-e"))
    for effect in usage.effects(arguments):
        # One word goes to a shell, and several are run as they are.
        yield (
            RunsScript(effect.argv[0])
            if isinstance(effect, StartsProgram) and len(effect.argv) == 1
            else effect
        )


_TMUX = Usage(
    text="-L",
    read="-S",
    run="-c",
    code="-f",
    flags="-u -v -V -N",
    subcommands={
        "ls list-sessions lsw list-windows lsp list-panes lsc list-clients lsb list-buffers list-keys has "
        "has-session capturep capture-pane display display-message show show-options showb show-buffer info "
        "selectw select-window selectp select-pane rename rename-session renamew rename-window resizep "
        "resize-pane select-layout a attach attach-session detach detach-client start-server wait-for": TEXT,
        "new new-session neww new-window splitw split-window": _new_pane,
        "respawnp respawn-pane respawnw respawn-window popup display-popup run run-shell if if-shell pipep "
        "pipe-pane": lambda argv: [Concern(STARTS), *_new_pane(argv)],
        "send send-key send-keys": _send_keys,
        "kill-server kill-session killw kill-window killp kill-pane": Usage(risk=N_("stops processes")),
        "*": Usage(risk=CHANGES),
    },
)


def _tmux(argv: Sequence[str]) -> Iterator[Effect]:
    for word in argv:
        for script in re.findall(r"#\(([^)]*)", word):  # In a format, this runs a shell.
            yield from (Concern(STARTS), RunsScript(script))
    # A word that ends in a semicolon ends one of tmux's own commands.
    words = [part for word in argv for part in ([word[:-1], ";"] if word[1:].endswith(";") else [word])]
    for is_separator, command in groupby(words, lambda word: word == ";"):
        if not is_separator:
            yield from _TMUX(list(command))


PROGRAMS: dict[str, Analyser] = {
    "env": _env,
    "xargs": _xargs,
    "tmux": _tmux,
    "nice": Usage(text="-n --adjustment", operands="command"),
    "ionice": Usage(text="-c -n --class --classdata", flags="-t", operands="command"),
    "stdbuf": Usage(text="-i -o -e --input --output --error", operands="command"),
    "time": Usage(text="-f --format", write="-o --output", flags="-p -v -a --verbose", operands="command"),
    "timeout": Usage(
        text="-s -k --signal --kill-after",
        flags="-v --verbose --foreground --preserve-status",
        operands="text command",
    ),
    "taskset chrt": Usage(flags="-[acfrobi]", operands="text command"),
    "flock": Usage(text="-w -E --timeout", flags="-[nsxuo] --nonblock", operands="read command"),
    "busybox toybox": Usage(flags="--list", operands="command"),
    "nohup setsid": Usage(
        flags="-f -w", risk=N_("starts a program that outlives the call"), operands="command"
    ),
    "sudo doas pkexec run0": Usage(
        text="-u -g -p -C -T -U --user --group",
        enter="-D --chdir",
        flags="-[AbEHiknPSsvl] --login --shell --preserve-env --non-interactive",
        risk=_AS_ANOTHER_USER,
        operands="command",
    ),
    "su": Usage(text="-s -g", run="-c --command --session-command", risk=_AS_ANOTHER_USER, operands="text"),
    "runuser": Usage(text="-u -g -l", run="-c --command", risk=_AS_ANOTHER_USER, operands="command"),
    "chroot": Usage(risk=STARTS, operands="enter command"),
    "strace ltrace": Usage(text="-e -s -p", write="-o", flags="-[fctT]", risk=STARTS, operands="command"),
    "unshare nsenter systemd-run fakeroot setpriv prlimit unbuffer valgrind": Usage(
        risk=STARTS, operands="command"
    ),
    "watch": Usage(text="-n --interval", flags="-[dtbegcx]", operands="script"),
    "parallel": Usage(text="-j --jobs", flags="-k", risk=STARTS, operands="script"),
    "script": Usage(run="-c --command", risk=STARTS, operands="write"),
    "screen": Usage(text="-S", flags="-[dmlsL]", operands="script"),
    "make": Usage(text="-j=", read="-f -C", code="--eval -E", operands="read"),
    "docker podman kubectl": Usage(
        subcommands={
            "ps images logs inspect version info stats get describe": TEXT,
            "exec run": Usage(
                text="-e -u -w -v -p -n --name --user",
                flags="-[itd] --rm --privileged",
                risk=STARTS,
                operands="text package",
            ),
            "*": Usage(risk=CHANGES),
        }
    ),
}
