"""Decides whether a Discord message is meant for the agent and who wrote it, and puts it in the inbox."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from agents.base.attachments import Attachment
from agents.base.notices import Notice
from agents.channels import consent, receiving
from agents.models import Link, Principal, Turn
from agents.models.voices import MESSAGES_READ, shop_voice
from agents.runtime import inbox


@dataclass(frozen=True)
class Origin:
    place: str  # The id of the channel or thread.
    server: str  # Empty in a direct message.
    author: str

    @property
    def handle(self) -> str:
        return f"discord:{self.author}"


@dataclass(frozen=True)
class IncomingMessage(Origin):
    id: str
    at: datetime
    author_name: str
    text: str
    attachments: tuple[Attachment, ...]
    in_thread: bool
    to_bot: bool  # Whether it mentions the bot or replies to it.
    to_others: bool


def receive(link_id: int, message: IncomingMessage) -> str:
    """Put a message in the agent's inbox, once, if it is allowed and meant for the agent.

    Returns a notice to send at once if it cannot become a turn, and otherwise "". The link is read again for
    each message, so changes to its lists apply at once.
    """
    if not (link := _enabled(link_id)):
        return ""
    is_wanted = _is_allowed(link, message) and _is_for_agent(link, message)
    with transaction.atomic():
        is_new = is_wanted and receiving.mark_seen(link, message.id)
        notice = _accept(link, message) if is_new and not _may_be_erased(link, message) else ""
    # After the commit, since others lock a link before a conversation.
    Link.objects.filter(pk=link_id, read_until__lt=message.at).update(read_until=message.at)
    return notice


@transaction.atomic
def press(link_id: int, origin: Origin, payload: str) -> None:
    """Apply a press in the presser's own conversation, so that nobody answers another's question."""
    if (link := _enabled(link_id)) and _is_allowed(link, origin):
        theirs = link.agent.conversations.filter(
            channel=link.kind,
            name=origin.place,
            principal__handle=origin.handle,
            principal__is_staff=origin.author in link.settings["staff"],
        )
        if conversation := theirs.select_for_update(no_key=True, of=["self"]).first():
            consent.press(conversation, payload)


def _enabled(link_id: int) -> Link | None:
    return Link.objects.filter(pk=link_id, enabled=True).select_related("agent__shop").first()


def _may_be_erased(link: Link, message: IncomingMessage) -> bool:
    """Whether a stranger wrote this before an erasure, which keeps nothing by which to know whose it was."""
    known = Principal.objects.filter(shop=link.agent.shop_id, handle=message.handle)
    return bool(link.erased_at and message.at < link.erased_at and not known.exists())


def _accept(link: Link, message: IncomingMessage) -> str:
    if len(message.text) > inbox.MAX_TEXT:
        return _notice_text(Notice.TOO_LONG, link, message)
    is_staff = message.author in link.settings["staff"]
    principal = inbox.principal_of(link.agent, message.handle, message.author_name, is_staff=is_staff)
    if principal.label != message.author_name:
        inbox.locked_conversation(
            link.agent, link.kind, principal, message.place, is_group=bool(message.server)
        )
        receiving.rename(principal, message.author_name)
    try:
        inbox.accept(
            link.agent,
            link.kind,
            principal,
            message.place,
            message.id,
            message.text,
            is_group=bool(message.server),
            attachments=message.attachments,
            written_at=message.at,
        )
    except inbox.TooManyWaiting:
        return _notice_text(Notice.TROUBLE, link, message)
    return ""


def _is_allowed(link: Link, message: Origin) -> bool:
    users, servers = link.settings["users"], link.settings["servers"]
    if users and message.author not in (*users, *link.settings["staff"]):
        return False
    return (not servers or message.server in servers) if message.server else bool(link.settings["direct"])


def _is_for_agent(link: Link, message: IncomingMessage) -> bool:
    if message.to_bot or not message.server:
        return True
    if message.to_others:  # A yes to someone else must confirm nothing.
        return False
    if link.settings["unmentioned"] and message.text:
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
