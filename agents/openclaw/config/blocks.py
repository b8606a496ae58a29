"""Reads one `tools` block as a layer of rules."""

from dataclasses import dataclass

from agents.openclaw.config.sections import Keys, Section
from agents.policy.advice import unknown_entry_warning
from agents.policy.rules import ExecMode, Mode, Profile, Rules, ToolRule
from agents.policy.tool_names import MCP_PLUGIN, PLUGINS
from agents.policy.visibility import covers
from console.text import N_

TOOLS_KEYS = Keys(
    "profile allow alsoAllow deny fs exec",
    "byProvider toolsBySender sandbox subagents",
    "agentToAgent codeMode elevated experimental links loopDetection media message sessions sessions_spawn "
    "toolSearch web",
)
FS_KEYS = Keys("workspaceOnly")
EXEC_KEYS = Keys(
    "mode security ask safeBins",
    "safeBinProfiles",
    "applyPatch approvalRunningNoticeMs backgroundMs cleanupMs host node notifyOnExit "
    "notifyOnExitEmptySuccess pathPrepend safeBinTrustedDirs strictInlineEval timeoutSec timeoutSeconds",
)
SECURITY_AND_ASK = {
    ExecMode.DENY: ("deny", "off"),
    ExecMode.ALLOWLIST: ("allowlist", "off"),
    ExecMode.ASK: ("allowlist", "on-miss"),
    ExecMode.FULL: ("full", "off"),
}
"""The values of `security` and `ask` by which older files give each mode."""


@dataclass(frozen=True)
class Block:
    rules: Rules
    security: str | None
    ask: str | None
    """An agent's block inherits `security` and `ask` separately."""
    profiled_bins: frozenset[str]
    """The programs that have an entry in safeBinProfiles."""


def read_block(tools: Section, parent: Block | None = None) -> Block:
    """Read a `tools` block. For an agent's, `parent` is the top-level one."""
    tools.check_keys(TOOLS_KEYS)
    commands = tools.section("exec").check_keys(EXEC_KEYS)
    mode, security, ask = _read_mode(commands, parent)
    profile = tools.choice("profile", tuple(Profile))
    rules = Rules(
        profile=Profile(profile) if profile else None,
        allow=_read_tools(tools, "allow") or (),
        also_allow=_read_tools(tools, "alsoAllow"),
        deny=_read_tools(tools, "deny") or (),
        workspace_only=tools.section("fs").check_keys(FS_KEYS).flag("workspaceOnly"),
        safe_bins=commands.names("safeBins"),
        exec_mode=mode,
        tools={"exec": ToolRule(mode=Mode.ASK_STAFF)} if mode and ask == "always" else {},
    )
    if rules.allow and rules.also_allow:
        tools.warn("alsoAllow", N_("OpenClaw refuses this beside allow. Here a tool must still pass allow."))
    profiled = frozenset(name.lower() for name in commands.section("safeBinProfiles").members)
    return Block(rules, security, ask, profiled | parent.profiled_bins if parent else profiled)


def _read_tools(tools: Section, key: str) -> tuple[str, ...] | None:
    entries = tools.names(key)
    for entry in entries or ():
        if tools.report.is_full:
            break
        sentence = (
            _prefix_warning(entry, entries or ()) if "__" in entry else unknown_entry_warning(entry, ())
        )
        if sentence:
            tools.warn(key, sentence)
    return entries


def _prefix_warning(entry: str, entries: tuple[str, ...]) -> str:
    """Warn if an entry such as `shop__create_order` may mean Keepword's own tool, which has no prefix.

    A file does not say which tools its MCP servers have, so nothing else about the entry can be checked.
    """
    bare = entry.partition("__")[2]
    if bare.strip("*") and bare not in entries and any(covers(bare, tool) for tool in PLUGINS[MCP_PLUGIN]):
        return N_(f"“{entry}” covers only an MCP server's tools. For Keepword's own, add “{bare}”.")
    return ""


def _read_mode(commands: Section, parent: Block | None) -> tuple[ExecMode | None, str | None, str | None]:
    """Return the block's exec mode, and the `security` and `ask` that its agents inherit."""
    mode = commands.choice("mode", tuple(ExecMode))
    own_security = commands.choice("security", ("deny", "allowlist", "full"))
    own_ask = commands.choice("ask", ("off", "on-miss", "always"))
    if mode and (own_security or own_ask):
        commands.refuse("mode", N_("cannot stand beside security or ask. Keep mode, and remove those."))
    if mode:
        return ExecMode(mode), *SECURITY_AND_ASK.get(ExecMode(mode), SECURITY_AND_ASK[ExecMode.ASK])
    security = own_security or (parent.security if parent else None)
    ask = own_ask or (parent.ask if parent else None)
    if not (own_security or own_ask):
        return None, security, ask
    migrated = _mode_of(security, ask)
    sentence = N_(f"Read as the exec mode “{migrated}”.")
    if ask == "always":
        sentence += " " + N_("OpenClaw has no mode for asking always; here exec is set to Ask staff.")
    commands.warn("security" if own_security else "ask", sentence)
    return migrated, security, ask


def _mode_of(security: str | None, ask: str | None) -> ExecMode:
    if security == "deny":
        return ExecMode.DENY
    if security == "full" and ask != "always":
        return ExecMode.FULL
    return ExecMode.ASK if ask in ("on-miss", "always") else ExecMode.ALLOWLIST
