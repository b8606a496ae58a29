"""Staff assign a conversation, leave notes in it, and resolve it."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.models import Conversation, ReadMark
from agents.runtime import handoffs, message_search, ratings
from audit import content
from console import live
from console.access import MERCHANTS, OPERATORS
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Member, User
from console.text import N_, normalized


def assignable_users(actor: Actor, conversation: Conversation) -> QuerySet[User]:
    """Return the shop's members who may see a conversation, and the actor if they are an admin."""
    roles = OPERATORS if conversation.principal.is_staff else MERCHANTS
    members = Member.objects.filter(shop=conversation.agent.shop_id, role__in=roles)
    may_see = Q(pk__in=members.values("user")) | Q(pk=actor.user_id, is_admin=True)
    return User.objects.filter(may_see).order_by("email")


@transaction.atomic
def assign(actor: Actor, conversation: Conversation, user_id: int | None) -> None:
    """Make a conversation one person's to deal with, or nobody's. It then waits for them, as unread."""
    conversation = _locked(conversation)
    if conversation.assignee_id == user_id:
        return
    if user_id is None:
        summary = N_(f"unassigned conversation {conversation.pk}")
        _save(actor, conversation, "conversation.unassign", summary, assignee=None)
        return
    if not (user := assignable_users(actor, conversation).filter(pk=user_id).first()):
        raise Refusal("That person may not see this conversation. Choose someone from the list.")
    now = timezone.now()
    conversation.read_marks.filter(user=user).delete()
    _save(
        actor,
        conversation,
        "conversation.assign",
        N_(f"assigned conversation {conversation.pk} to {user.email}"),
        assignee=user,
        is_resolved=False,
        news_at=conversation.news_at or now,
        waiting_since=conversation.waiting_since or now,
    )


@transaction.atomic
def resolve(actor: Actor, conversation: Conversation) -> None:
    """Mark a conversation as dealt with, and return it to its agent."""
    conversation = conversation.lock()
    if not conversation.is_resolved:
        handoffs.hand_back(actor, conversation)
        _save(
            actor,
            conversation,
            "conversation.resolve",
            N_(f"resolved conversation {conversation.pk}"),
            is_resolved=True,
            resolved_at=timezone.now(),
            assignee=None,
            waiting_since=None,
        )
        ratings.ask_about_staff(conversation)


@transaction.atomic
def reopen(actor: Actor, conversation: Conversation) -> None:
    conversation = _locked(conversation)
    if conversation.is_resolved:
        summary = N_(f"reopened conversation {conversation.pk}")
        _save(actor, conversation, "conversation.reopen", summary, is_resolved=False)


@transaction.atomic
def add_note(actor: Actor, conversation: Conversation, text: str) -> None:
    """Leave a note that only staff see. Its words lie with the conversation's, and are erased with them."""
    conversation = _locked(conversation)
    stored = content.store(conversation.chain_id, {"text": normalized("NFC", text)})
    conversation.notes.create(author=actor.label, content=stored)
    conversation.search_entries.create(content=stored, words=message_search.entry_words(conversation, text))
    _save(actor, conversation, "conversation.note", N_(f"left a note in conversation {conversation.pk}"))


def mark_read(user: User, conversation: Conversation) -> None:
    """Record that a person has seen a conversation, as it stood when it was loaded."""
    if conversation.news_at:
        ReadMark.objects.bulk_create(
            [ReadMark(conversation=conversation, user=user, news_at=conversation.news_at)],
            update_conflicts=True,
            update_fields=["news_at"],
            unique_fields=["conversation", "user"],
        )


def _locked(conversation: Conversation) -> Conversation:
    conversation = conversation.lock()
    if conversation.is_erased:
        raise Refusal("This customer is erased, so nothing can be added to their conversation.")
    return conversation


def _save(actor: Actor, conversation: Conversation, action: str, summary: str, **changes: object) -> None:
    Conversation.objects.filter(pk=conversation.pk).update(**changes)
    shop = conversation.agent.shop
    announce(shop, actor, action, f"conversation:{conversation.pk}", summary)
    live.publish(shop.pk, conversation.topic, "conversations")
