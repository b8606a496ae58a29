"""Finds the secrets that a file's MCP servers hand to their connections, and takes them out of the file."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from agents.connectors.mcp.limits import credential_among
from agents.openclaw.config.servers import PLACEHOLDER, Server
from agents.openclaw.config.syntax import Node

_SECRET_WORD = re.compile(
    r"\w*(key|token|secret|password|passwd|passphrase|credentials?|cookie)\d*"
    r"|pass|pwd|pin|pat|dsn|auth|authorization|bearer|sig|signature"
)
# TOKEN_FILE and AUTH_MODE describe a secret, and hold none.
_SETTING_WORD = re.compile("mode|type|method|scheme|path|file|dir|url|name|header|prefix|ttl|limit|enabled")
_SETTING_VALUE = re.compile(r"true|false|none|[~.]*/[\w./-]*\.\w{1,5}|", re.IGNORECASE)
_RANDOM_RUN = re.compile(r"[A-Za-z0-9]{20,}")


def is_secret(name: str, value: str) -> bool:
    """Whether a header, variable or query parameter is a secret, by its name or by its value's shape."""
    if _SETTING_VALUE.fullmatch(value):
        return False
    words = re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower())
    if any(map(_SECRET_WORD.fullmatch, words)) and not _SETTING_WORD.fullmatch(words[-1]):
        return True
    return (
        value.startswith(("Bearer ", "Basic ", "-----BEGIN"))
        or credential_among([value]) is not None
        or any(not (run.isalpha() or run.isdigit()) for run in _RANDOM_RUN.findall(value))
    )


def without_credentials(text: str, connected: Sequence[Server]) -> str:
    """Put a `${NAME}` in place of each secret that a connection now holds. All else stays as written."""
    uses = Counter(name for server in connected if server.command for name in server.pairs)
    found = sorted(
        (node.start, node.end, json.dumps(replacement))
        for server in connected
        for node, replacement in _credentials(server, uses)
    )
    pieces, at = [], 0
    for start, end, replacement in found:
        pieces += [text[at:start], replacement]
        at = end
    return "".join([*pieces, text[at:]])


def _credentials(server: Server, uses: Counter[str]) -> Iterator[tuple[Node, str]]:
    """A value with a `${VAR}` in it stays, since its connection was not given it."""
    pairs = server.node.get("env" if server.command else "headers")
    for name, value in server.pairs.items():
        if pairs and (node := pairs.get(name)) and is_secret(name, value) and not PLACEHOLDER.search(value):
            is_unique = server.command and uses[name] == 1
            yield node, _variable(name) if is_unique else _variable(server.name, name)
    if (url := server.node.get("url")) and not PLACEHOLDER.search(server.query):
        query = "&".join(_parameter(server, each) for each in server.query.split("&"))
        if query != server.query:
            yield url, f"{server.url}?{query}"


def _parameter(server: Server, written: str) -> str:
    name, equals, value = written.partition("=")
    if not equals:
        return _variable(server.name, "query") if written == server.query and is_secret("", name) else written
    return f"{name}={_variable(server.name, name)}" if is_secret(name, value) else written


def _variable(*parts: str) -> str:
    return "${" + re.sub("[^A-Z0-9]+|^(?=[0-9])", "_", "_".join(parts).upper()) + "}"
