"""Who is behind the ids in a shop's receipts: its customers, members and keys."""

import re
from collections.abc import Collection

from django.db.models import Q

from console.changes import Actor
from console.models import Shop

ID = re.compile(r"(customer|user|key):([0-9]{1,18})")


def with_ids(shop: Shop, ids: Collection[str]) -> list[Actor]:
    numbers: dict[str, list[int]] = {"customer": [], "user": [], "key": []}
    for found in filter(None, map(ID.fullmatch, ids)):
        numbers[found[1]].append(int(found[2]))
    customers = shop.principals.filter(is_staff=False, pk__in=numbers["customer"])
    staff = shop.principals.filter(is_staff=True, handle__in=ids)
    members = shop.members.filter(user__in=numbers["user"]).select_related("user")
    return [
        *(each.actor for each in customers.union(staff, all=True)),
        *(Actor.of(each.user) for each in members),
        *map(Actor.of, shop.api_keys.filter(pk__in=numbers["key"])),
    ]


def named(shop: Shop, text: str, limit: int) -> list[Actor]:
    if ID.fullmatch(text):
        return with_ids(shop, [text])[:1] or [Actor(text, text)]
    exactly = Q(label__iexact=text) | Q(handle__iexact=text) | Q(handle__iendswith=f":{text}")
    alike = shop.principals.filter(Q(label__icontains=text) | Q(handle__icontains=text))
    best = [*alike.annotate(is_exact=exactly).order_by("-is_exact", "label", "pk")[:limit]]
    members = shop.members.filter(user__email__icontains=text).select_related("user")[:limit]
    found = {each.actor: each.is_exact for each in best}
    found |= {Actor.of(each.user): each.user.email.lower() == text.lower() for each in members}
    return ([actor for actor, is_exact in found.items() if is_exact] or [*found])[:limit]
