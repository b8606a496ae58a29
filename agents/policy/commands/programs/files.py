"""Programs that list, find, copy, pack and delete files."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from agents.policy.commands.effects import (
    DELETES,
    OVERWRITES,
    STARTS,
    Access,
    Analyser,
    Concern,
    Effect,
    StartsProgram,
    UsesPath,
)
from agents.policy.commands.paths import is_in_skills
from agents.policy.commands.usage import PLAIN, TEXT, Arguments, Usage
from agents.policy.commands.verdicts import Rule
from console.text import N_

_FIND_NARROWS = (
    "-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -size -mtime -mmin "
    "-atime -amin -ctime -cmin -newermt -user -group -perm"
)
_FIND_TEXT = f"{_FIND_NARROWS} -printf -regextype -type -xtype -maxdepth -mindepth"
_COPY = Usage(write="-t --target-directory", risk=OVERWRITES, operands="write")
_TAR = Usage(
    text="--exclude --transform --strip-components",
    read="-f -T -X -C --file",
    write="--index-file",
    run="-I -F --use-compress-program --to-command --info-script --new-volume-script --rsh-command",
    risky={"--checkpoint-action": STARTS, "--remove-files --delete": DELETES},
    risk=OVERWRITES,
    unless="-t -d -O --list --diff --compare --to-stdout",
)


def _find(argv: Sequence[str]) -> Iterator[Effect]:
    words = [word for word in argv if word not in ("-H", "-L", "-P", "--")]
    roots = list(takewhile(lambda word: not word.startswith("-") and word not in ("(", "!"), words))
    rest, deletes = iter(argv), False
    for word in rest:
        if word in _FIND_TEXT.split():
            next(rest, None)
        elif word in ("-exec", "-execdir", "-ok", "-okdir"):
            command = _until_terminator(rest)
            deletes |= any(part.rpartition("/")[2] in ("rm", "shred", "unlink") for part in command)
            yield from (Concern(STARTS), StartsProgram(command))
        elif word in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            yield UsesPath(next(rest, ""), Access.WRITE)
        elif word == "-delete":
            deletes = True
            yield Concern(DELETES)
        else:
            yield UsesPath(word)
    narrowed = any(word in _FIND_NARROWS.split() and value.strip("*") for word, value in pairwise(argv))
    if deletes and (not narrowed or {"!", "-not", "-o", "-or"} & set(argv)):
        yield from (UsesPath(root, Access.ERASE) for root in roots or ["."])


def _until_terminator(words: Iterator[str]) -> list[str]:
    command: list[str] = []
    for word in words:
        if word == ";" or (word == "+" and command[-1:] == ["{}"]):
            break
        command.append(word)
    return command


def _fd(argv: Sequence[str]) -> Iterator[Effect]:
    own = list(takewhile(lambda word: word not in ("-x", "-X", "--exec", "--exec-batch"), argv))
    yield from Usage(text="-e -E -t -d", run="-x -X --exec --exec-batch", operands="text read")(own)
    if command := argv[len(own) + 1 :]:
        yield from (Concern(STARTS), StartsProgram(command))


def _recursive(risk: str, flags: str) -> Usage:
    """Describe a program that `flags` send through whole folders."""

    def erases(arguments: Arguments) -> Iterator[Effect]:
        if arguments.has("--no-preserve-root"):
            yield Concern("lifts the protection of the root folder", Rule.HARD_BLOCK)
        if arguments.has(flags):
            yield from (UsesPath(path, Access.ERASE) for path in arguments.operands)

    return Usage(risk=risk, risky={flags: risk}, also=erases)


def _cp(argv: Sequence[str]) -> Iterator[Effect]:
    """Treat every operand as written, except a skill's file that is only being copied out."""
    arguments = _COPY.split(argv)
    sources = arguments.operands[:-1]
    arguments.operands[:-1] = [each for each in sources if not is_in_skills(posixpath.normpath(each))]
    return _COPY.effects(arguments)


def _tar(argv: Sequence[str]) -> Iterator[Effect]:
    if argv and argv[0].isalpha():  # `tar xfz a.tgz`: each letter that needs a value takes the next word.
        rest = iter(argv[1:])
        options = [[f"-{letter}", *([next(rest, "")] if letter in "fTXCIF" else [])] for letter in argv[0]]
        argv = [*(word for option in options for word in option), *rest]
    arguments = _TAR.split(argv)
    yield from _TAR.effects(arguments)
    if arguments.has("-c -r -u --create --append --update"):
        yield from (UsesPath(path, Access.WRITE) for path in arguments.values("-f --file"))


PROGRAMS: dict[str, Analyser] = {
    "ls": Usage(text="-I -w -T --ignore --hide --time-style"),
    "tree": Usage(text="-I -P -L", write="-o"),
    "stat": Usage(text="-c --format --printf"),
    "du": Usage(text="-d -B -t --exclude"),
    "file": Usage(text="-F", read="-f -m", risky={"-C --compile": OVERWRITES}),
    "mkdir": Usage(text="-m --mode"),
    "touch": Usage(text="-d -t --date", read="-r"),
    "realpath readlink mktemp zcat zipinfo": PLAIN,
    "basename dirname": TEXT,
    "find": _find,
    "fd fdfind": _fd,
    "rm rimraf": _recursive(DELETES, "-r -R --recursive"),
    "rmdir unlink trash": Usage(risk=DELETES),
    "shred": Usage(risk=DELETES, operands="write"),
    "chmod chown chgrp": replace(
        _recursive(N_("changes who may use files"), "-R --recursive"), read="--reference"
    ),
    "mv": replace(_COPY, also=lambda moved: [UsesPath(path, Access.ERASE) for path in moved.operands[:-1]]),
    "cp": _cp,
    "install truncate fallocate": _COPY,
    "ln": Usage(read="-t", risky={"-f --force": OVERWRITES}),
    "tee sponge": Usage(operands="write"),
    "rename csplit cpio ar 7z 7za unrar ed ex vi vim nvim nano emacs": Usage(risk=OVERWRITES),
    "split": Usage(run="--filter", risk=OVERWRITES),
    "patch": Usage(read="-i -d", write="-o --output", risk=OVERWRITES, unless="--dry-run"),
    "tar bsdtar": _tar,
    "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd": Usage(
        text="-S", write="-o", unless="-c -l -t --stdout --list --test", operands="write"
    ),
    "zip": Usage(text="-x -i -P", run="--unzip-command", risk=OVERWRITES),
    "unzip": Usage(text="-P", read="-d", risk=OVERWRITES, unless="-l -t -p -c -v -z -Z"),
}
