"""Creates, revokes and authenticates API keys. Only a key's digest is stored."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from console.changes import Actor, announce
from console.models import ApiKey, Role, Shop
from console.prepared import Prepared
from console.secrets import digest, new_token
from console.text import N_

SHOWN_CHARACTERS = 10
LAST_USE_PRECISION = timedelta(minutes=1)  # Spares a write on most requests.


@transaction.atomic
def create(actor: Actor, shop: Shop, role: Role, name: str) -> str:
    """Create a key and return its token, which cannot be read again."""
    token = new_token("kw_")
    key = shop.api_keys.create(
        name=name, role=role, prefix=token[:SHOWN_CHARACTERS], digest=digest(token), made_by_id=actor.user_id
    )
    announce(shop, actor, "apikey.create", f"key:{key.pk}", N_(f"created the {role} API key “{name}”"))
    return token


@transaction.atomic
def revoke(actor: Actor, key: ApiKey) -> None:
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        announce(key.shop, actor, "apikey.revoke", f"key:{key.pk}", N_(f"revoked the API key “{key.name}”"))


def authenticate(token: str) -> ApiKey | None:
    """Return the token's key unless it is revoked, and record that it was used."""
    key = _active_key.first(digest(token))
    now = timezone.now()
    if key and (key.used_at is None or now - key.used_at > LAST_USE_PRECISION):
        ApiKey.objects.filter(pk=key.pk).update(used_at=now)
    return key


@Prepared
def _active_key(digest: str) -> QuerySet[ApiKey]:
    return ApiKey.objects.select_related("shop").filter(digest=digest, revoked_at=None)
