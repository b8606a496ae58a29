"""Creates and changes shops."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop


@transaction.atomic
def create_shop(actor: Actor, slug: str, name: str, time_zone: str = "") -> Shop:
    shop = Shop(slug=slug, name=name, time_zone=time_zone or settings.MACHINE_TIME_ZONE)
    try:
        shop.full_clean()
    except ValidationError as error:
        raise Refusal(f'The shop "{slug}" cannot be created. {error.messages[0]}') from None
    shop.save()
    announce(shop, actor, "shop.create", f"shop:{slug}", "created the shop", name=name)
    return shop


@transaction.atomic
def update_shop(actor: Actor, shop: Shop, name: str, time_zone: str) -> None:
    shop.name, shop.time_zone = name, time_zone
    shop.save(update_fields=["name", "time_zone"])
    summary = "changed the shop's settings"
    announce(shop, actor, "shop.update", f"shop:{shop.slug}", summary, name=name, time_zone=time_zone)
