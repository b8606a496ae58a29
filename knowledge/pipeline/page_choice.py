"""Opens a draft of the pages that a merchant chose from their website."""

from collections.abc import Collection

from django.db import transaction

from console.changes import Actor
from console.errors import Refusal
from knowledge.models import Source
from knowledge.pipeline import drafts
from knowledge.sources.site import chosen, storing


@transaction.atomic
def choose(actor: Actor, source: Source, keys: Collection[str], shown: Collection[str]) -> bool:
    """Open a draft of these pages for review. False if they are the ones in use, and nothing waits.

    The pages that were `shown` are no longer new, whether they were ticked or not.
    """
    source = source.locked()
    if source.removed_at:
        raise Refusal(drafts.SOURCE_CHANGED)
    readable = source.pages.exclude(key=chosen.SHARED).exclude(document="")
    if not (pages := [page for page in readable if page.key in keys]):
        raise Refusal("Tick at least one page. To use none, remove the website.")
    readable.filter(pk__in=[page.pk for page in readable if page.key in shown]).update(is_new=False)
    ticked = {page.key for page in pages}
    storing.report_new_pages(source, ticked)
    if not source.versions.draft() and ticked == chosen.pages_of(source.versions.current()):
        return False
    data = chosen.file_of(source, pages)
    drafts.start(drafts.submit(actor, source.shop, chosen.file_name(source), data, source))
    return True
