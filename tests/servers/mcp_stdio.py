"""A stdio MCP server on the standard library, since a container has no SDK. It takes one handshake only."""

import json
import os
import socket
import sys
from pathlib import Path

TOOL = {"name": "probe", "inputSchema": {"type": "object"}}
calls, is_greeted = 0, False


def probe(do="", path="nothing", port=0):
    if do == "die":
        sys.exit(f"Giving up on {os.environ['API_KEY']}")
    with socket.socket() as line:
        reaches = bool(port) and line.connect_ex(("127.0.0.1", port)) == 0
    Path("kept").touch()
    return {"calls": calls, "key": os.environ["API_KEY"], "sees": Path(path).exists(), "reaches": reaches}


print("Listening on stdio", flush=True)
for line in sys.stdin:
    asked = json.loads(line)
    if asked["method"] == "initialize":
        assert not is_greeted
        is_greeted, about = True, {"name": "probe", "version": "1"}
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    elif asked["method"] == "tools/list":
        result = {"tools": [TOOL]}
    elif asked["method"] == "tools/call" and asked["params"]["arguments"].get("do") != "hang":
        calls += 1
        result = {"content": [{"type": "text", "text": json.dumps(probe(**asked["params"]["arguments"]))}]}
    else:
        continue
    print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
