"""The keys that OpenClaw defines, for each kind of object that Keepword reads."""

from dataclasses import dataclass

INCLUDE = "$include"


@dataclass(frozen=True)
class Keys:
    read: frozenset[str]
    unapplied: frozenset[str]
    """These restrict tools in OpenClaw and not here, so each gets a warning."""
    unused: frozenset[str]
    """These have no bearing on policy, and are only kept for export."""


def _keys(read: str, unapplied: str = "", unused: str = "") -> Keys:
    return Keys(frozenset(read.split()), frozenset(unapplied.split()), frozenset(unused.split()))


ROOT = _keys(
    "agents mcp tools",
    unused="$schema accessGroups acp approvals audio auth bindings broadcast browser canvasHost channels cli "
    "commands cron diagnostics discovery env gateway hooks logging media memory messages meta models "
    "nodeHost plugins proxy secrets security session skills surfaces talk tts ui update web wizard",
)
AGENTS = _keys("defaults entries list", unused="ownership")
AGENT = _keys(
    "id name tools",
    "sandbox",
    "agentDir default description groupChat heartbeat humanDelay identity memory memorySearch model models "
    "params runtime skills subagents thinkingDefault tts workspace",
)
TOOLS = _keys(
    "profile allow alsoAllow deny fs exec",
    "byProvider toolsBySender sandbox subagents",
    "agentToAgent codeMode elevated experimental links loopDetection media message sessions sessions_spawn "
    "toolSearch web",
)
MCP = _keys("servers", unused="sessionIdleTtlMs")
SERVER = _keys(
    "args auth command cwd enabled env headers requestTimeoutMs toolFilter transport type url",
    unused="connectionTimeoutMs",
)
TOOL_FILTER = _keys("exclude include")
FS = _keys("workspaceOnly")
EXEC = _keys(
    "mode security ask safeBins",
    "safeBinProfiles",
    "applyPatch approvalRunningNoticeMs backgroundMs cleanupMs host node notifyOnExit "
    "notifyOnExitEmptySuccess pathPrepend safeBinTrustedDirs strictInlineEval timeoutSec timeoutSeconds",
)
