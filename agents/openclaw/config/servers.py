"""Reads a file's MCP servers. An invalid one is reported and skipped, since the rules hold without it."""

import json
import math
import re
import shlex
from dataclasses import dataclass, field, replace

from agents.connectors.mcp import limits
from agents.openclaw.config.sections import INCLUDE, Finding, InvalidValue, Keys, Section
from agents.openclaw.config.syntax import Node, Number
from console.text import N_

MAX_SERVERS = 100
MAX_NAME = 30

PLACEHOLDER = re.compile(r"\$\{[A-Za-z_]\w*\}")
MCP_KEYS = Keys("servers", unused="sessionIdleTtlMs")
SERVER_KEYS = Keys(
    "args auth command cwd enabled env headers requestTimeoutMs toolFilter transport type url",
    unused="connectionTimeoutMs",
)
TOOL_FILTER_KEYS = Keys("exclude include")


@dataclass(frozen=True)
class Server:
    name: str
    """The name of its connection, which is also the prefix of its tools' names."""
    enabled: bool
    seconds: int
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    node: Node = field(repr=False)
    """Its entry in the file."""
    command: str = ""
    url: str = ""
    transport: str = "stdio"
    query: str = field(default="", repr=False)
    pairs: dict[str, str] = field(default_factory=dict, repr=False)
    """Its headers or its environment, as written."""


def read_servers(root: Section) -> tuple[Server, ...]:
    servers: dict[str, Server] = {}
    try:
        section = root.section("mcp").check_keys(MCP_KEYS).section("servers")
    except InvalidValue as fault:
        root.report.add(Finding(fault.line, fault.key, N_(f"It {fault.problem} No server is added.")))
        return ()
    section.check_repeats_and_includes()
    for key in section.members:
        if key == INCLUDE or section.node.get(key) is None:
            continue
        try:
            if len(servers) == MAX_SERVERS:
                section.refuse(key, N_(f"is one too many: a file may have {MAX_SERVERS} servers."))
            server = _read_server(
                section.section(key).check_keys(SERVER_KEYS), _connection_name(section, key, servers)
            )
            servers[server.name] = server
        except InvalidValue as fault:
            root.report.add(Finding(fault.line, fault.key, N_(f"It {fault.problem} This server is skipped.")))
    return tuple(servers.values())


def _connection_name(servers: Section, key: str, taken: dict[str, Server]) -> str:
    """Return the prefix that OpenClaw gives the server's tools, or the nearest valid connection name."""
    prefix = re.sub("[^A-Za-z0-9_-]", "-", key.strip()).lower()[:MAX_NAME]
    name = re.sub("[_-]{2,}", "-", prefix).strip("_-")
    if not name[:1].isalpha() or name == limits.RESERVED:
        name = f"mcp-{name}"[:MAX_NAME].rstrip("_-")
    if name in taken:
        servers.refuse(key, N_(f"would be named “{name}”, as another is. Rename one of the two."))
    if name != prefix:
        servers.warn(key, N_(f"Its tools are named {name}__… here. Write that in any rule about them."))
    return name


def _read_server(entry: Section, name: str) -> Server:
    if entry.node.get("auth"):
        entry.refuse("auth", N_("asks for a sign-in, which Keepword cannot do. Give a token under headers."))
    if (entry.node.get("command") is None) == (entry.node.get("url") is None):
        entry.refuse("command", N_("must be given, or else url, but not both."))
    filters = entry.section("toolFilter").check_keys(TOOL_FILTER_KEYS)
    include, exclude = filters.names("include") or (), filters.names("exclude") or ()
    server = Server(
        name, entry.flag("enabled") is not False, _read_timeout(entry), include, exclude, entry.node
    )
    if entry.node.get("command"):
        return replace(
            server, command=_read_command(entry), pairs=_read_pairs(entry, "env", limits.VARIABLES)
        )
    url, _, query = _read_text(entry, "url", entry.members["url"]).strip().partition("?")
    if (
        not re.fullmatch(r"https?://[^\s/#@]+(/[^\s#]*)?", url)
        or len(url) > limits.MAX_ADDRESS
        or "${" in url
    ):
        entry.refuse("url", N_("must be a whole http(s) address, without a login or a ${VARIABLE}."))
    key = "transport" if entry.node.get("transport") else "type"
    written = entry.choice(key, (limits.STREAMABLE, limits.SSE, "http"))
    transport = limits.STREAMABLE if written == "http" else written or limits.SSE
    return replace(
        server, url=url, query=query, transport=transport, pairs=_read_pairs(entry, "headers", limits.HEADERS)
    )


def _read_command(entry: Section) -> str:
    nodes = [entry.members["command"], *(entry.elements("args", '["-y", "a-package"]') or ())]
    labels = ["command", *(f"args[{index}]" for index in range(len(nodes) - 1))]
    words = [_read_text(entry, label, node) for label, node in zip(labels, nodes, strict=True)]
    command = shlex.join(words)
    if not words[0].strip() or len(command) > limits.MAX_COMMAND or "\0" in command:
        entry.refuse(
            "command", N_(f"must be plain text, of 1 to {limits.MAX_COMMAND:,} characters with its args.")
        )
    if (index := limits.credential_among(words)) is not None:
        problem = N_("looks like a credential, and a command shows in process lists. Give it under env.")
        entry.refuse(labels[index], problem, nodes[index])
    if "${" in command:
        entry.warn("args", N_("Keepword never expands variables, so the program gets this as written."))
    if entry.node.get("cwd"):
        entry.warn("cwd", N_("Not applied. The server starts in /workspace, in a container of its own."))
    return command


def _read_pairs(entry: Section, key: str, kind: limits.Pairs) -> dict[str, str]:
    section = entry.section(key)
    section.check_repeats_and_includes()
    nodes = {name: node for name in section.members if name != INCLUDE and (node := section.node.get(name))}
    pairs = {name: _read_text(section, name, node) for name, node in nodes.items()}
    if len(pairs) > limits.MAX_PAIRS or len(json.dumps(pairs)) > limits.MAX_PAIRS_LENGTH:
        most = N_(f"{limits.MAX_PAIRS} entries, and {limits.MAX_PAIRS_LENGTH:,} characters")
        entry.refuse(key, N_(f"is too long. It holds {most}."))
    for name, value in pairs.items():
        if fault := kind.fault_in(name, value):
            section.refuse(name, fault)
        if PLACEHOLDER.search(value):
            section.warn(name, N_("Variables are never expanded. Enter the value under Connections."))
    return {name: value.strip() if kind is limits.HEADERS else value for name, value in pairs.items()}


def _read_text(section: Section, key: str, node: Node) -> str:
    """Return a value as text. Numbers and booleans count as text, as in OpenClaw."""
    value = node.value.text if isinstance(node.value, Number) else node.value
    if not isinstance(value, str | bool):
        section.refuse(key, N_("must be text, in quotes."), node)
    return value if isinstance(value, str) else json.dumps(value)


def _read_timeout(entry: Section) -> int:
    if (node := entry.node.get("requestTimeoutMs")) is None:
        return limits.SECONDS
    written = _read_text(entry, "requestTimeoutMs", node).strip()
    if not re.fullmatch(r"[1-9]\d{0,11}(\.\d*)?", written):
        entry.refuse("requestTimeoutMs", N_("must be a number of milliseconds, such as 30000."))
    if (seconds := math.ceil(float(written) / 1000)) > limits.MAX_SECONDS:
        entry.warn("requestTimeoutMs", N_(f"A call gets {limits.MAX_SECONDS} seconds at most here."))
    return min(seconds, limits.MAX_SECONDS)
