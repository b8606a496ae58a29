"""The result of judging a command: a verdict, the rule behind it, and a sentence for people and models."""

from dataclasses import dataclass
from enum import StrEnum

from console.text import N_

MAX_PART = 200


class Verdict(StrEnum):
    """What happens to a command, from the mildest to the strictest."""

    ALLOW = "allow"
    CONFIRM = "confirm"
    DENY = "deny"


class Rule(StrEnum):
    """The kind of rule behind a verdict. Of two findings with one verdict, the later rule is reported."""

    LISTED = "listed"
    MODE = "mode"
    RISK = "risk"
    WORKSPACE = "workspace"
    OFF_LIST = "off_list"
    SYNTAX = "syntax"
    INVALID = "invalid"
    HARD_BLOCK = "hard_block"


_VERDICT_LABELS = {
    Verdict.ALLOW: N_("Allowed"),
    Verdict.CONFIRM: N_("Needs confirmation"),
    Verdict.DENY: N_("Refused"),
}
_RULE_LABELS = {
    Rule.LISTED: "safeBins",
    Rule.MODE: N_("exec mode"),
    Rule.RISK: N_("risky operation"),
    Rule.WORKSPACE: "workspaceOnly",
    Rule.OFF_LIST: "safeBins",
    Rule.SYNTAX: N_("unsupported syntax"),
    Rule.INVALID: N_("invalid command"),
    Rule.HARD_BLOCK: N_("blocked in every mode"),
}


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    rule: Rule
    reason: str
    script: str = ""
    """The fully quoted script to run in place of the command as typed. Empty when denied."""

    @classmethod
    def of(cls, verdict: Verdict, rule: Rule, part: str, predicate: str) -> "Judgement":
        """Build a judgement whose reason reads "“`part`” `predicate`", or "the command `predicate`"."""
        shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in part[:MAX_PART])
        if len(part) > MAX_PART:
            shown += "…"
        outcome, why = _VERDICT_LABELS[verdict], _RULE_LABELS[rule]
        if shown:
            return cls(verdict, rule, N_(f"{outcome} ({why}): “{shown}” {predicate}."))
        return cls(verdict, rule, N_(f"{outcome} ({why}): the command {predicate}."))

    @property
    def strictness(self) -> tuple[int, int]:
        return list(Verdict).index(self.verdict), list(Rule).index(self.rule)


class UnreadableCommand(Exception):
    """Raised when the rest of a command cannot be understood, which denies it."""

    def __init__(self, part: str, predicate: str, rule: Rule = Rule.SYNTAX) -> None:
        self.judgement = Judgement.of(Verdict.DENY, rule, part, predicate)
        super().__init__(self.judgement.reason)
