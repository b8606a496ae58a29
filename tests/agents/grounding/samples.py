"""Reads the model-labelled cases in this folder. The top of `replies.txt` gives their form."""

import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from agents.base.results import CallStatus
from agents.grounding.cases import Case, ChatMessage, Extent, OfferedTool, RecordedCall
from console.text import unaccented

HERE = Path(__file__).parent


def called(text):
    """Parses `name arguments => result`. A `!` before the name is a failure; a `~` waits for approval."""
    call, _, result = text.partition("=>")
    name, *pairs = call.split()
    result = result if result.strip()[:1] in "{[" else result.replace("\\n", "\n")
    status = {"!": CallStatus.FAILED, "~": CallStatus.PENDING}.get(name[0], CallStatus.SUCCEEDED)
    arguments = {key: value.replace("+", " ") for key, value in (pair.split("=", 1) for pair in pairs)}
    return RecordedCall(
        name.lstrip("!~"), arguments, status, result.strip() or json.dumps({"ok": name[0] != "!"})
    )


def read(name, extent=Extent.NO_INSTRUCTIONS, call=called):
    """Reads each line's expected answer and case. A line with accents is also given without them."""
    tools, scene, settings = (), None, {"extent": extent}
    for number, line in enumerate((HERE / name).read_text(encoding="utf-8").splitlines(), 1):
        mark, _, rest = line.partition(" ")
        if mark == "tools":
            listed = (each.strip().partition(": ") for each in rest.split(";"))
            tools = tuple(OfferedTool(name.strip("?"), about, "?" not in name) for name, _, about in listed)
            settings = {"extent": extent}
        elif mark == "owner":
            settings["owner_prompt"] = rest
        elif mark == "now":
            settings["now"] = datetime.fromisoformat(rest)
        elif mark == ">":
            scene = [part.strip() for part in rest.split(" | ")]
        elif mark and mark != "#":
            yield f"{name}:{number}", mark, replace(_case(tools, scene, rest, str, call), **settings)
            if any(letter in line + scene[0] for letter in "ạảđơưộếồớủ"):
                yield (
                    f"{name}:{number}:plain",
                    mark,
                    replace(_case(tools, scene, rest, _plain, call), **settings),
                )


def _plain(text):
    return "".join(unaccented(letter).upper() if letter.isupper() else unaccented(letter) for letter in text)


def _case(tools, scene, reply, spell, call):
    steps = [
        call(part[1:]) if part[0] == "@" else ChatMessage(part[0] != "<", spell(part.lstrip("< ")))
        for part in scene
    ]
    last = max(at for at, step in enumerate(steps) if isinstance(step, ChatMessage) and step.by_user)
    return Case(
        tools,
        tuple(steps[:last]),
        steps[last].text,
        tuple(steps[last + 1 :]),
        spell(reply.replace("\\n", "\n")),
    )
