"""The names of tools, groups, plugins and profiles that rules can use: OpenClaw's, and Keepword's own."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from agents.policy.rules import Profile
from console.text import N_

MCP_PLUGIN = "bundle-mcp"
ALL_PLUGINS = "group:plugins"

ALIASES = {
    "bash": "exec",
    "cron": "automations",
    "apply-patch": "apply_patch",
    "read_file": "read",
    "write_file": "write",
    "view_image": "image",
}
REMINDER_TOOLS = ("create_scheduled_task", "list_scheduled_tasks", "cancel_scheduled_task")
OPENCLAW_NAMES = {"image": "view_image", **dict.fromkeys(REMINDER_TOOLS, "automations")}
"""OpenClaw's names for these tools of ours. A rule that matches that name covers the tool."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CONVERSATION_TOOLS = _names(
    "sessions sessions_list sessions_history sessions_search sessions_send sessions_spawn sessions_yield "
    "conversations_list conversations_send conversations_turn subagents session_status"
)
_TASK_TOOLS = _names("agents_wait suggest_task dismiss_task github_identity_status github_publish")
_GROUPS = {
    "group:fs": _names("ls read write edit apply_patch grep"),
    "group:runtime": _names("exec process code_execution secrets install_skill"),
    "group:web": _names("web_search web_fetch x_search"),
    "group:memory": _names("memory_search memory_get"),
    "group:sessions": _CONVERSATION_TOOLS | _TASK_TOOLS,
    "group:ui": _names("screen theme dashboard terminal portal browser canvas show_widget"),
    "group:messaging": _names("message"),
    "group:automation": _names("automations gateway plugins heartbeat_respond openclaw").union(
        REMINDER_TOOLS
    ),
    "group:nodes": _names("nodes computer mobile_ui"),
    "group:agents": _names(
        "get_goal create_goal update_goal progress_card ask_user skill_workshop agents_list"
    ),
    "group:media": _names("image image_generate music_generate video_generate tts pdf"),
}
CORE_TOOLS = frozenset(name for members in _GROUPS.values() for name in members)
GROUPS = {**_GROUPS, "group:openclaw": CORE_TOOLS - _GROUPS["group:fs"] - _names("exec process canvas")}

PLUGINS = {
    MCP_PLUGIN: _names(
        "search_knowledge search_memory remember transfer_to_human search_products get_order create_order "
        "quote_order change_order cancel_order request_return search_contacts create_contact create_ticket "
        "create_invoice get_invoice reset_speaker reset_device"
    ),
    "receipts": _names("ar_query_receipts ar_verify_chain"),
}
_PLUGIN_OF = {name: plugin for plugin, members in PLUGINS.items() for name in members}

_NOT_CODING = _names(
    "browser canvas show_widget message heartbeat_respond openclaw nodes computer mobile_ui "
    "agents_list tts pdf"
)
PROFILES = {
    Profile.MINIMAL: _names("session_status gateway"),
    Profile.CODING: (CORE_TOOLS - _NOT_CODING) | {MCP_PLUGIN},
    Profile.MESSAGING: _CONVERSATION_TOOLS | _names("message gateway secrets theme ask_user") | {MCP_PLUGIN},
}
"""The tools and plugins in each limited profile. `full` has everything."""

KNOWN_TOOLS = CORE_TOOLS.union(_PLUGIN_OF)
KNOWN_ENTRIES = tuple(sorted({*KNOWN_TOOLS, *ALIASES, *GROUPS, ALL_PLUGINS, *PLUGINS}))
"""Everything that a rule can name, except MCP servers' tools. The editor offers these as completions."""


@lru_cache(maxsize=4096)
def canonical_name(name: str) -> str:
    """Return a tool's name in lower case with any alias resolved, so that rules and calls compare."""
    name = name.strip().lower()
    return ALIASES.get(name, name)


def plugin_of(name: str) -> str | None:
    """Return the plugin that a tool belongs to, judged by its name, or None for a core tool."""
    name = canonical_name(name)
    return MCP_PLUGIN if "__" in name else _PLUGIN_OF.get(name)


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """Return " Did you mean “x”?" for the nearest known word, or an empty string if none is near."""
    spellings = {word.lower(): word for word in known}
    nearest = get_close_matches(typed.lower()[:100], spellings, n=1, cutoff=0.72)
    return " " + N_(f"Did you mean “{spellings[nearest[0]]}”?") if nearest else ""
