"""Ends what a member has left open with a shop's agents, when they are removed or get a lower role."""

from collections.abc import Iterator
from contextlib import suppress

from django.db.models import Q, QuerySet

from agents.channels import all_channels, links
from agents.models import Approval, Conversation, Grant, Link, Reminder
from agents.runtime import approvals, handoffs, teamwork
from agents.tools.reminders import storage
from audit.models import Receipt
from console.access import MERCHANTS
from console.changes import Actor
from console.errors import Refusal
from console.members import Departure
from console.text import N_


def end_access(actor: Actor, departure: Departure) -> Iterator[str]:
    """End a member's grants, staff listings, requests, take-overs and assignments, with a label each."""
    shop, person = departure.shop, Actor.of(departure.user)
    for grant in Grant.objects.filter(agent__shop=shop, approval__decider=person.label):
        approvals.revoke_grant(actor, grant)
        yield N_("standing permission")

    handles = [person.id, *(Actor.of(key).id for key in departure.keys)]
    own_conversations = Q(principal__handle__in=handles)
    for link in links.lockable().filter(agent__shop=shop, settings__has_key="staff"):
        for identity in _unlist_staff(actor, link, person):
            own_conversations |= Q(
                agent=link.agent, principal__is_staff=True, principal__handle=f"{link.kind}:{identity}"
            )
            yield N_("channel staff listing")

    off_limits = Conversation.objects.filter(agent__shop=shop)
    if departure.role in MERCHANTS:  # A merchant keeps access to customers' conversations.
        off_limits = off_limits.filter(principal__is_staff=True)
    yield from _end_requests(actor, off_limits.filter(own_conversations))
    for conversation in off_limits.filter(taken_by=person.label):
        handoffs.hand_back(actor, conversation)
        yield N_("conversation take-over")
    for conversation in off_limits.filter(assignee=departure.user):
        teamwork.assign(actor, conversation, None)
        yield N_("assignment")


def _end_requests(actor: Actor, conversations: QuerySet[Conversation]) -> Iterator[str]:
    for approval in Approval.objects.filter(conversation__in=conversations, state=Approval.State.WAITING):
        with suppress(Refusal):  # It has just expired, or been decided.
            approvals.decide(actor, approval, agree=False)
            yield N_("waiting request")
    for reminder in Reminder.objects.filter(conversation__in=conversations, status__in=Reminder.OPEN):
        with suppress(Refusal):  # It has just been delivered.
            storage.cancel_by_staff(actor, reminder)
            yield N_("reminder")


def _unlist_staff(actor: Actor, link: Link, person: Actor) -> list[str]:
    """Remove and return the staff ids that this person listed, since any of them may be their own."""
    staff, added_by = link.settings.get("staff", []), _staff_added_by(link)
    unlisted = [identity for identity in staff if added_by.get(identity) == person.id]
    if unlisted:
        kept = [identity for identity in staff if identity not in unlisted]
        links.save(actor, link.agent, all_channels()[link.kind], {**link.settings, "staff": kept})
    return unlisted


def _staff_added_by(link: Link) -> dict[str, str]:
    """Return the actor who added each listed id, according to the configuration receipts."""
    saves = Receipt.objects.filter(
        chain__shop=link.agent.shop_id,
        target__in=["channel.connect", "channel.edit"],
        subjects__contains=[f"agent:{link.agent.slug}"],
    )
    added_by: dict[str, str] = {}
    for receipt in saves.select_related("parameters").order_by("sequence"):
        settings = receipt.parameters.value.get("settings", {}) if receipt.parameters else {}
        if "staff" in settings:
            earlier = added_by if receipt.target == "channel.edit" else {}
            added_by = {identity: earlier.get(identity, receipt.principal) for identity in settings["staff"]}
    return added_by
