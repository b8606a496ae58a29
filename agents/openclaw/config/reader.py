"""Reads an openclaw.json file into the shop's rules, each agent's rules, and the MCP servers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agents.openclaw.config.blocks import TOOLS_KEYS, Block, read_block
from agents.openclaw.config.sections import INCLUDE, MAX_LENGTH, Finding, Keys, Report, Section
from agents.openclaw.config.servers import Server, read_servers
from agents.openclaw.config.syntax import SPACE, Node, Source, line_of, parse
from agents.policy.rules import Policy
from agents.policy.tool_names import did_you_mean
from console.errors import Refusal
from console.text import N_

MAX_BYTES = 2**20
MAX_AGENTS = 200
IMPLICIT_AGENT = "main"  # OpenClaw's name for the one agent of a file that lists none.
ROOT_KEYS = Keys(
    "agents mcp tools",
    unused="$schema accessGroups acp approvals audio auth bindings broadcast browser canvasHost channels cli "
    "commands cron diagnostics discovery env gateway hooks logging media memory messages meta models "
    "nodeHost plugins proxy secrets security session skills surfaces talk tts ui update web wizard",
)
AGENTS_KEYS = Keys("defaults entries list", unused="ownership")
AGENT_KEYS = Keys(
    "id name tools",
    "sandbox",
    "agentDir default description groupChat heartbeat humanDelay identity memory memorySearch model models "
    "params runtime skills subagents thinkingDefault tts workspace",
)


@dataclass(frozen=True)
class FileAgent:
    id: str
    name: str
    block: Block
    node: Node
    index: int | None
    """Its index in `agents.list`, or None if it is in `agents.entries`."""


@dataclass(frozen=True)
class Config:
    source: Source
    root: Node
    shop: Block
    agents: tuple[FileAgent, ...]
    findings: tuple[Finding, ...]
    unused: tuple[str, ...]
    """The keys of OpenClaw's own settings, which are only kept for export."""
    servers: tuple[Server, ...] = ()

    def __repr__(self) -> str:
        return "Config(…)"  # The source may hold secrets.

    def policy(self, agent_id: str | None = None) -> Policy:
        """Return the policy of one of the file's agents, or without one the top-level rules alone."""
        if agent_id is None:
            return Policy(self.shop.rules)
        wanted = agent_id.strip().lower()
        for agent in self.agents:
            if agent.id.lower() == wanted:
                return Policy(self.shop.rules, agent.block.rules)
        if wanted == IMPLICIT_AGENT and not self.agents:
            return Policy(self.shop.rules)
        ids = [agent.id for agent in self.agents]
        known = ", ".join(ids[:20]) or "none"
        raise Refusal(
            f"The file has no agent “{agent_id}”. Its agents: {known}.{did_you_mean(agent_id, ids)}"
        )


def read_config(data: bytes) -> Config:
    if len(data) > MAX_BYTES:
        raise Refusal("The file is over 1 MB. Check that it is openclaw.json.")
    source = Source.decode(data)
    if not source.text.strip(SPACE):
        raise Refusal("The file is empty. OpenClaw keeps its own at ~/.openclaw/openclaw.json.")
    report = Report(source.text)
    root = Section(report, parse(source.text))
    if not isinstance(root.node.value, dict):
        raise Refusal("The file must hold one object, in { }. Check that it is openclaw.json.")
    if misplaced := sorted(root.members.keys() & TOOLS_KEYS.read.split()):
        root.warn(misplaced[0], N_("Rules count only inside a tools block."))
    shop = read_block(root.check_keys(ROOT_KEYS).section("tools"))
    agents = _read_agents(root.section("agents").check_keys(AGENTS_KEYS), shop)
    if shop.rules.exec_mode is None:
        sentence = N_("Not set, so OpenClaw runs any command. Here only the programs in safeBins run.")
        root.section("tools").section("exec").warn("mode", sentence)
    servers = read_servers(root)
    if stray := re.search("[\udc80-\udcff]", source.text):
        sentence = N_(
            "Some characters are not UTF-8. They are kept, but a name that has one matches nothing."
        )
        report.findings.append(Finding(line_of(source.text, stray.start()), "encoding", sentence))
    findings = sorted(report.findings, key=lambda finding: finding.line)
    return Config(source, root.node, shop, agents, tuple(findings), tuple(report.unused), servers)


def _read_agents(section: Section, shop: Block) -> tuple[FileAgent, ...]:
    defaults = section.section("defaults")
    defaults.check_repeats_and_includes()
    for key in sorted({"tools", "sandbox"}.intersection(defaults.members)):
        defaults.warn(
            key, N_("Kept, but not applied. Rules for every agent belong in the top-level tools block.")
        )
    agents: dict[str, FileAgent] = {}
    for agent_id, entry, index in _agent_entries(section):
        if not agent_id.strip() or len(agent_id) > MAX_LENGTH or not agent_id.isprintable():
            entry.refuse("id", N_(f"must be plain text of 1 to {MAX_LENGTH} characters."))
        if agent_id.lower() in agents:
            entry.refuse("id", N_("is also another agent's. Rename or remove one of the two."))
        if len(agents) == MAX_AGENTS:
            raise Refusal(f"The file has more than {MAX_AGENTS} agents. Split it.")
        block = read_block(entry.check_keys(AGENT_KEYS).section("tools"), shop)
        name = " ".join((entry.text("name") or agent_id).split())
        agents[agent_id.lower()] = FileAgent(agent_id, name, block, entry.node, index)
    return tuple(agents.values())


def _agent_entries(agents: Section) -> Iterator[tuple[str, Section, int | None]]:
    """Yield the id, section and list index of each agent, from both layouts that OpenClaw has."""
    for index, node in enumerate(agents.elements("list", '[{"id": "main"}]') or ()):
        entry = agents.section(f"list[{index}]", node)
        if INCLUDE in entry.members and "id" not in entry.members:
            entry.check_repeats_and_includes()
        else:
            yield entry.text("id") or "", entry, index
    entries = agents.section("entries")
    entries.check_repeats_and_includes()
    for agent_id in entries.members:
        if agent_id != INCLUDE:
            yield agent_id, entries.section(agent_id), None
