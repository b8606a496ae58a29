"""Decides whether a Discord message is meant for the agent and who wrote it, and puts it in the inbox."""

from dataclasses import dataclass

from django.db.models import QuerySet

from agents.base.notices import Notice
from agents.models import Link, Principal, Turn
from agents.models.voices import MESSAGES_READ, shop_voice
from agents.runtime import inbox


@dataclass(frozen=True)
class IncomingMessage:
    id: str
    place: str  # The id of the channel or thread.
    server: str  # Empty in a direct message.
    author: str
    author_name: str
    text: str
    in_thread: bool
    to_bot: bool  # Whether it mentions the bot or replies to it.
    to_others: bool

    @property
    def handle(self) -> str:
        return f"discord:{self.author}"


def receive(link_id: int, message: IncomingMessage) -> str:
    """Put a message in the agent's inbox, if it is allowed and meant for the agent.

    Returns a notice to send at once if it cannot become a turn, and otherwise "". The link is read again for
    each message, so changes to its lists apply at once.
    """
    link = Link.objects.filter(pk=link_id, enabled=True).select_related("agent__shop").first()
    if not (link and _is_allowed(link, message) and _is_for_agent(link, message)):
        return ""
    if not message.text:
        is_asked = message.to_bot or not message.server
        return _notice_text(Notice.ONLY_TEXT, link, message) if is_asked else ""
    if len(message.text) > inbox.MAX_TEXT:
        return _notice_text(Notice.TOO_LONG, link, message)
    is_staff = message.author in link.settings["staff"]
    principal = inbox.principal_of(link.agent, message.handle, message.author_name, is_staff=is_staff)
    # Filter by handle too, since the principal may just have been erased.
    if principal.label != message.author_name:
        Principal.objects.filter(pk=principal.pk, handle=message.handle).update(label=message.author_name)
    try:
        inbox.accept(
            link.agent,
            link.kind,
            principal,
            message.place,
            message.id,
            message.text,
            is_group=bool(message.server),
        )
    except inbox.TooManyWaiting:
        return _notice_text(Notice.TROUBLE, link, message)
    return ""


def _is_allowed(link: Link, message: IncomingMessage) -> bool:
    users, servers = link.settings["users"], link.settings["servers"]
    if users and message.author not in (*users, *link.settings["staff"]):
        return False
    return (not servers or message.server in servers) if message.server else bool(link.settings["direct"])


def _is_for_agent(link: Link, message: IncomingMessage) -> bool:
    if message.to_bot or not message.server:
        return True
    if message.to_others:  # A yes to someone else must confirm nothing.
        return False
    if link.settings["unmentioned"]:
        return True
    return (
        message.in_thread and _earlier_turns(link, message).filter(conversation__name=message.place).exists()
    )


def _notice_text(notice: Notice, link: Link, message: IncomingMessage) -> str:
    """Return a notice in the author's language, or in the shop's if they have written nothing yet."""
    latest = _earlier_turns(link, message).select_related("message").order_by("-id")[:MESSAGES_READ]
    written = [message.text, *(turn.text for turn in latest)]
    return notice.say(shop_voice(link.agent.shop).answering(written))


def _earlier_turns(link: Link, message: IncomingMessage) -> QuerySet[Turn]:
    return Turn.objects.filter(
        kind=Turn.Kind.MESSAGE,
        conversation__agent=link.agent,
        conversation__channel=link.kind,
        conversation__principal__shop=link.agent.shop_id,
        conversation__principal__handle=message.handle,
    )
