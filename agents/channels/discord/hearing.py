"""Decides whether a Discord message is for the agent and who wrote it, and puts it in the inbox."""

from dataclasses import dataclass

from django.db.models import QuerySet

from agents.base.language import Language, language_of
from agents.base.notices import Notice
from agents.models import Channel, Link, Principal, Turn
from agents.runtime import inbox


@dataclass(frozen=True)
class Heard:
    id: str
    place: str  # The id of the channel or thread.
    server: str  # Empty in a direct message.
    author: str
    author_name: str
    text: str
    in_thread: bool
    to_bot: bool  # By a mention, or as a reply.
    to_others: bool


def hear(link_id: int, heard: Heard) -> str:
    """Returns what to say at once, if it cannot become a turn. The lists are read anew for each message."""
    link = Link.objects.filter(pk=link_id, enabled=True).select_related("agent__shop").first()
    if not (link and _is_allowed(link, heard) and _is_for_us(link, heard)):
        return ""
    if not heard.text:
        is_asked = heard.to_bot or not heard.server
        return _say(Notice.ONLY_TEXT, link, heard) if is_asked else ""
    if len(heard.text) > inbox.MAX_TEXT:
        return _say(Notice.TOO_LONG, link, heard)
    is_staff = heard.author in link.settings["staff"]
    principal = inbox.principal_of(link.agent, _handle(heard), heard.author_name, is_staff=is_staff)
    if principal.label != heard.author_name:  # By handle too, since an erasure may have come between.
        Principal.objects.filter(pk=principal.pk, handle=_handle(heard)).update(label=heard.author_name)
    try:
        inbox.accept(
            link.agent,
            Channel.DISCORD,
            principal,
            heard.place,
            heard.id,
            heard.text,
            is_group=bool(heard.server),
        )
    except inbox.TooManyWaiting:
        return _say(Notice.TROUBLE, link, heard)
    return ""


def _is_allowed(link: Link, heard: Heard) -> bool:
    users, servers = link.settings["users"], link.settings["servers"]
    if users and heard.author not in (*users, *link.settings["staff"]):
        return False
    return (not servers or heard.server in servers) if heard.server else bool(link.settings["direct"])


def _is_for_us(link: Link, heard: Heard) -> bool:
    if heard.to_bot or not heard.server:
        return True
    if heard.to_others:  # A yes to someone else must confirm nothing.
        return False
    if link.settings["unmentioned"]:
        return True
    return heard.in_thread and _earlier(link, heard).filter(conversation__name=heard.place).exists()


def _say(notice: Notice, link: Link, heard: Heard) -> str:
    """In both languages to someone who has not written a word yet."""
    latest = _earlier(link, heard).select_related("message").order_by("-id")[:5]
    written = [*filter(None, [heard.text, *(turn.text for turn in latest)])]
    return "\n".join(map(notice.say, [language_of(written)] if written else Language))


def _earlier(link: Link, heard: Heard) -> QuerySet[Turn]:
    return Turn.objects.filter(
        kind=Turn.Kind.MESSAGE,
        conversation__agent=link.agent,
        conversation__channel=Channel.DISCORD,
        conversation__principal__shop=link.agent.shop_id,
        conversation__principal__handle=_handle(heard),
    )


def _handle(heard: Heard) -> str:
    return f"discord:{heard.author}"
