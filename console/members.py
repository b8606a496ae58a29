"""Manages a shop's members, their invitations and their password links."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from console import apikeys
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import ApiKey, Invitation, Member, Role, Shop, User
from console.secrets import digest, new_token
from console.text import N_

INVITATION_LIFE = timedelta(days=7)


@dataclass(frozen=True)
class Departure:
    """A member's loss of access to a shop, whole or in part."""

    shop: Shop
    user: User
    role: Role | None  # The role that they keep, if any.
    keys: list[ApiKey]  # The API keys that they made.


OFFBOARDING: list[Callable[[Actor, Departure], Iterator[str]]] = []
"""Higher apps add a function that revokes what the member made, and yields a noun for each thing."""


class PasswordTokens(PasswordResetTokenGenerator):
    """Django's password tokens, which also stop working when the user is removed from a shop."""

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        ended = user.links_ended_at.timestamp() if user.links_ended_at else ""
        return f"{super()._make_hash_value(user, timestamp)}{ended}"


password_tokens = PasswordTokens()


def create_user(email: str, password: str, *, is_admin: bool = False) -> User:
    user = User(email=email.lower(), is_admin=is_admin)
    user.set_password(password)
    user.save()
    return user


@transaction.atomic
def set_role(actor: Actor, shop: Shop, user: User, role: Role) -> Counter[str]:
    """Give a user a role. After a demotion, returns how many things of each kind were revoked with it."""
    before = shop.members.select_for_update().filter(user=user).values_list("role", flat=True).first()
    if before == role:
        return Counter()
    Member.objects.update_or_create(shop=shop, user=user, defaults={"role": role})
    announce(shop, actor, "member.set", f"user:{user.pk}", N_(f"gave {user.email} the {role} role"))
    is_demotion = before == Role.OPERATOR or (before, role) == (Role.MERCHANT, Role.AUDITOR)
    return Counter(_end_access(actor, shop, user, role) if is_demotion else ())


@transaction.atomic
def remove(actor: Actor, member: Member) -> Counter[str]:
    """Remove a member, and revoke what they made. Returns how many things of each kind that was."""
    member.delete()
    announce(
        member.shop, actor, "member.remove", f"user:{member.user_id}", N_(f"removed {member.user.email}")
    )
    User.objects.filter(pk=member.user_id).update(links_ended_at=timezone.now())
    return Counter(_end_access(actor, member.shop, member.user, None))


def _end_access(actor: Actor, shop: Shop, user: User, role: Role | None) -> Iterator[str]:
    """Revoke the invitations, keys and other things that the user made, and yield a noun for each."""
    if user.is_admin:  # They keep every right without a membership.
        return
    for invitation in shop.invitations.filter(made_by=user):
        withdraw(actor, invitation)
        yield N_("invitation")
    keys = [*shop.api_keys.filter(made_by=user)]
    for key in keys:
        if not key.revoked_at:
            apikeys.revoke(actor, key)
            yield N_("API key")
    for end in OFFBOARDING:
        yield from end(actor, Departure(shop, user, role, keys))


@transaction.atomic
def invite(actor: Actor, shop: Shop, email: str, role: Role) -> str:
    """Create an invitation in place of any for this address, and return its link, which is not stored."""
    email, token = email.lower(), new_token()
    if shop.members.filter(user__email=email).exists():
        raise Refusal(f"{email} is already a member. Change their role in the list instead.")
    shop.invitations.filter(email=email).delete()
    invitation = shop.invitations.create(
        email=email,
        role=role,
        digest=digest(token),
        expires_at=timezone.now() + INVITATION_LIFE,
        made_by_id=actor.user_id,
    )
    announce(
        shop, actor, "invitation.create", f"invitation:{invitation.pk}", N_(f"invited {email} as {role}")
    )
    return f"{settings.PUBLIC_URL}{reverse('join', args=[token])}"


@transaction.atomic
def withdraw(actor: Actor, invitation: Invitation) -> None:
    if Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        summary = N_(f"withdrew the invitation to {invitation.email}")
        announce(invitation.shop, actor, "invitation.withdraw", f"invitation:{invitation.pk}", summary)


def open_invitation(token: str) -> Invitation | None:
    """Return the token's invitation, unless it has expired or been used."""
    return Invitation.objects.filter(digest=digest(token), expires_at__gt=timezone.now()).first()


@transaction.atomic
def accept(invitation: Invitation, user: User | None, password: str = "") -> User:
    """Use up the invitation, and admit `user`, or else a new user with this password."""
    used, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not used:
        raise Refusal("This invitation has just been used or withdrawn. Ask for a new link.")
    user = user or create_user(invitation.email, password)
    set_role(Actor.of(user), invitation.shop, user, Role(invitation.role))
    return user


def reset_link(user: User) -> str:
    """Return a link that sets the user's password. It works once, within PASSWORD_RESET_TIMEOUT."""
    parts = [urlsafe_base64_encode(str(user.pk).encode()), password_tokens.make_token(user)]
    return f"{settings.PUBLIC_URL}{reverse('password-set', args=parts)}"
