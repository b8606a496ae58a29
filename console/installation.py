"""Changes to the installation and its shops. Each is recorded in the chain of every shop that it affects."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from console.changes import Actor, announce
from console.errors import Refusal
from console.members import create_user, reset_link
from console.models import Installation, Shop, User
from console.secrets import new_token
from console.text import N_


@transaction.atomic
def set_private_hosts(actor: Actor, hosts: list[str]) -> None:
    Installation.objects.update_or_create(pk=1, defaults={"private_hosts": hosts})
    for shop in Shop.objects.all():
        summary = N_("changed the private hosts that may be called")
        announce(shop, actor, "installation.update", "private-hosts", summary, hosts=[*hosts])


@transaction.atomic
def issue_reset_link(actor: Actor, user: User) -> str:
    """Return a password link for the user, and record in each of their shops that it was made."""
    for shop in user.shops():
        announce(
            shop, actor, "password.link", f"user:{user.pk}", N_(f"made a password link for {user.email}")
        )
    return reset_link(user)


@transaction.atomic
def add_first_admin(actor: Actor, email: str) -> str:
    """Create the installation's first user, and return the link that sets their password."""
    if User.objects.exists():
        raise Refusal(
            "This installation has its first admin. For a new link, run `keepword password reset EMAIL`."
        )
    return issue_reset_link(actor, create_user(email, new_token(), is_admin=True))


@transaction.atomic
def create_shop(actor: Actor, slug: str, name: str, time_zone: str = "") -> Shop:
    shop = Shop(slug=slug, name=name, time_zone=time_zone or settings.MACHINE_TIME_ZONE)
    try:
        shop.full_clean()
    except ValidationError as error:
        raise Refusal(f'The shop "{slug}" cannot be created. {error.messages[0]}') from None
    shop.save()
    announce(shop, actor, "shop.create", f"shop:{slug}", N_("created the shop"), name=name)
    return shop


@transaction.atomic
def update_shop(actor: Actor, shop: Shop, name: str, time_zone: str, **chat: str | bool) -> None:
    """Save a shop's settings. `chat` may have its language, forms of address and `asks_ratings`."""
    changes = {"name": name, "time_zone": time_zone, **chat}
    for field, value in changes.items():
        setattr(shop, field, value)
    shop.save(update_fields=changes)
    summary = N_("changed the shop's settings")
    announce(shop, actor, "shop.update", f"shop:{shop.slug}", summary, **changes)
