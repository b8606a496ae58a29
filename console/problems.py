"""What needs attention. Any app reports a problem, and the Overview lists it until it is resolved."""

from django.db.models import Q, QuerySet

from console import live
from console.models import Problem, Shop
from console.prepared import execute


def report(shop: Shop | None, key: str, title: str, detail: str, link: str = "") -> None:
    """Reporting the same key again replaces the problem."""
    Problem.objects.update_or_create(
        shop=shop, key=key, defaults={"title": title, "detail": detail, "link": link}
    )
    _tell(shop)


def resolve(shop: Shop | None, key: str) -> None:
    sql = "DELETE FROM console_problem WHERE key = %s AND shop_id IS NOT DISTINCT FROM %s"
    if execute(sql, key, shop and shop.pk):
        _tell(shop)


def concerning(shop: Shop) -> QuerySet[Problem]:
    return Problem.objects.filter(Q(shop=shop) | Q(shop=None)).order_by("-raised_at")


def _tell(shop: Shop | None) -> None:
    for each in [shop] if shop else Shop.objects.all():
        live.publish(each.pk, "overview")
