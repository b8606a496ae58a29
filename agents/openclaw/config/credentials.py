"""Finds the secrets of a file's MCP servers, and replaces them in its text with placeholders."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from agents.connectors.mcp.limits import credential_among
from agents.openclaw.config.edits import replace_spans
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
    splices = (
        (node.start, node.end, json.dumps(replacement))
        for server in connected
        for node, replacement in _replacements(server, uses)
    )
    return replace_spans(text, splices)


def _replacements(server: Server, uses: Counter[str]) -> Iterator[tuple[Node, str]]:
    """Yield each node that holds a secret, with the text to put in its place.

    A value with a `${VAR}` in it stays, since its connection was not given that value.
    """
    pairs = server.node.get("env" if server.command else "headers")
    for name, value in server.pairs.items():
        if pairs and (node := pairs.get(name)) and is_secret(name, value) and not PLACEHOLDER.search(value):
            is_unique = server.command and uses[name] == 1
            yield node, _placeholder(name) if is_unique else _placeholder(server.name, name)
    if (url := server.node.get("url")) and not PLACEHOLDER.search(server.query):
        query = "&".join(_redact_parameter(server, each) for each in server.query.split("&"))
        if query != server.query:
            yield url, f"{server.url}?{query}"


def _redact_parameter(server: Server, written: str) -> str:
    name, equals, value = written.partition("=")
    if not equals:
        return (
            _placeholder(server.name, "query") if written == server.query and is_secret("", name) else written
        )
    return f"{name}={_placeholder(server.name, name)}" if is_secret(name, value) else written


def _placeholder(*parts: str) -> str:
    return "${" + re.sub("[^A-Z0-9]+|^(?=[0-9])", "_", "_".join(parts).upper()) + "}"
