"""Who belongs to a shop, and the links that invite them."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Invitation, Member, Role, Shop, User
from console.secrets import digest, new_token

INVITATION_LIFE = timedelta(days=7)


def create_user(email: str, password: str, *, is_admin: bool = False) -> User:
    user = User(email=email.lower(), is_admin=is_admin)
    user.set_password(password)
    user.save()
    return user


@transaction.atomic
def set_role(actor: Actor, shop: Shop, user: User, role: Role) -> None:
    Member.objects.update_or_create(shop=shop, user=user, defaults={"role": role})
    announce(shop, actor, "member.set", f"user:{user.pk}", f"gave {user.email} the {role} role")


@transaction.atomic
def remove(actor: Actor, member: Member) -> None:
    member.delete()
    announce(member.shop, actor, "member.remove", f"user:{member.user_id}", f"removed {member.user.email}")


@transaction.atomic
def invite(actor: Actor, shop: Shop, email: str, role: Role) -> str:
    """Returns the link, which is not stored. It replaces any earlier link for the same address."""
    email, token = email.lower(), new_token()
    if shop.members.filter(user__email=email).exists():
        raise Refusal(f"{email} is already a member. Change their role in the list instead.")
    shop.invitations.filter(email=email).delete()
    invitation = shop.invitations.create(
        email=email, role=role, digest=digest(token), expires_at=timezone.now() + INVITATION_LIFE
    )
    announce(shop, actor, "invitation.create", f"invitation:{invitation.pk}", f"invited {email} as {role}")
    return f"{settings.PUBLIC_URL}{reverse('join', args=[token])}"


@transaction.atomic
def withdraw(actor: Actor, invitation: Invitation) -> None:
    if Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        summary = f"withdrew the invitation to {invitation.email}"
        announce(invitation.shop, actor, "invitation.withdraw", f"invitation:{invitation.pk}", summary)


def open_invitation(token: str) -> Invitation | None:
    return Invitation.objects.filter(digest=digest(token), expires_at__gt=timezone.now()).first()


@transaction.atomic
def accept(invitation: Invitation, user: User | None, password: str = "") -> User:
    """Admits `user`, or else a new user with this password."""
    used, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not used:
        raise Refusal("This invitation has just been used or withdrawn. Ask for a new link.")
    user = user or create_user(invitation.email, password)
    set_role(Actor.of(user), invitation.shop, user, Role(invitation.role))
    return user


def reset_link(user: User) -> str:
    """Works once, and for as long as PASSWORD_RESET_TIMEOUT."""
    parts = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    return f"{settings.PUBLIC_URL}{reverse('password-set', args=parts)}"
