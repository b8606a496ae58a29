"""Which of the programs that a policy lists a container does not have."""

import posixpath

from agents.policy.commands.paths import BIN_FOLDERS
from agents.policy.rules import Policy
from agents.sandbox.choice import Survey

BUILT_IN = frozenset(
    ["cd", "command", "echo", "exec", "exit", "export", "false", "printf", "pwd", "set", "test", "true", "["]
)
ANSWERED = frozenset(["openclaw", "keepword"])
"""Keepword answers these itself, in `agents.api.openclaw_commands`."""


def missing_bins(policy: Policy, survey: Survey) -> list[str]:
    """A path outside the folders of programs, such as a script's, may come to exist, so it is left out."""
    present = survey.programs | BUILT_IN | ANSWERED
    return [
        entry
        for entry in dict.fromkeys(policy.safe_bins)
        if posixpath.dirname(entry) in ("", *BIN_FOLDERS) and posixpath.basename(entry) not in present
    ]
