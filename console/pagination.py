"""Reads a list page's `page` and `q` parameters."""

from typing import TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest

PAGE_SIZE = 50
MAX_QUERY = 200

Row = TypeVar("Row", bound=Model)


def page_of(request: HttpRequest, rows: QuerySet[Row], *, last_by_default: bool = False) -> Page[Row]:
    paginator = Paginator(rows, PAGE_SIZE)
    return paginator.get_page(request.GET.get("page", paginator.num_pages if last_by_default else 1))


def query_of(request: HttpRequest) -> str:
    """Return what was typed into the list's search box."""
    return request.GET.get("q", "").strip()[:MAX_QUERY]


def number_in(text: str) -> int:
    """Read an id or a count from a parameter. Anything else gives 0."""
    return int(text) if text.isdecimal() and len(text) <= 18 else 0
