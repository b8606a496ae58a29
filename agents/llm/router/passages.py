"""Answers from a document's passage: the sentences that bear on the question, and where they come from."""

import re

from agents.base.names import Tokens, has_word, tokens
from agents.base.voice import Voice
from agents.llm.router.phrases import Reply
from agents.store.reports import Found

SHORT = 240  # A passage of this many characters is quoted whole.

_SENTENCE_END = re.compile(r"(?<=[^\d\s]{3}[.!?]) +(?![a-z\d])")
_QUALIFIES = re.compile(
    r"(?i)\W*(?:however|but|except|unless|otherwise|only|this|these|that|it|they|after|if|note"
    r"|tuy nhiên|nhưng|trừ|ngoại trừ|riêng|nếu|sau|lưu ý)\b"
)
_ITEM = re.compile(r"[-–+*•●]|\w{1,2}[.)] ")


def quote_passage(found: Found, topic: Tokens, voice: Voice) -> str:
    source = found.title
    if found.place and found.place.page:
        source = Reply.ON_PAGE.say(voice, title=source, page=found.place.page)
    link = found.place.url if found.place else ""
    lines = [_relevant_text(found, topic), Reply.SOURCE.say(voice, source=source), link]
    return "\n".join(filter(None, lines))


def _relevant_text(found: Found, topic: Tokens) -> str:
    """Return the sentences with words of the topic, each with what introduces or qualifies it.

    Words that the heading has do not count: the whole passage is about those.
    """
    asked = [word for word in topic if not has_word(tokens(found.title), word)]
    groups: list[str] = []
    for line in found.text.splitlines():
        for at, sentence in enumerate(_SENTENCE_END.split(line)):
            is_listed = at == 0 and _ITEM.match(sentence)
            if groups and (is_listed or groups[-1].endswith(":") or _QUALIFIES.match(sentence)):
                groups[-1] += (" " if at else "\n") + sentence
            else:
                groups.append(sentence)
    matched = [{word.plain for word in asked if has_word(tokens(group), word)} for group in groups]
    if len(found.text) <= SHORT or not any(matched):
        return found.text
    # A sentence is left out only if another says more of what was asked.
    best = (
        group for group, own in zip(groups, matched, strict=True) if not any(own < each for each in matched)
    )
    return "\n".join(best)
