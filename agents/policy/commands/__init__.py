"""Judges a shell command as allow, confirm or deny, without running it."""

from agents.policy.commands.judging import MAX_LENGTH, judge
from agents.policy.commands.programs import KNOWN_PROGRAMS, is_interpreter, is_network_program
from agents.policy.commands.verdicts import Judgement, Rule, Verdict

__all__ = [
    "KNOWN_PROGRAMS",
    "MAX_LENGTH",
    "Judgement",
    "Rule",
    "Verdict",
    "is_interpreter",
    "is_network_program",
    "judge",
]
