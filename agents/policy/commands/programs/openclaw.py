"""`openclaw` and `clawhub`. Reading is allowed, changing asks first, and changing the policy is blocked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agents.policy.commands.effects import CHANGES, INSTALLS, Analyser, Concern, Effect
from agents.policy.commands.usage import PLAIN, TEXT, Usage
from agents.policy.commands.verdicts import Rule

_READING = (
    "status list ls get show info inspect check logs health probe validate schema file path runs "
    "history explain help"
)
_FLAGS = "-h -v -V --json --dev --no-* --verbose --all --deep --plain"
_OPTIONS = "--profile --log-level --container --agent --active --limit"
_CHANGES = Usage(risk=CHANGES)
_READS = Usage(
    write="--output --out",
    risky={"--fix --repair --force --yes --index --apply --generate-gateway-token": CHANGES},
)
_POLICY_COMMANDS = ("approvals", "exec-approvals", "exec-policy", "policy", "allowlist", "elevated")
_POLICY_KEYS = {"tools", "approvals", "sandbox", "elevated", "safebins", "include"}
_POLICY_PARENT_KEYS = re.compile(r"(agents( defaults| (list|entries)( \S+)?)?)?")


def _subcommand_group(**others: Analyser) -> Usage:
    commands: dict[str, Analyser] = {_READING: _READS, "search": TEXT, **others, "*": _CHANGES}
    return Usage(text=_OPTIONS, flags=_FLAGS, subcommands=commands)


_OPENCLAW = Usage(
    text=_OPTIONS,
    flags=_FLAGS,
    subcommands={
        "status health logs version help doctor": _READS,
        "docs": TEXT,
        "config skills plugins hooks agents channels models sessions memory cron automations tasks nodes "
        "devices pairing daemon sandbox mcp system browser secrets directory backup approvals exec-approvals "
        "exec-policy policy": _subcommand_group(audit=_READS, doctor=_READS, verify=_READS),
        "security": _subcommand_group(audit=_READS),
        "gateway update": replace(_subcommand_group(), risk=CHANGES, unless="--help"),
        "*": _CHANGES,
    },
)


def _openclaw(argv: Sequence[str]) -> Iterator[Effect]:
    effects = list(_OPENCLAW(argv))
    if any(isinstance(effect, Concern) for effect in effects) and _is_about_policy(argv):
        yield Concern("would change the agent's own policy, which only an operator may do", Rule.HARD_BLOCK)
    yield from effects


def _is_about_policy(argv: Sequence[str]) -> bool:
    arguments = Usage(text=_OPTIONS).split(argv)
    words = [word.lower() for word in arguments.operands]
    if set(words[:2]) & set(_POLICY_COMMANDS):
        return True
    if "config" not in words[:2]:
        return False
    verb, key, *values = [*words[words.index("config") + 1 :], "", ""]
    if verb not in ("set", "unset") or arguments.has("--batch-json --batch-file"):
        return verb not in _READING.split()  # A patch or a whole file can hold anything.
    names = re.findall(r"[\w-]+", key)
    nested = re.findall(r"""\b(\w+)["']?\s*:""", " ".join(values))
    return bool(_POLICY_KEYS & {*names, *nested} or _POLICY_PARENT_KEYS.fullmatch(" ".join(names)))


PROGRAMS: dict[str, Analyser] = {
    "openclaw keepword": _openclaw,
    "clawhub": Usage(
        text="--site --registry",
        read="--workdir --dir",
        flags="-h -V --cli-version --no-input",
        subcommands={
            "search": TEXT,
            "list ls explore inspect info show whoami help version": PLAIN,
            "install update uninstall": Usage(risk=INSTALLS),
            "auth skill package": _subcommand_group(whoami=PLAIN, explore=PLAIN),
            "*": _CHANGES,
        },
    ),
}
