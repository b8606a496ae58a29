"""Bounds the event streams that visitors hold open. One that is turned away asks every few seconds."""

import time
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing

from agents.channels.webchat.visitors import Visitor
from console.views.events import changes

# In each web server.
PER_VISITOR = 4
PER_ADDRESS = 30
IN_ALL = 300
LIFE_SECONDS = 300

_open: Counter[str] = Counter()  # Only the event loop's thread touches it.


async def stream(visitor: Visitor, shop_id: int, topic: str) -> AsyncGenerator[str]:
    """It is counted from its first event, since a response that is never sent would never give it back."""
    limits = {visitor.handle: PER_VISITOR, f"from {visitor.address}": PER_ADDRESS, "all": IN_ALL}
    if any(_open[name] >= most for name, most in limits.items()):
        return
    _open.update(limits.keys())
    ends = time.monotonic() + LIFE_SECONDS
    try:
        async with aclosing(changes(shop_id, [topic])) as events:
            async for event in events:
                yield event
                if time.monotonic() > ends:
                    return
    finally:
        for name in limits:
            _open[name] -= 1
            if not _open[name]:
                del _open[name]
