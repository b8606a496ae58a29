"""git. Reading and committing are allowed; discarding, rewriting, pushing and anything unknown ask first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agents.policy.commands.effects import (
    DELETES,
    INSTALLS,
    OVERWRITES,
    REMOTE,
    STARTS,
    Analyser,
    Concern,
    Effect,
    RunsScript,
)
from agents.policy.commands.usage import PLAIN, TEXT, Arguments, Usage
from console.text import N_

_DISCARDS = N_("can discard work or rewrite history")
_SETTINGS = N_("changes settings, which can start other programs")
_HARMLESS_SETTING = re.compile(
    r"(?i)(color\.[\w.]+|advice\.\w+|user\.(name|email)|core\.(quotepath|abbrev)|log\.date|init\.defaultbranch)"
    r"(=.*)?"
)
_COMMAND_SETTING = re.compile(
    r"(?i)(core\.(pager|editor|sshcommand|fsmonitor|askpass)|pager\..*|diff\.external|sequence\.editor"
    r"|.*\.(textconv|clean|smudge|cmd|command|program))"
)
_READS = Usage(
    text="-S -G -L -I -n --grep --author --committer --since --until --after --before --format= --pretty= "
    "--date --word-diff-regex --src-prefix --dst-prefix --exclude",
    write="--output",
    flags="--text",
    risky={"--ext-diff": STARTS},
)
_RISKY = Usage(text="-m --message", risk=_DISCARDS)
_TRANSPORT = "--upload-pack --receive-pack --exec"
_CHECKOUT = Usage(text="-b", risky={"-f -B -p -m --force --patch --merge --ours --theirs": _DISCARDS})


def _setting_effects(key: str, value: str) -> Iterator[Effect]:
    yield Concern(_SETTINGS)
    if value.startswith("!") or (_COMMAND_SETTING.fullmatch(key) and value not in ("true", "false")):
        yield RunsScript(value.removeprefix("!"))


def _given_settings(arguments: Arguments) -> Iterator[Effect]:
    for setting in arguments.values("-c"):
        if not _HARMLESS_SETTING.fullmatch(setting):
            key, _, value = setting.partition("=")
            yield from _setting_effects(key, value)


def _config(arguments: Arguments) -> Iterator[Effect]:
    words = [word for word in arguments.operands if word != "set"]
    if words[:1] == ["edit"] or any(re.match(r"-e|--(ed|un|rem|ren)", name) for name, _ in arguments.options):
        yield Concern(_SETTINGS)
    elif len(words) > 1 and words[0] != "get" and not arguments.has("--get --get-all --get-regexp"):
        yield from _setting_effects(words[0], words[1])


def _checkout(argv: Sequence[str]) -> Iterator[Effect]:
    """Ask unless it plainly switches branches: only the repository knows whether a name is a file."""
    arguments = _CHECKOUT.split(argv)
    yield from _CHECKOUT.effects(arguments)
    is_branch = re.fullmatch(r"-|main|master|develop|trunk", " ".join(arguments.operands))
    if "--" in argv or not (is_branch or arguments.has("-b")):
        yield Concern(_DISCARDS)


def _fetch(argv: Sequence[str]) -> Iterator[Effect]:
    yield from Usage(run=_TRANSPORT, risky={"-f -P --force --prune-tags": _DISCARDS}, flags="--prune")(argv)
    if any(word.startswith(("+", "ext::")) for word in argv):
        yield Concern(_DISCARDS)


def _subcommand_group(reading: str, risk: str = "", **others: Analyser) -> Usage:
    """Describe a subcommand that has its own. Those in `reading` only read, and the rest ask first."""
    commands: dict[str, Analyser] = {reading: _READS, **others, "*": _RISKY}
    return Usage(text="-m -n", flags="-v -q --verbose --all --date", risk=risk, subcommands=commands)


_GIT = Usage(
    text="-c --namespace",
    read="--git-dir --work-tree",
    enter="-C",
    flags="-P -p -v -h --no-* --paginate --bare --literal-pathspecs",
    risky={"--config-env --exec-path": _SETTINGS},
    also=_given_settings,
    subcommands={
        "log show diff whatchanged shortlog blame annotate rev-list diff-tree diff-index diff-files "
        "range-diff for-each-ref": _READS,
        "status describe rev-parse ls-files ls-tree cat-file show-ref show-branch merge-base name-rev cherry "
        "count-objects check-ignore check-attr verify-commit verify-tag fsck var version help add": PLAIN,
        "grep": Usage(
            text="-e -A -B -C -m",
            read="-f",
            run="-O= --open-files-in-pager=",
            risky={"-O --open-files-in-pager": STARTS},
            operands="text read",
            instead="-e -f",
        ),
        "init": Usage(text="-b", risky={"--template": _SETTINGS}),
        "commit": Usage(text="-m --message --author --date", read="-F -t", risky={"--amend": _DISCARDS}),
        "branch": Usage(
            text="--format --sort",
            risky={"-d -D -m -M -C -f --delete --move --force": _DISCARDS},
            operands="text",
        ),
        "tag": Usage(text="-m --message --format", read="-F", risky={"-d -f --delete --force": _DISCARDS}),
        "switch": Usage(text="-c", risky={"-f -C --force --force-create --discard-changes": _DISCARDS}),
        "checkout": _checkout,
        "config": Usage(read="-f --file", text="--type --default", operands="text", also=_config),
        "fetch ls-remote": _fetch,
        "clone": Usage(run=f"-u {_TRANSPORT}", risk=INSTALLS),
        "pull": Usage(run=_TRANSPORT, risk=OVERWRITES),
        "push": Usage(
            text="-o --push-option",
            run=_TRANSPORT,
            risky={"--no-dry-run": REMOTE},
            risk=REMOTE,
            unless="-n --dry-run",
        ),
        "clean rm": Usage(
            text="-e --exclude", risky={"--no-dry-run": DELETES}, risk=DELETES, unless="-n --dry-run"
        ),
        "apply": Usage(risky={"--apply": OVERWRITES}, risk=OVERWRITES, unless="--check --stat --numstat"),
        "archive": Usage(write="-o --output", run="--exec"),
        "format-patch": Usage(risk=OVERWRITES, unless="--stdout"),
        "rebase difftool": replace(_RISKY, run="-x --exec --extcmd"),
        "filter-branch": replace(_RISKY, run="--tree-filter --index-filter --msg-filter --env-filter"),
        "reset restore revert merge cherry-pick am mv gc prune update-ref filter-repo": _RISKY,
        "stash": _subcommand_group("list show", _DISCARDS),
        "remote": _subcommand_group("show get-url"),
        "reflog": _subcommand_group("show list exists HEAD"),
        "worktree notes lfs sparse-checkout": _subcommand_group("list show status ls-files"),
        "submodule": _subcommand_group(
            "status summary", foreach=Usage(flags="--recursive", operands="script")
        ),
        "bisect": _subcommand_group("log", run=Usage(risk=STARTS, operands="command")),
        "check-ref-format": TEXT,
        "*": Usage(risk=N_("is not a git command known to be harmless")),
    },
)


PROGRAMS: dict[str, Analyser] = {"git": _GIT}
