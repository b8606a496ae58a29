"""A Google Sheet: shared by link, published, or private and shared with the service account."""

import hashlib
from collections.abc import Sequence

from pydantic import BaseModel, Field, field_validator

from console.errors import Refusal
from console.models import Shop
from console.text import N_
from knowledge.sources import Fetched, Guide, SourceKind, Step
from knowledge.sources.sheets import api, export, links
from knowledge.sources.sheets.account import service_account
from knowledge.sources.sheets.workbook import Workbook
from knowledge.tables import Table, read_tables

NAMED_TABS = 10

SHARE_BY_LINK = N_("In the sheet, choose Share and set General access to “Anyone with the link”, as Viewer.")
UNPUBLISHED = N_(
    "Google sent no sheet for this link, so it is probably no longer published to everyone. "
    "In the sheet, choose File, Share, Publish to web, and publish it again."
)


class Settings(BaseModel):
    link: str = Field(
        title=N_("Link to the sheet"),
        description=N_("The link from Share reads every tab. The one in the address bar reads the open tab."),
    )

    @field_validator("link")
    @classmethod
    def _normalize_link(cls, pasted: str) -> str:
        try:
            return links.parse(pasted).url
        except Refusal as refusal:
            raise ValueError(str(refusal)) from None


def fetch(shop: Shop, settings: Settings) -> Fetched:
    link = links.parse(settings.link)
    try:
        book = export.download(link)
    except export.NotPublic as closed:
        book = _read_private(shop, link, cause=str(closed))
    tables = read_tables(book.data, N_("The sheet" if book.whole else "The tab that this link names"))
    title = book.title.strip() or "Google Sheet"
    if not book.whole and tables[0].name not in title:
        title += f" – {tables[0].name}"
    return Fetched(f"{title}.{book.extension}", book.data, _digest(tables), _describe_tabs(book, tables))


def guides(shop: Shop) -> list[Guide]:
    by_link = Step(N_(f"{SHARE_BY_LINK} Whoever has the link can then see all of it."))
    ways = [Guide(N_("Share it by link"), (by_link,))]
    try:
        account = service_account()
    except Refusal as refusal:
        return [*ways, Guide(N_("Or keep it private"), (Step(str(refusal)),))]
    if account:
        share = Step(N_("Choose Share and add this address as Viewer:"), account.email)
        prove = Step(N_("To show that it is yours, add an empty tab with this name:"), api.proof_code(shop))
        ways.append(Guide(N_("Or keep it private"), (share, prove)))
    return ways


def _read_private(shop: Shop, link: links.Link, cause: str) -> Workbook:
    if link.published:
        raise Refusal(UNPUBLISHED)
    if not (account := service_account()):
        raise Refusal(f"{cause} {SHARE_BY_LINK} " + N_("Then choose Check now."))
    code = api.proof_code(shop)
    try:
        return api.read(account, link, code)
    except api.OwnershipNotProven:
        raise Refusal(
            f"{cause} To keep it so, share it with {account.email} as Viewer, and add an empty tab named "
            f"{code} to show that it is yours. Or, under Share, set General access to "
            "“Anyone with the link”. Then choose Check now."
        ) from None


def _digest(tables: Sequence[Table]) -> str:
    """Hash the cells, since two downloads of an unchanged sheet need not be the same bytes."""
    digest = hashlib.sha256()
    for table in tables:
        digest.update(repr((table.name, table.hidden, table.headers, sorted(table.hidden_headers))).encode())
        for row in table.rows:
            digest.update(repr((row.cells, row.hidden, row.unseen)).encode())
    return digest.hexdigest()


def _describe_tabs(book: Workbook, tables: Sequence[Table]) -> str:
    """Tell the merchant which tabs were read."""
    if book.extension == "csv":
        return N_(
            "Only the tab that the link names is read. It could be had only as text, so its hidden rows "
            "and columns are read too, and its prices are as the sheet displays them."
        )
    names = ", ".join(f"“{table.name}”" for table in tables[:NAMED_TABS])
    if len(tables) > NAMED_TABS:
        names = N_(f"{names} and {len(tables) - NAMED_TABS} more")
    if book.whole:
        return N_(f"Every tab with rows is read: {names}.")
    return N_(
        f"Only the tab {names} is read, since the link names it. To add another tab, connect its link too."
    )


KIND = SourceKind(
    "google_sheets", "Google Sheets", "link", Settings, fetch, guides=guides, link=lambda given: given.link
)
