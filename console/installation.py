"""Changes that an admin makes to the whole installation. Each shop's chain records those that affect it."""

from django.db import transaction

from console.changes import Actor, announce
from console.members import reset_link
from console.models import Installation, Shop, User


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
