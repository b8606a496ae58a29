"""Visitors: customers who are known only by a token that their browser keeps."""

from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network

from django.db import transaction

from agents.channels.web import WebSettings
from agents.models import Channel, Conversation, Link
from agents.runtime import inbox
from console import throttle
from console.secrets import digest, new_token

# In each of the throttle's windows.
MESSAGES_PER_VISITOR = 40
MESSAGES_PER_ADDRESS = 150
VISITORS_PER_ADDRESS = 20
NAME = "chat"


@dataclass(frozen=True)
class Visitor:
    link: Link
    token: str
    address: str

    @property
    def handle(self) -> str:
        return f"web:{digest(f'{self.link.uid} {self.token}')}"

    def conversation(self) -> Conversation | None:
        """None before their first message, and after they are erased."""
        return (
            self.link.agent.conversations.select_related("principal")
            .filter(principal__shop=self.link.agent.shop, principal__is_staff=False)
            .filter(channel=Channel.WEB, principal__handle=self.handle)
            .first()
        )


def network_of(address: str) -> str:
    """Whoever has one IPv6 address has its whole /64."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address


def write(visitor: Visitor, message_id: str, text: str) -> Visitor:
    """Returns who wrote. A stranger gets a new token, so nobody chooses their own. Limits raise `Refusal`."""
    link, is_new = visitor.link, visitor.conversation() is None
    if is_new:
        visitor = Visitor(link, new_token(), visitor.address)
    throttle.spend(
        throttle.Limit(f"chat by {visitor.handle}", MESSAGES_PER_VISITOR),
        throttle.Limit(f"chat from {visitor.address}", MESSAGES_PER_ADDRESS),
        *[throttle.Limit(f"new chat from {visitor.address}", VISITORS_PER_ADDRESS)] * is_new,
        throttle.Limit(f"chat with {link.agent_id}", WebSettings.of(link).messages),
    )
    with transaction.atomic():
        label = f"Visitor {visitor.handle[-6:]}"
        principal = inbox.principal_of(link.agent, visitor.handle, label, is_staff=False)
        inbox.accept(link.agent, Channel.WEB, principal, NAME, message_id, text)
    return visitor
