"""What a merchant decides about the store."""

from django.db import transaction

from agents.models import Store
from console.changes import Actor, announce
from console.models import Shop


@transaction.atomic
def ask_for_delivery_details(actor: Actor, shop: Shop, needed: bool) -> None:
    Store.objects.update_or_create(shop=shop, defaults={"needs_delivery_details": needed})
    summary = f"made delivery details {'required' if needed else 'optional'} for orders"
    announce(shop, actor, "store.update", "store", summary)
