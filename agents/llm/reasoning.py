"""Removes the reasoning that some models write into their answer, so that it never reaches a customer."""

import re

_NAME = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|analysis|reflection|scratchpad)"
OPENS = (
    rf"<{_NAME}(?:\s[^<>]{{0,100}})?>|\[THINK\]|◁think▷|<\|channel>|<\|(?:begin_of_thought|START_THINKING)\|>"
)
CLOSES = rf"</{_NAME}\s*>|\[/THINK\]|◁/think▷|<channel\|>|<\|(?:end_of_thought|END_THINKING)\|>"
TAG = re.compile(f"({OPENS})|({CLOSES})", re.IGNORECASE)
# OpenAI's open models write several channels, of which only `final` is for the user.
CHANNEL = re.compile(r"<\|channel\|?>")
FINAL = re.compile(r"<\|channel\|?>\s*final\s*(?:<\|message\|>|<channel\|>|\n)?|assistantfinal")
END = re.compile(r"<\|(?:end|return|call|start)\|>")
WRAPPER = re.compile(r"</?(?:answer|final|response)>", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    """Return the text outside all reasoning tags.

    A tag that is never closed hides all that follows. One that was never opened hides all before it, since
    some chat templates write the opening tag themselves.
    """
    *channels, text = FINAL.split(text)
    if not channels and "<|channel|>" in text:
        return ""
    if channels:
        text = END.split(CHANNEL.split(text)[0])[0]
    kept: list[str] = []
    depth = position = 0
    for tag in TAG.finditer(text):
        if depth == 0 and tag[1]:
            kept.append(text[position : tag.start()])
        elif depth == 0:
            kept.clear()
        depth, position = max(0, depth + (1 if tag[1] else -1)), tag.end()
    return WRAPPER.sub("", "".join(kept) + ("" if depth else text[position:]))
