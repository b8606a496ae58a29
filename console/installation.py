"""Changes that an admin makes to the whole installation. Each shop's chain records those that affect it."""

from django.db import transaction

from console.changes import Actor, announce
from console.errors import Refusal
from console.members import create_user, reset_link
from console.models import Installation, Shop, User
from console.secrets import new_token


@transaction.atomic
def set_private_hosts(actor: Actor, hosts: list[str]) -> None:
    Installation.objects.update_or_create(pk=1, defaults={"private_hosts": hosts})
    for shop in Shop.objects.all():
        summary = "changed the private hosts that may be called"
        announce(shop, actor, "installation.update", "private-hosts", summary, hosts=[*hosts])


@transaction.atomic
def issue_reset_link(actor: Actor, user: User) -> str:
    for shop in user.shops():
        announce(shop, actor, "password.link", f"user:{user.pk}", f"made a password link for {user.email}")
    return reset_link(user)


@transaction.atomic
def add_first_admin(actor: Actor, email: str) -> str:
    """Returns the link that sets their password."""
    if User.objects.exists():
        raise Refusal(
            "This installation has its first admin. For a new link, run `keepword password reset EMAIL`."
        )
    return issue_reset_link(actor, create_user(email, new_token(), is_admin=True))
