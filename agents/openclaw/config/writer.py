"""Writes rules as openclaw.json: a new file, or the imported one with only its changed values rewritten."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping

from pydantic import JsonValue

from agents.openclaw.config.blocks import SECURITY_AND_ASK
from agents.openclaw.config.edits import Edit, ListEdit, apply_edit, value_of
from agents.openclaw.config.reader import Config, read_config
from agents.openclaw.config.syntax import Node
from agents.policy.rules import ExecMode, Mode, Policy, Rules, ToolRule
from agents.policy.tool_names import KNOWN_TOOLS, canonical_name
from agents.policy.visibility import visibility
from console.text import N_

_ABSENT = Node(None, 0, 0)
_OPENCLAW_SPELLINGS = {"read_file": "read", "write_file": "write", "image": "view_image"}


def fresh_file(shop: Rules, agents: Mapping[str, Rules]) -> bytes:
    """Write a new file. The exec mode is always stated, because OpenClaw's default runs anything."""
    shop = shop.model_copy(update={"exec_mode": Policy(shop).exec_mode})
    document = {"tools": _new_block(shop)}
    if agents:
        blocks = {agent_id: _new_block(rules) for agent_id, rules in agents.items()}
        document["agents"] = {
            "entries": {name: {"tools": each} if each else {} for name, each in blocks.items()}
        }
    return f"{json.dumps(document, indent=2)}\n".encode()


def updated_file(original: bytes, shop: Rules, agents: Mapping[str, Rules]) -> bytes:
    """Rewrite the values in `original` that differ from these rules.

    `agents` is keyed by the ids in the file. An agent that it lacks stays as it is.
    """
    config = read_config(original)
    changes = _changes(config.shop.rules, shop, config.root.get("tools"))
    # An older file's agents inherit `security` and `ask`, so they are read again under the new values.
    config = read_config(_apply(config, {"tools": changes} if changes else {}))
    entries: dict[str, Edit] = {}
    listed: dict[int, Edit] = {}
    for agent in config.agents:
        wanted = agents.get(agent.id, agent.block.rules)
        if changes := _changes(agent.block.rules, wanted, agent.node.get("tools")):
            if agent.index is None:
                entries[agent.id] = {"tools": changes}
            else:
                listed[agent.index] = {"tools": changes}
    layouts: dict[str, Edit] = {"entries": entries} if entries else {}
    layouts |= {"list": ListEdit(listed)} if listed else {}
    return _apply(config, {"agents": layouts} if layouts else {})


def describe_omissions(rules: Rules, shop: Rules | None = None) -> Iterator[str]:
    """Describe what a file cannot express of one layer. For an agent's layer, pass the shop's too."""
    own = [name for name, rule in rules.tools.items() if rule != ToolRule() and rule.mode is not Mode.DENY]
    if own:
        yield N_(f"Who is asked, limits and customers’ access, for {', '.join(own)}.")
    if rules.allow and rules.also_allow:
        yield N_(
            "OpenClaw refuses alsoAllow beside allow, so alsoAllow is emptied, unless both were imported."
        )
    if shop and shop.exec_mode is ExecMode.DENY and rules.exec_mode not in (None, ExecMode.DENY):
        yield N_("The shop’s exec mode “deny” binds this agent here. In OpenClaw its own mode may win.")


def tools_block(policy: Policy, installed: Collection[str] = ()) -> JsonValue:
    """Return the one `tools` block that has the effect of both layers.

    Two allow lists become the names of the tools that pass both.
    """
    shop, agent = policy.shop, policy.agent
    allow, deny = shop.allow or agent.allow, (*_denied(shop), *_denied(agent))
    if shop.allow and agent.allow:
        both = Policy(Rules(allow=shop.allow), Rules(allow=agent.allow))
        named = [each for each in (*shop.allow, *agent.allow) if "__" in each and "*" not in each]
        names = sorted({*KNOWN_TOOLS, *installed, *map(canonical_name, named)})
        allow = tuple(name for name in names if visibility(both, name).visible)
        deny = deny if allow else ("*",)  # An empty allow list would pass everything.
    lists = {"allow": allow, "alsoAllow": policy.also_allow, "deny": deny}
    return {
        **({"profile": policy.profile.value} if policy.profile else {}),
        **{key: [*dict.fromkeys(map(_openclaw_name, names))] for key, names in lists.items() if names},
        "fs": {"workspaceOnly": policy.workspace_only},
        "exec": {"mode": policy.exec_mode.value, "safeBins": list(policy.safe_bins)},
    }


def _new_block(rules: Rules) -> JsonValue:
    return value_of(_changes(Rules(), rules, None))


def _apply(config: Config, edit: dict[str, Edit]) -> bytes:
    return config.source.encode(apply_edit(config.source.text, config.root, edit))


def _changes(written: Rules, wanted: Rules, block: Node | None) -> dict[str, Edit]:
    """Return the edit that turns a block which reads as `written` into one which reads as `wanted`."""
    block = block or _ABSENT
    commands = block.get("exec") or _ABSENT
    changes: dict[str, Edit] = {}
    if wanted.profile != written.profile:
        changes["profile"] = wanted.profile
    # OpenClaw refuses alsoAllow beside allow, so it is emptied, unless the file had the pair already.
    clashes = wanted.allow and wanted.also_allow and not (written.allow and written.also_allow)
    for key, old, new in (
        ("allow", written.allow, wanted.allow),
        ("alsoAllow", written.also_allow, () if clashes else wanted.also_allow),
        ("deny", written.deny, _denied(wanted)),
    ):
        changes |= _list_change(block, key, old, new, canonical_name, _openclaw_name)
    if wanted.workspace_only != written.workspace_only:
        changes["fs"] = {"workspaceOnly": wanted.workspace_only}
    exec_changes = _mode_change(written, wanted, commands)
    exec_changes |= _list_change(commands, "safeBins", written.safe_bins, wanted.safe_bins, str.strip, str)
    if exec_changes:
        changes["exec"] = exec_changes
    return changes


def _list_change(
    parent: Node,
    key: str,
    old: tuple[str, ...] | None,
    new: tuple[str, ...] | None,
    normalize: Callable[[str], str],
    spell: Callable[[str], str],
) -> dict[str, Edit]:
    """Return the edit of one list, ignoring order and entries that `normalize` makes equal."""
    if new is None:
        return {} if old is None else {key: None}
    had, wanted = set(map(normalize, old or ())), {normalize(entry): spell(entry) for entry in new}
    if old is not None and had == set(wanted):
        return {}
    elements = enumerate((parent.get(key) or _ABSENT).items)
    gone = [index for index, item in elements if normalize(str(item.node.value)) not in wanted]
    return {key: ListEdit(dict.fromkeys(gone), tuple(wanted[name] for name in wanted if name not in had))}


def _mode_change(written: Rules, wanted: Rules, commands: Node) -> dict[str, Edit]:
    """Return the edit of the exec mode. A file with `security` or `ask` keeps them where it can, since `mode`
    cannot stand beside them.
    """
    mode, ask = wanted.exec_mode, commands.get("ask")
    asked_always = ask is not None and "exec" in written.tools
    asks_always = asked_always and wanted.tools.get("exec", ToolRule()).mode is not Mode.ALLOW
    if mode == written.exec_mode and asks_always == asked_always:
        return {}
    if mode is None or mode not in SECURITY_AND_ASK or not (ask or commands.get("security")):
        return {"mode": mode, "security": None, "ask": None}
    security, asking = SECURITY_AND_ASK[mode]
    return {"security": security, "ask": "always" if asks_always else asking}


def _denied(rules: Rules) -> tuple[str, ...]:
    return (*rules.deny, *(name for name, rule in rules.tools.items() if rule.mode is Mode.DENY))


def _openclaw_name(entry: str) -> str:
    return _OPENCLAW_SPELLINGS.get(entry.lower(), entry)
