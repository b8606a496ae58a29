"""Web chat visitors, who are known only by a token in their browser, and the limits that apply to them."""

import time
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network

from django.db import transaction

from agents.base.attachments import Attachment, AttachmentKind
from agents.channels.webchat import WebSettings
from agents.models import Channel, Conversation, Link
from agents.runtime import inbox
from console import throttle
from console.secrets import digest, new_token
from console.views.events import changes

# Limits within each of the throttle's time windows.
MESSAGES_PER_VISITOR = 40
MESSAGES_PER_ADDRESS = 150
VISITORS_PER_ADDRESS = 20
PHOTOS_PER_VISITOR = 10
PHOTOS_PER_ADDRESS = 30
PHOTOS_PER_AGENT = 100
CONVERSATION_NAME = "chat"


@dataclass(frozen=True)
class Visitor:
    link: Link
    token: str
    address: str

    @property
    def handle(self) -> str:
        return f"web:{digest(f'{self.link.uid} {self.token}')}"

    def conversation(self) -> Conversation | None:
        """Return the visitor's conversation. There is none before their first message, or after erasure."""
        return (
            self.link.agent.conversations.select_related("principal")
            .filter(principal__shop=self.link.agent.shop, principal__is_staff=False)
            .filter(channel=Channel.WEB, principal__handle=self.handle)
            .first()
        )


def network_of(address: str) -> str:
    """Return the network that limits count by: an IPv4 address itself, or the /64 of an IPv6 address."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address


def post_message(visitor: Visitor, message_id: str, text: str, photo: bytes = b"") -> Visitor:
    """Put a visitor's message in the inbox, and return the visitor. Raises `Refusal` over a limit.

    A new visitor is given a fresh token, so that nobody can choose their own.
    """
    link, is_new = visitor.link, visitor.conversation() is None
    if is_new:
        visitor = Visitor(link, new_token(), visitor.address)
    on_photos = [
        throttle.Limit(f"photos by {visitor.handle}", PHOTOS_PER_VISITOR),
        throttle.Limit(f"photos from {visitor.address}", PHOTOS_PER_ADDRESS),
        throttle.Limit(f"photos to {link.agent_id}", PHOTOS_PER_AGENT),
    ]
    throttle.spend(
        *on_photos * bool(photo),
        throttle.Limit(f"chat by {visitor.handle}", MESSAGES_PER_VISITOR),
        throttle.Limit(f"chat from {visitor.address}", MESSAGES_PER_ADDRESS),
        *[throttle.Limit(f"new chat from {visitor.address}", VISITORS_PER_ADDRESS)] * is_new,
        throttle.Limit(f"chat with {link.agent_id}", WebSettings.of(link).messages),
    )
    with transaction.atomic():
        label = f"Visitor {visitor.handle[-6:]}"
        principal = inbox.principal_of(link.agent, visitor.handle, label, is_staff=False)
        attached = [Attachment(AttachmentKind.PHOTO, data=photo)] * bool(photo)
        inbox.accept(
            link.agent, Channel.WEB, principal, CONVERSATION_NAME, message_id, text, attachments=attached
        )
    return visitor


# Limits on open event streams, in each web server. A browser that is refused one polls instead.
STREAMS_PER_VISITOR = 4
STREAMS_PER_ADDRESS = 30
MAX_STREAMS = 300
STREAM_SECONDS = 300

_open_streams: Counter[str] = Counter()  # Only the event loop's thread touches it.


async def stream(visitor: Visitor, shop_id: int, topic: str) -> AsyncGenerator[str]:
    """Yield a conversation's live events, or nothing if too many streams are open.

    The stream is counted only once it starts, since a response that is never sent could not release it.
    """
    limits = {
        visitor.handle: STREAMS_PER_VISITOR,
        f"from {visitor.address}": STREAMS_PER_ADDRESS,
        "all": MAX_STREAMS,
    }
    if any(_open_streams[name] >= most for name, most in limits.items()):
        return
    _open_streams.update(limits.keys())
    ends = time.monotonic() + STREAM_SECONDS
    try:
        async with aclosing(changes([shop_id], [topic])) as events:
            async for event in events:
                yield event
                if time.monotonic() > ends:
                    return
    finally:
        for name in limits:
            _open_streams[name] -= 1
            if not _open_streams[name]:
                del _open_streams[name]
