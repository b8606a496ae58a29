"""Stores what a reading of a site found, keeping the last good text of a page that fails."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from console import problems
from console.errors import Refusal
from console.text import N_
from knowledge.documents import Document, bundle
from knowledge.documents.document import MAX_HEADING
from knowledge.models import Source, WebPage
from knowledge.sources.site import repeats
from knowledge.sources.site.addresses import Group
from knowledge.sources.site.chosen import SHARED
from knowledge.sources.site.crawl import MAX_PAGES, Crawl, Visit
from knowledge.sources.site.pages import Page
from knowledge.sources.site.visitor import PageGone

GRACE = timedelta(days=14)


@transaction.atomic
def store(source: Source, found: Crawl, in_use: Collection[str]) -> set[str]:
    """Update a source's stored pages. Returns the keys of those in use, some of which may have moved."""
    source = source.locked()
    rows = {page.key: page for page in source.pages.all()}
    moved = {_follow(found, key, rows) for key in in_use}
    repeated = _store_shared(source, found, rows)
    for key, visit in found.visits.items():
        page = rows.get(key) or WebPage(source=source, key=key, is_new=True)
        page.is_new &= key not in in_use
        _update(page, visit, repeated)
        if (
            page.document
            or page.group <= Group.PDF
            or key in moved
            or not isinstance(visit.outcome, PageGone)
        ):
            page.save()
        elif page.pk:
            page.delete()
    source.pages.filter(key__in=found.aliases).delete()
    unseen = source.pages.exclude(key__in=[*found.visits, *moved, SHARED])
    if not found.unread or source.pages.count() > MAX_PAGES:
        unseen.delete()
    report_new_pages(source, moved)
    return moved


def report_new_pages(source: Source, in_use: Collection[str]) -> None:
    """Put new policy and help pages on the Overview, until the merchant next chooses."""
    key = problem_key(source)
    new = source.pages.filter(is_new=True, group=Group.HELP).exclude(document="").exclude(key__in=in_use)
    if in_use and (titles := ", ".join(new.order_by("key").values_list("title", flat=True)[:3])):
        detail = N_(f"Agents do not use a new page until you tick it. Look at “{titles}”.")
        link = reverse("source-pages", args=[source.shop.slug, source.pk])
        problems.report(source.shop, key, N_(f"{source.name} has new pages"), detail, link)
    else:
        problems.resolve(source.shop, key)


def problem_key(source: Source) -> str:
    return f"knowledge-pages:{source.pk}"


def _follow(found: Crawl, key: str, rows: dict[str, WebPage]) -> str:
    """Return where a page has moved to, unless that is the home page or one that the merchant left out."""
    target = found.aliases.get(key, "")
    visit = found.visits.get(target)
    is_unknown = target not in rows or rows[target].is_new
    return target if visit and visit.group != Group.HOME and is_unknown else key


def _store_shared(source: Source, found: Crawl, rows: dict[str, WebPage]) -> set[str]:
    """Store once what the site repeats, and return the lines to take out of its pages."""
    read = [
        (visit.group, visit.outcome) for visit in found.visits.values() if isinstance(visit.outcome, Page)
    ]
    pages = [page for _, page in read if not page.is_pdf]
    # What only the products share, such as one price, is their own text.
    general = [page for group, page in read if group < Group.PRODUCT and not page.is_pdf]
    repeated = [
        line
        for line in repeats.repeated_lines(pages)
        if sum(line in page.text for page in general) * 2 > len(general)
    ]
    if pages and not (found.unread and len(pages) < repeats.MIN_PAGES and SHARED in rows):
        footer = next((page.footer for page in pages if page.footer), ())
        document = bundle([Document("", repeats.shared_sections(footer, repeated))]).decode()
        source.pages.update_or_create(key=SHARED, defaults={"document": document, "group": Group.OTHER})
    return set(repeated)


def _update(page: WebPage, visit: Visit, repeated: Collection[str]) -> None:
    now, outcome = timezone.now(), visit.outcome
    page.url, page.group = visit.url, min(visit.group, page.group if page.pk else visit.group)
    if isinstance(outcome, Refusal):
        page.problem = str(outcome)
        if isinstance(outcome, PageGone) or (page.read_at and now - page.read_at > GRACE):
            page.document = ""
    else:
        document = outcome.document if outcome.is_pdf else repeats.without(outcome.document, repeated)
        page.title, page.document = document.title[:MAX_HEADING], bundle([document]).decode()
        page.problem, page.read_at = "", now
