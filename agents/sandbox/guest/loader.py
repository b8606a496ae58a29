"""Answers one request, which holds a module's source, a function's name and its arguments."""

import ctypes
import json
import sys

PR_SET_DUMPABLE = 4


def answer(source: str, function: str, arguments: "dict[str, object]") -> "dict[str, object]":
    module = type(sys)("guest")
    exec(source, vars(module))
    try:
        return {"value": getattr(module, function)(**arguments)}
    except BlockingIOError:
        return {
            "error": "The container is at its limit of processes. Wait for some to end, or have it restarted",
            "kind": "Full",
        }
    except (OSError, ValueError) as error:
        return {"error": getattr(error, "strerror", None) or str(error), "kind": type(error).__name__}


if __name__ == "__main__":
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0)  # So that a command cannot write to our output.
    reply = answer(**json.loads(sys.stdin.buffer.readline()))
    sys.stdout.buffer.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")
