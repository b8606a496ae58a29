"""Judges a shell command as allow, confirm or deny, without running it."""

from agents.policy.commands.judging import judge
from agents.policy.commands.programs import KNOWN_PROGRAMS, reaches_the_network, runs_any_code
from agents.policy.commands.verdicts import Judgement, Rule, Verdict

__all__ = [
    "KNOWN_PROGRAMS",
    "Judgement",
    "Rule",
    "Verdict",
    "judge",
    "reaches_the_network",
    "runs_any_code",
]
