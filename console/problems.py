"""Problems that need a person. Any app can report one, and the Overview lists it until it is resolved."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Q, QuerySet

from console import live
from console.errors import Refusal
from console.models import Problem, Shop
from console.prepared import execute

NEW_PROBLEM_HOOKS: list[Callable[[Problem], None]] = []


@transaction.atomic
def report(
    shop: Shop | None, key: str, title: str, detail: str, link: str = "", *, raises_event: bool = True
) -> None:
    """Record a problem, in place of any with the same key. Without a shop, it concerns every shop.

    A new one raises an event, unless the caller raises its own.
    """
    problem, is_new = Problem.objects.update_or_create(
        shop=shop, key=key, defaults={"title": title, "detail": detail, "link": link}
    )
    for hook in NEW_PROBLEM_HOOKS if is_new and raises_event else ():
        hook(problem)
    _refresh_overview(shop)


def resolve(shop: Shop | None, key: str) -> None:
    sql = "DELETE FROM console_problem WHERE key = %s AND shop_id IS NOT DISTINCT FROM %s"
    if execute(sql, key, shop and shop.pk):
        _refresh_overview(shop)


@contextmanager
def reporting(shop: Shop | None, key: str, title: str, link: str = "") -> Iterator[None]:
    """Report a `Refusal` that the block raises as a problem, or else resolve that problem."""
    try:
        yield
    except Refusal as refusal:
        report(shop, key, title, str(refusal), link)
    else:
        resolve(shop, key)


def concerning(shop: Shop) -> QuerySet[Problem]:
    """Return the shop's own problems and the installation's, newest first."""
    return Problem.objects.filter(Q(shop=shop) | Q(shop=None)).order_by("-raised_at")


def _refresh_overview(shop: Shop | None) -> None:
    for each in [shop] if shop else Shop.objects.all():
        live.publish(each.pk, "overview")
