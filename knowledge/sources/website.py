"""A shop's website. Every page that is read is stored, and those that the merchant chose make its file."""

from collections.abc import Callable
from datetime import timedelta

from pydantic import BaseModel, Field, field_validator

from console.database import release_connection
from console.errors import Refusal
from console.models import Installation, Shop
from console.text import N_
from knowledge.models import Source
from knowledge.sources import Fetched, Guide, SourceKind, Step
from knowledge.sources.site import chosen, storing
from knowledge.sources.site.addresses import parse_typed
from knowledge.sources.site.crawl import MAX_PAGES, Crawl, crawl
from knowledge.sources.site.visitor import TOTAL_SECONDS

MINUTES = TOTAL_SECONDS // 60


class Settings(BaseModel):
    address: str = Field(title=N_("Your website’s address"), description=N_("Such as www.example.com."))

    @field_validator("address")
    @classmethod
    def _normalize_address(cls, typed: str) -> str:
        return parse_typed(typed)


def gather(source: Source, progress: Callable[[int, int], None]) -> Fetched:
    """Read the site, and return the pages in use. There is no data while the merchant has yet to decide."""
    in_use = chosen.pages_of(source.versions.current())
    # The least fresh first, so that a site too slow for one reading is covered in several.
    read_at = dict(source.pages.filter(key__in=in_use).values_list("key", "read_at"))
    keys = sorted(in_use, key=lambda key: (bool(read_at.get(key)), read_at.get(key), key))
    private_hosts = Installation.get().private_hosts
    release_connection()
    found = crawl(source.settings["address"], keys, private_hosts, progress)
    errors = _errors(found)
    if len(errors) == len(found.visits):
        raise errors[0] if errors else Refusal("The site has no page that can be read.")

    in_use = chosen.pages_of(source.versions.current())  # It may have changed meanwhile.
    in_use = storing.store(source, found, in_use)
    name, draft = chosen.file_name(source), source.versions.draft()
    if not in_use or (draft and not draft.unattended):
        return Fetched(name, None, note=_note(found))
    pages = list(source.pages.filter(key__in=in_use).exclude(document=""))
    failing = [page for page in pages if page.problem]
    if len(failing) * 2 > len(in_use):
        raise Refusal(N_(f"Most of the pages in use cannot be read. {failing[0].problem}"))
    is_one_page_left = len(found.visits) - len(errors) == len(pages) == 1 < len(in_use)
    if not pages or is_one_page_left:
        raise Refusal(
            "The pages in use are no longer on the site. If that is right, choose again under Site pages."
        )
    return Fetched(name, chosen.file_of(source, pages), note=_note(found))


def guides(shop: Shop) -> list[Guide]:
    steps = (
        N_(f"Keepword reads your public pages and their PDFs, policies first, for up to {MINUTES} minutes."),
        N_("You tick the pages to use. They are read again every day. A new page waits until you tick it."),
    )
    return [Guide(N_("What happens next"), tuple(map(Step, steps)))]


def _errors(found: Crawl) -> list[Refusal]:
    return [visit.outcome for visit in found.visits.values() if isinstance(visit.outcome, Refusal)]


def _note(found: Crawl) -> str:
    if not found.unread:
        return ""
    return N_(
        f"{found.unread:,} more addresses were found and not read. A reading ends after {MAX_PAGES} pages "
        f"or {MINUTES} minutes, or when the site stops answering. Pages in use and policies come first."
    )


KIND = SourceKind(
    "website",
    N_("Website"),
    "monitor",
    Settings,
    gather=gather,
    every=timedelta(days=1),
    guides=guides,
    link=lambda given: given.address,
)
