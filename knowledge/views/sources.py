"""A shop's sources: uploading to them, their records and versions, and trying a search."""

from typing import Any

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Prefetch, Q, prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from console import downloads, problems
from console.access import MERCHANTS, ShopRequest, shop_action, shop_view
from console.errors import Refusal
from console.forms import refusal_as_form_error, refusal_as_message
from console.pagination import page_of, query_of
from knowledge.currencies import bare_prices
from knowledge.documents.formats import is_pdf
from knowledge.models import DELETED, DRAFT, Backlog, File, Job, Source, Version, VersionState
from knowledge.pipeline import drafts, fetching, pruning, publishing
from knowledge.quoted_prices import catalogue
from knowledge.search import search
from knowledge.search.vectors import search_model
from knowledge.sources import KINDS, fetched_kinds, upload, website
from knowledge.tasks import vector_from_worker
from knowledge.views.documents import passage_context
from knowledge.views.formatting import changes_context, differences, format_price, summarize, variants_today
from knowledge.views.forms import ConnectForm, UploadForm
from knowledge.views.lookups import is_deleted, record_of, source_of, version_of
from knowledge.views.progress import start_job

SHOWN_REMOVED = 50
MAX_FILES = 20
# The browser's PDF viewer needs these two. The file itself can load nothing.
PDF_POLICY = "default-src 'none'; object-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'"


@shop_view(MERCHANTS)
def source_list(request: ShopRequest) -> HttpResponse:
    if len(files := request.FILES.getlist("file")) > 1:
        return _submit_each(request, files)
    form = _upload_form(request)
    form.fields["file"].widget.attrs["multiple"] = True
    if to_review := _submit(request, form):
        return to_review
    states = [*DRAFT, VersionState.PUBLISHED]
    present = Version.objects.filter(state__in=states).defer("members", "report_json")
    sources = request.shop.sources.filter(removed_at=None).prefetch_related(Prefetch("versions", present))
    rows = [
        (
            source,
            KINDS.get(source.kind),
            next((v for v in source.versions.all() if v.state == VersionState.PUBLISHED), None),
            next((v for v in source.versions.all() if v.state != VersionState.PUBLISHED), None),
        )
        for source in sources.select_related("job").order_by("name", "pk")
    ]
    removed = request.shop.sources.filter(removed_at__isnull=False, changed_at__isnull=False)
    context = {
        "form": form,
        "rows": rows,
        "offers_website": all(row[0].kind != website.KIND.name for row in rows),
        "price_problem": problems.concerning(request.shop).filter(key=catalogue.PROBLEM_KEY).first(),
        "lacks_currency": not request.shop.currency and bare_prices(request.shop),
        "removed": removed.order_by("-removed_at")[:SHOWN_REMOVED],
        "kinds": [kind for kind in fetched_kinds().values() if kind.is_open_to(request.shop)],
        "backlog": Backlog.objects.filter(shop=request.shop, finished_with="").first(),
    }
    return render(request, "knowledge/sources.html", context)


@shop_view(MERCHANTS)
def source_detail(request: ShopRequest, source: int) -> HttpResponse:
    found = source_of(request, source)
    if found.kind == website.KIND.name and not found.changed_at:
        return redirect("source-pages", request.shop.slug, found.pk)
    form = _upload_form(request)
    if found.kind == upload.KIND.name and (to_review := _submit(request, form, found)):
        return to_review
    records = found.records.filter(live=True)
    if query := query_of(request):
        matches = Q(title__icontains=query) | Q(body__icontains=query) | Q(key__icontains=query)
        records = records.filter(matches)
    page = page_of(request, records.order_by("title", "pk"))
    rows = [(record, summarize(record.entry, request.shop.currency)) for record in page]
    context = {"form": form, "page": page, "rows": rows, "query": query}
    return render(request, "knowledge/records.html", source_context(found) | context)


@shop_view(MERCHANTS)
def history(request: ShopRequest, source: int) -> HttpResponse:
    found = source_of(request, source)
    kept = found.versions.history().exclude(state__in=DELETED)
    page = page_of(request, kept.defer("members", "report_json", "mapping_json"))
    context = {"page": page, "kept_versions": pruning.KEPT_VERSIONS, "kept_days": pruning.KEPT_DAYS}
    return render(request, "knowledge/versions.html", source_context(found) | context)


@shop_view(MERCHANTS)
def version_detail(request: ShopRequest, version: int) -> HttpResponse:
    found = version_of(request, version)
    if found.number is None:
        return redirect("review", request.shop.slug, found.source_id)
    return render(request, "knowledge/version.html", {"version": found, **changes_context(request, found)})


@shop_view(MERCHANTS)
def download(request: ShopRequest, version: int) -> HttpResponse:
    found = version_of(request, version)
    data = bytes(get_object_or_404(File, versions=found).data)
    if "inline" in request.GET and is_pdf(data):
        disposition = content_disposition_header(False, found.file_name)
        headers = {"Content-Disposition": disposition, "Content-Security-Policy": PDF_POLICY}
        return HttpResponse(data, "application/pdf", headers=headers)
    return downloads.download(found.file_name, data, "application/octet-stream")


@shop_action(MERCHANTS)
def restore(request: ShopRequest, version: int) -> HttpResponse:
    if is_deleted(Version, version):
        messages.error(request, publishing.VERSION_DELETED)
        return redirect("knowledge", request.shop.slug)
    found = version_of(request, version)
    return start_job(request, found.source, Job.Action.RESTORE, found)


@shop_action(MERCHANTS)
def remove(request: ShopRequest, source: int) -> HttpResponse:
    return start_job(request, source_of(request, source), Job.Action.REMOVE)


@shop_view(MERCHANTS)
def connect(request: ShopRequest) -> HttpResponse:
    kind = fetched_kinds().get(request.GET.get("kind", ""))
    if not kind or not kind.is_open_to(request.shop):
        return redirect("knowledge", request.shop.slug)
    form = ConnectForm(kind, request.POST or None, kind.choices(request.shop) if kind.choices else None)
    if form.is_valid():
        name = form.cleaned_data["name"]
        with refusal_as_form_error(form):
            return redirect(fetching.connect(request.actor, request.shop, kind.name, name, form.settings))
    guides = kind.guides(request.shop) if kind.guides else ()
    return render(request, "knowledge/connect.html", {"form": form, "kind": kind, "guides": guides})


@shop_action(MERCHANTS)
def check(request: ShopRequest, source: int) -> HttpResponse:
    found = source_of(request, source)
    if found.kind in fetched_kinds():
        fetching.check_soon(found)
        messages.info(request, _("A check was started. This page shows what it finds."))
    return redirect(found)


@shop_view(MERCHANTS)
def price_conflicts(request: ShopRequest) -> HttpResponse:
    context = {"conflicts": catalogue.list_conflicts(request.shop), "most": catalogue.MAX_LISTED}
    return render(request, "knowledge/price_conflicts.html", context)


def source_context(source: Source) -> dict[str, Any]:
    """Return the context of `knowledge/source.html`."""
    kind = KINDS.get(source.kind)
    return {
        "source": source,
        "kind": kind,
        "original": kind and kind.link and kind.link(kind.settings.model_validate(source.settings)),
        "fetched": source.kind in fetched_kinds(),
        "current": source.versions.current(),
        "draft": source.versions.draft(),
        "backlog": Backlog.objects.filter(shop=source.shop, finished_with="").first(),
    }


def _upload_form(request: ShopRequest) -> UploadForm:
    return UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()


def _submit(request: ShopRequest, form: UploadForm, source: Source | None = None) -> HttpResponse | None:
    """Start a draft from an uploaded file, and go to its review. None if there is none, or it is refused."""
    if form.is_valid():
        file = form.cleaned_data["file"]
        with refusal_as_form_error(form, "file"):
            draft = drafts.submit(request.actor, request.shop, file.name, file.read(), source)
            drafts.start(draft)
            address = reverse("review", args=[request.shop.slug, draft.source_id])
            return HttpResponseClientRedirect(address) if request.htmx else redirect(address)
    return None


def _submit_each(request: ShopRequest, files: list["UploadedFile[Any]"]) -> HttpResponse:
    """Start a draft from each of several files, and go to the list, which shows how each one fares."""
    started: list[str] = []
    for file in files:
        name = upload.clean_name(file.name or "")
        with refusal_as_message(request):
            if len(started) >= MAX_FILES:
                raise Refusal(f"{name} was left out. Upload up to {MAX_FILES} files at a time.")
            if (same := upload.find_by_name(request.shop, name)) and same.name in started:
                raise Refusal(f"{name} was left out as a copy of {same.name}. Rename it to keep both.")
            draft = drafts.submit(request.actor, request.shop, name, file.read())
            drafts.start(draft)
            started.append(draft.source.name)
    if started:
        messages.info(request, _("The files are being read. Open each one to review and publish it."))
    address = reverse("knowledge", args=[request.shop.slug])
    return HttpResponseClientRedirect(address) if request.htmx else redirect(address)


@shop_view(MERCHANTS)
def record_detail(request: ShopRequest, record: int) -> HttpResponse:
    found = record_of(request, record)
    successor = None if found.live else found.source.records.filter(live=True, key=found.key).first()
    version = Version.objects.filter(changes__after=found).defer("members").first()
    context = {
        "record": found,
        "version": version,
        **(passage_context(found, version) if found.entry.place else {}),
        "successor": successor,
        "differences": differences(found.entry, successor.entry) if successor else [],
        "variants": [
            (variant, format_price(variant)) for variant in variants_today(found.entry, request.shop.currency)
        ],
    }
    return render(request, "knowledge/record.html", context)


@shop_view(MERCHANTS)
def try_search(request: ShopRequest) -> HttpResponse:
    """Search as an agent would, and show why each record ranked."""
    if not (query := query_of(request)):
        return render(request, "knowledge/search.html")
    model = search_model(request.shop)
    results = search(request.shop, query, embed=lambda text: vector_from_worker(text, model), model=model)
    prefetch_related_objects([hit.record for hit in results.hits], "source")
    context = {
        "query": query,
        "results": results,
        "rows": [(hit, summarize(hit.record.entry, request.shop.currency)) for hit in results.hits],
        "words_only": all(hit.meaning is None for hit in results.hits),
    }
    return render(request, "knowledge/search.html", context)
