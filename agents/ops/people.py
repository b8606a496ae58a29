"""Looks up the people behind the ids in a shop's receipts: customers, keys, admins and past members."""

import re
from collections.abc import Collection

from django.db.models import CharField, Exists, Func, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Concat

from audit.models import Receipt
from console.changes import Actor
from console.models import ApiKey, Shop, User

ID = re.compile(r"(customer|user|key):([0-9]{1,18})")


class _Unaccented(Func):
    """Strips accents in SQL."""

    template = (
        "translate(regexp_replace(normalize(%(expressions)s, NFD), "
        r"'[\u0300-\u036f]', '', 'g'), 'đĐ', 'dD')"
    )
    output_field = CharField()


def find_by_ids(shop: Shop, ids: Collection[str]) -> list[Actor]:
    """Return the actors with these ids. If an id is returned twice, the later one has the better name."""
    numbers: dict[str, list[int]] = {"customer": [], "user": [], "key": []}
    for found in filter(None, map(ID.fullmatch, ids)):
        numbers[found[1]].append(int(found[2]))
    customers = shop.principals.filter(is_staff=False, pk__in=numbers["customer"])
    staff = shop.principals.filter(is_staff=True, handle__in=ids)
    return [
        *(each.actor for each in customers.union(staff, all=True)),
        *map(Actor.of, _users_in_receipts(shop).filter(pk__in=numbers["user"])),
        *map(_key_actor, shop.api_keys.filter(pk__in=numbers["key"])),
    ]


def find_by_name(shop: Shop, text: str, limit: int) -> list[Actor]:
    """Return the actors whose id, name or email matches a search: only exact matches, if there are any."""
    if ID.fullmatch(text):
        return find_by_ids(shop, [text])[-1:] or [Actor(text, text)]
    is_exact_match = Q(label__iexact=text) | Q(handle__iexact=text) | Q(handle__iendswith=f":{text}")
    matching = shop.principals.filter(Q(label__icontains=text) | Q(handle__icontains=text))
    if not matching.exists():
        plain = shop.principals.alias(plain=_Unaccented("label"))
        matching = plain.filter(plain__icontains=_Unaccented(Value(text)))
    best = [*matching.annotate(is_exact=is_exact_match).order_by("-is_exact", "label", "pk")[:limit]]
    users = _users_in_receipts(shop).filter(email__icontains=text).annotate(is_exact=Q(email__iexact=text))
    typed, keys = text.lower(), {_key_actor(each): each.name for each in shop.api_keys.all()}
    matches = [
        *((each.actor, each.is_exact) for each in best),
        *((Actor.of(each), each.is_exact) for each in users.order_by("-is_exact", "email")[:limit]),
        *((key, typed == name.lower()) for key, name in keys.items() if typed in key.label.lower()),
    ]
    chosen = [actor for actor, is_exact in matches if is_exact] or [actor for actor, _ in matches]
    return [*{actor.id: actor for actor in chosen}.values()][:limit]


def _users_in_receipts(shop: Shop) -> QuerySet[User]:
    """Return the users whom this shop's receipts name, so that no other shop's users are revealed."""
    actor_id = Concat(Value("user:"), OuterRef("pk"), output_field=CharField())
    receipts = Receipt.objects.filter(shop_slug=shop.slug)
    return User.objects.filter(
        Exists(receipts.filter(principal=actor_id)) | Exists(receipts.filter(subjects__contains=[actor_id]))
    )


def _key_actor(key: ApiKey) -> Actor:
    actor = Actor.of(key)
    return Actor(actor.id, f"{key.name} ({actor.label})")
