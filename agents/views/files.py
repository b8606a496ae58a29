"""An agent's Files tab. The container reads the workspace, since only it can tell where links lead."""

import hashlib
import posixpath
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, urlencode

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from agents.base.container_paths import WORKSPACE
from agents.models import Agent
from agents.sandbox import lifecycle
from agents.sandbox.requests import Entry, List, RequestFailed
from agents.views.containers import get_agent_or_404
from console.access import OPERATORS, ShopRequest, shop_view
from console.changes import announce
from console.errors import Refusal
from console.text import N_

PAGE_SIZE = 500
MAX_PATH = 4096
MAX_DOWNLOAD_BYTES = 50 * 2**20


@dataclass(frozen=True)
class FileRow:
    entry: Entry
    path: str

    @property
    def is_too_large(self) -> bool:
        return self.entry.kind == "file" and (self.entry.size or 0) > MAX_DOWNLOAD_BYTES

    @property
    def changed(self) -> datetime | None:
        """The time of the last change, or None if it is out of range. A program can set any."""
        seconds = self.entry.changed
        return datetime.fromtimestamp(seconds, UTC) if seconds and 0 < seconds < 2**37 else None


@shop_view(OPERATORS)
def files(request: ShopRequest, agent: str) -> HttpResponse:
    found = get_agent_or_404(request, agent)
    context: dict[str, Any] = {"agent": found, "max_bytes": MAX_DOWNLOAD_BYTES}
    # A live refresh redraws only the heading, and must not keep the container awake.
    if "X-Live" not in request.headers:
        try:
            folder = _requested_path(request)
            context["breadcrumbs"] = [(each.name, str(each)) for each in [*folder.parents[::-1], folder][1:]]
            page, entries = _list_folder(found, folder, request.GET.get("page", "1"))
        except RequestFailed as error:
            context["unreadable"] = str(error)
        except Refusal as error:
            context["unavailable"] = str(error)
        else:
            entries.sort(key=lambda entry: entry.kind != "folder")
            context |= {"page": page, "rows": [FileRow(entry, str(folder / entry.name)) for entry in entries]}
    return render(request, "agents/container/files.html", context)


@shop_view(OPERATORS)
def download(request: ShopRequest, agent: str) -> HttpResponse:
    found, path = get_agent_or_404(request, agent), PurePosixPath()
    try:
        path = _requested_path(request)
        data = lifecycle.read_file(found, f"{WORKSPACE}/{path}", MAX_DOWNLOAD_BYTES)
        summary = N_(f"downloaded {WORKSPACE}/{path} from the container of the agent {found.slug}")
        details: dict[str, Any] = {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        with transaction.atomic():
            announce(found.shop, request.actor, "container.download", f"agent:{agent}", summary, **details)
    except Refusal as refusal:
        failed = N_(f"{path.name} could not be downloaded." if path.name else "That could not be downloaded.")
        messages.error(request, f"{failed} {refusal}")
        listing = reverse("files", args=[request.shop.slug, found.slug])
        return redirect(f"{listing}?{urlencode({'path': path.parent})}")
    # Django's own helper lets a name's final line break into the header.
    disposition = f"attachment; filename*=UTF-8''{quote(path.name, safe='')}"
    return HttpResponse(data, "application/octet-stream", headers={"Content-Disposition": disposition})


def _list_folder(agent: Agent, folder: PurePosixPath, number: str) -> tuple[Page[int], list[Entry]]:
    """Return one page of a folder's entries. The first page is always fetched, to learn the total."""
    first = List(path=f"{WORKSPACE}/{folder}", limit=PAGE_SIZE)
    listing = lifecycle.send_request(agent, first)
    page = Paginator(range(listing.total), PAGE_SIZE).get_page(number)
    if page.has_previous():
        listing = lifecycle.send_request(agent, first.model_copy(update={"start": page[0]}))
    return page, listing.entries


def _requested_path(request: ShopRequest) -> PurePosixPath:
    """Return the `path` parameter relative to the workspace, refusing one outside it."""
    requested = request.GET.get("path", "")
    if len(requested) > MAX_PATH:
        raise RequestFailed(f"A path may have {MAX_PATH:,} characters at most.")
    path = PurePosixPath(posixpath.normpath(posixpath.join(WORKSPACE, requested)))
    if not path.is_relative_to(WORKSPACE):
        raise RequestFailed(f"It leads outside {WORKSPACE}.")
    return path.relative_to(WORKSPACE)
