"""Judges a command: parses it, lists its programs' effects, and checks each effect against the policy."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agents.base.container_paths import WORKSPACE
from agents.policy.commands import grammar, paths, programs
from agents.policy.commands.effects import OVERWRITES, Access, Concern, RunsScript, StartsProgram, UsesPath
from agents.policy.commands.verdicts import Judgement, Rule, UnreadableCommand, Verdict
from agents.policy.rules import ExecMode, Policy
from console.text import N_

MAX_LENGTH = 20_000
MAX_DEPTH = 8
MAX_FOLDERS = 32

_UNLISTED = {
    ExecMode.ALLOWLIST: (Verdict.DENY, Rule.OFF_LIST, N_("is not a listed program")),
    ExecMode.ASK: (Verdict.CONFIRM, Rule.OFF_LIST, N_("is not a listed program")),
    ExecMode.AUTO: (Verdict.CONFIRM, Rule.OFF_LIST, N_("is not a listed program")),
    ExecMode.FULL: (Verdict.ALLOW, Rule.MODE, N_("is not listed, but the mode is full")),
}
_HARMLESS_ASSIGNMENT = re.compile(
    r"(LC_[A-Z]+|LANG|LANGUAGE|TZ|TERM|COLUMNS|LINES|(NO|FORCE)_COLOR|CLICOLOR(_FORCE)?|TIME_STYLE|CI|DEBUG"
    r"|NODE_ENV|NODE_NO_WARNINGS|PYTHON(UNBUFFERED|IOENCODING|UTF8|DONTWRITEBYTECODE|HASHSEED))"
    r"=(?!:?/)(?!.*\.\.)[\w.,:@+*/-]*"
)
_UNCLEAR_PROGRAM = re.compile(r"\A(\Z|[=%-])|[*?]|\[.|\{\}")


def judge_command(command: str, policy: Policy, folder: str = WORKSPACE) -> Judgement:
    """Return the strictest finding about a command that would start in `folder`."""
    if policy.exec_mode is ExecMode.DENY:
        return Judgement.of(Verdict.DENY, Rule.MODE, command, N_("cannot run, because the mode is deny"))
    if len(command) > MAX_LENGTH:
        return _denied(Rule.INVALID, "", N_(f"is over {MAX_LENGTH:,} characters, so put it in a script file"))
    findings = [Judgement.of(Verdict.ALLOW, Rule.LISTED, command, N_("runs only listed programs"))]
    try:
        commands = grammar.parse(command)
        if not commands:
            return _denied(Rule.INVALID, "", N_("is empty"))
        for finding in _Checker(policy, {folder}).check_commands(commands, depth=0):
            findings.append(finding)
    except UnreadableCommand as unreadable:
        findings.append(unreadable.judgement)
    strictest = max(findings, key=lambda finding: finding.strictness)
    if strictest.verdict is Verdict.DENY:
        return strictest
    return replace(strictest, script=grammar.write(commands))


def _denied(rule: Rule, part: str, predicate: str) -> Judgement:
    return Judgement.of(Verdict.DENY, rule, part, predicate)


@dataclass
class _Checker:
    """Walks through a script, and the scripts nested in it, yielding a judgement for each finding."""

    policy: Policy
    folders: set[str]
    """Every folder that the shell may be in by now. A `cd` can fail, so none is ever dropped."""
    word_count: int = 0

    @cached_property
    def listed_programs(self) -> set[str]:
        """The entries of safeBins. A name also counts in lower case; a path only as written."""
        entries = self.policy.safe_bins
        return {*entries, *(entry.lower() for entry in entries if "/" not in entry)}

    def check_commands(self, commands: list[grammar.Command], depth: int) -> Iterator[Judgement]:
        printed = ""
        for command in commands:
            argv = [word.text for word in command.words]
            if not argv and not command.redirects:
                yield _denied(Rule.SYNTAX, command.assignments[0], N_("sets a variable for later commands"))
            yield from self.check_assignments(command.assignments)
            for redirect in command.redirects:
                if not redirect.operator.endswith("&"):  # `2>&1` joins two streams.
                    access = Access.WRITE if ">" in redirect.operator else Access.READ
                    target = redirect.target.text
                    yield from self.check_path(target, access, f"{redirect.operator} {target}")
            for word in command.words[1:]:
                if word.is_glob:
                    yield from self.check_path(word.text, Access.READ, word.text)
            if argv and argv != [":"]:
                yield from self.check_program(
                    StartsProgram(argv), printed if command.joiner == "|" else "", depth
                )
            printed = programs.known_output(argv)

    def check_assignments(self, assignments: Sequence[str]) -> Iterator[Judgement]:
        for assignment in assignments:
            if not _HARMLESS_ASSIGNMENT.fullmatch(assignment):
                yield _denied(Rule.SYNTAX, assignment, N_("sets a variable that could change what runs"))

    def check_program(self, start: StartsProgram, piped: str, depth: int) -> Iterator[Judgement]:
        """Check one program and its effects. `piped` is its input, where the script shows that."""
        argv = [*start.argv, *(piped.split() if start.takes_input else ())]
        self.count_words(len(argv))
        if depth > MAX_DEPTH:
            raise UnreadableCommand(
                " ".join(argv), N_(f"is nested more than {MAX_DEPTH} programs deep"), Rule.INVALID
            )
        while argv and grammar.ASSIGNMENT.match(argv[0]):  # As `env` and `sudo` take them.
            yield from self.check_assignments([argv.pop(0)])
            if not depth:
                yield _denied(Rule.SYNTAX, start.argv[0], N_("is an assignment whose name is quoted"))
        if not argv:
            return
        yield from self.check_name(argv[0], start.is_package)
        part = " ".join(argv)
        for effect in programs.effects_of(argv):
            match effect:
                case Concern(predicate, rule):
                    verdict = Verdict.CONFIRM if rule is Rule.RISK else Verdict.DENY
                    yield Judgement.of(verdict, rule, part, predicate)
                case UsesPath(argument, access):
                    for path in sorted(paths.paths_in(argument)):
                        yield from self.check_path(path, access, part)
                case StartsProgram():
                    yield from self.check_program(effect, piped, depth + 1)
                case RunsScript(script):
                    text = piped if script is None else script
                    self.count_words(len(text) // 20)  # One long word can be read many times over.
                    yield from self.check_commands(grammar.parse(text), depth + 1)

    def count_words(self, words: int) -> None:
        self.word_count += words
        if self.word_count > grammar.MAX_WORDS:
            raise grammar.too_many_words()

    def check_name(self, program: str, is_package: bool) -> Iterator[Judgement]:
        """Check that the program is plainly named, and that safeBins or the exec mode permits it."""
        if _UNCLEAR_PROGRAM.search(program):
            yield _denied(Rule.SYNTAX, program, N_("does not plainly name a program"))
        folder, name = posixpath.split(program)
        is_installed = folder in paths.BIN_FOLDERS
        if program in self.listed_programs or (is_installed and name in self.listed_programs):
            return
        if not is_package:
            verdict, rule, predicate = _UNLISTED[self.policy.exec_mode]
            yield Judgement.of(verdict, rule, program, predicate)
        if not is_installed:
            yield from self.check_path(program, Access.READ, program)

    def check_path(self, path: str, access: Access, part: str) -> Iterator[Judgement]:
        """Check one use of a path. `part` is the piece of the command that a finding quotes."""
        places = {paths.resolve(path, folder) for folder in self.folders}
        only_reads = access in (Access.READ, Access.ENTER)
        confined = (place for place in places if not (only_reads and paths.is_in_skills(place)))
        if self.policy.workspace_only and not all(map(paths.is_in_workspace, confined)):
            yield _denied(Rule.WORKSPACE, path, N_(f"leads outside {WORKSPACE}"))
        if access is Access.ERASE and any(map(paths.is_system_folder, places)):
            yield _denied(Rule.HARD_BLOCK, part, N_("destroys the root or a system folder"))
        if access is Access.WRITE and any(map(paths.DEVICE.fullmatch, places)):
            yield _denied(Rule.HARD_BLOCK, part, N_("works directly on a device"))
        if access is Access.WRITE and not all(map(paths.STREAM.fullmatch, places)):
            yield Judgement.of(Verdict.CONFIRM, Rule.RISK, part, OVERWRITES)
        if access is Access.ENTER:
            self.folders |= places
            if len(self.folders) > MAX_FOLDERS:
                raise UnreadableCommand(
                    part, N_("is one change of folder too many, so split the command"), Rule.INVALID
                )
