"""What is decided about a command, and how it is put to the model and the operator."""

from dataclasses import dataclass
from enum import StrEnum

MAX_PART = 200


class Verdict(StrEnum):
    """From the mildest to the strictest."""

    ALLOW = "allow"
    CONFIRM = "confirm"
    DENY = "deny"


class Rule(StrEnum):
    """Of two findings with one verdict, the later rule here is the one reported."""

    LISTED = "listed"
    MODE = "mode"
    RISK = "risk"
    WORKSPACE = "workspace"
    OFF_LIST = "off_list"
    SYNTAX = "syntax"
    INVALID = "invalid"
    HARD_BLOCK = "hard_block"


_OUTCOMES = {Verdict.ALLOW: "Allowed", Verdict.CONFIRM: "Needs confirmation", Verdict.DENY: "Refused"}
_RULES = {
    Rule.LISTED: "safeBins",
    Rule.MODE: "exec mode",
    Rule.RISK: "risky operation",
    Rule.WORKSPACE: "workspaceOnly",
    Rule.OFF_LIST: "safeBins",
    Rule.SYNTAX: "unsupported syntax",
    Rule.INVALID: "invalid command",
    Rule.HARD_BLOCK: "blocked in every mode",
}


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    rule: Rule
    reason: str
    script: str = ""
    """What to hand to the shell, in place of the command as typed. Empty when denied."""

    @classmethod
    def of(cls, verdict: Verdict, rule: Rule, part: str, predicate: str) -> "Judgement":
        """`predicate` ends a sentence whose subject is `part`, or the command if there is none."""
        shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in part[:MAX_PART])
        if len(part) > MAX_PART:
            shown += "…"
        subject = f"“{shown}”" if shown else "the command"
        return cls(verdict, rule, f"{_OUTCOMES[verdict]} ({_RULES[rule]}): {subject} {predicate}.")

    @property
    def strictness(self) -> tuple[int, int]:
        return list(Verdict).index(self.verdict), list(Rule).index(self.rule)


class Unreadable(Exception):
    """The command cannot be understood from here on, so it is denied."""

    def __init__(self, rule: Rule, part: str, predicate: str) -> None:
        self.judgement = Judgement.of(Verdict.DENY, rule, part, predicate)
        super().__init__(self.judgement.reason)
