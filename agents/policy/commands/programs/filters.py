"""Programs that read, search and reshape text."""

import re
from collections.abc import Iterator

from agents.policy.commands.effects import (
    INLINE,
    OVERWRITES,
    Access,
    Analyser,
    Concern,
    Effect,
    RunsScript,
    UsesPath,
)
from agents.policy.commands.usage import PLAIN, TEXT, Arguments, Usage

AWKS = "awk gawk mawk nawk"

_SEARCH_TEXT = "-e -m -A -B -C --regexp --max-count --after-context --before-context --context-separator"
_SED_SCRIPT = "-e -f --expression --file"
_SED_COMMAND = re.compile(
    r"""[\s\d;{}!,$~+]+ | /(?:[^/\\]|\\.)*/[IM]* | \\(?P<a>[^\\])(?:(?!(?P=a))[^\\]|\\.)*(?P=a)[IM]*
      | [sy](?P<d>[^\\\n])(?:(?:(?!(?P=d))[^\\]|\\.)*(?P=d)){2}[gpiImM\d]*
      | [aic](?:[^\\\n]|\\.)* | \#[^\n]* | [:btT][^;\n]* | [=dDFgGhHlnNpPqQxz]
      | (?P<verb>[rRwWe])[ \t]*(?P<target>[^\n]*)""",
    re.VERBOSE | re.DOTALL,
)
_AWK_SCRIPT = "-f -e -E --file --source"
_AWK_STRING = r'(?<!\\)"((?:[^"\\\n]|\\.)*)"'
_AWK_REACHES_OUT = re.compile(r"\b(system|getline|ARGV)\b|@\w|(?<!\|)\|(?!\|)|\bprintf?\b[^;}\n]{0,500}>")
_AWK_LITERAL = re.compile(rf"{_AWK_STRING}|(?<![^\n{{}};(,~!&|]) ?/(?:[^/\\\n]|\\.){{1,500}}/")


def _sed(arguments: Arguments) -> Iterator[Effect]:
    given = arguments.values("-e --expression") if arguments.has(_SED_SCRIPT) else arguments.operands[:1]
    script, at = "\n".join(given), 0
    while command := _SED_COMMAND.match(script, at):
        at = command.end()
        if command["verb"] == "e":
            yield from (Concern(INLINE), RunsScript(command["target"]))
        elif command["verb"]:
            yield UsesPath(command["target"], Access.WRITE if command["verb"] in "wW" else Access.READ)
    if at < len(script):
        yield Concern("has a script that could not be read to its end")


def _awk(arguments: Arguments) -> Iterator[Effect]:
    """Treat a script that only picks and prints as a filter, and any other as inline code."""
    for program in arguments.values("-e --source") if arguments.has(_AWK_SCRIPT) else arguments.operands[:1]:
        if re.search(r"\bsystem\s*\(", program) or _AWK_REACHES_OUT.search(_AWK_LITERAL.sub("", program)):
            yield Concern(INLINE)
            yield from map(RunsScript, re.findall(rf"\bsystem\s*\(\s*{_AWK_STRING}\s*\)", program))
            yield from map(UsesPath, re.findall(rf"getline[\w ]{{0,40}}<\s*{_AWK_STRING}", program))
            yield from (UsesPath(path, Access.WRITE) for path in re.findall(rf">\s*{_AWK_STRING}", program))


PROGRAMS: dict[str, Analyser] = {
    "cat tac rev wc cmp comm less more fold fmt expand unexpand od hexdump strings base64 md5sum sha1sum "
    "sha256sum sha512sum shasum cksum bc": PLAIN,
    "head tail": Usage(text="-n -c --lines --bytes"),
    "grep egrep fgrep zgrep": Usage(
        text=f"{_SEARCH_TEXT} -d -D --context --include --exclude --exclude-dir --label --group-separator",
        read="-f --file --exclude-from",
        operands="text read",
        instead="-e -f --regexp --file",
    ),
    "rg": Usage(
        text=f"{_SEARCH_TEXT} -g -t -T -r -E -M -j -d --glob --iglob --type --type-not --type-add --replace "
        "--context --encoding --max-columns --max-depth --max-filesize --threads --color --colors --sort "
        "--sortr --pre-glob --path-separator --field-match-separator --engine",
        read="-f --file --ignore-file",
        run="--pre --hostname-bin",
        operands="text read",
        instead="-e -f --regexp --file --files",
    ),
    "sort": Usage(
        text="-t -k -S --field-separator --key --buffer-size",
        read="-T",
        write="-o --output",
        run="--compress-program",
    ),
    "uniq": Usage(text="-f -s -w --skip-fields --skip-chars --check-chars", operands="read write"),
    "diff": Usage(
        text="-I -x -F -L -U -C -W --ignore-matching-lines --exclude --label --show-function-line", read="-X"
    ),
    "jq": Usage(
        text="--arg: --argjson: --indent",
        read="-L --slurpfile: --rawfile:",
        operands="text read",
        instead="-f --from-file",
    ),
    "yq": Usage(text="-o -p -I", risky={"-i --inplace --in-place": OVERWRITES}, operands="text read"),
    "cut": Usage(text="-d -f -c -b --delimiter --output-delimiter"),
    "paste": Usage(text="-d --delimiters"),
    "join": Usage(text="-t -e -o"),
    "column nl": Usage(text="-s -o --separator"),
    "tr": TEXT,
    "shuf iconv": Usage(write="-o --output"),
    "xxd": Usage(text="-c -g -l -s -o -n", operands="read write"),
    "sed gsed": Usage(
        text="-e -l -i= --expression",
        read="-f --file",
        risky={"-i --in-place": OVERWRITES},
        operands="text read",
        instead=_SED_SCRIPT,
        also=_sed,
    ),
    AWKS: Usage(
        text="-F -v -e --field-separator --assign --source",
        read="-f -E --file",
        risky={"-i -l -o -p -d --include --load": INLINE},
        operands="text read",
        instead=_AWK_SCRIPT,
        also=_awk,
    ),
}
