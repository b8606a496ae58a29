"""The review screen, between a file and the agent: its progress, columns, problems and changes."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from console.access import MERCHANTS, ShopRequest, shop_action, shop_view
from console.errors import Refusal
from console.forms import refusal_as_message
from console.text import N_
from knowledge.models import Job, Source, Version, VersionState
from knowledge.pipeline import drafts, hidden_columns
from knowledge.sources import upload
from knowledge.views.formatting import changes_context
from knowledge.views.forms import ColumnsForm, ReviewedMappingForm, UploadForm
from knowledge.views.lookups import is_deleted, source_of, version_of
from knowledge.views.progress import start_job


@shop_view(MERCHANTS)
def review(request: ShopRequest, source: int) -> HttpResponse:
    found = source_of(request, source)
    if (job := Job.objects.filter(source=found).first()) and (job.is_open or job.has_unseen_refusal):
        return redirect(job)
    if draft := found.versions.draft():
        return _render(request, draft)
    return redirect("knowledge", request.shop.slug) if found.removed_at else redirect(found)


@shop_action(MERCHANTS)
def reread(request: ShopRequest, version: int) -> HttpResponse:
    """Open the published file for review again, to correct its columns."""
    found = version_of(request, version)
    with refusal_as_message(request):
        if not found.source.versions.draft():
            drafts.reread(request.actor, found, hidden_columns.updated_mapping(found))
    return redirect("review", request.shop.slug, found.source_id)


@shop_view(MERCHANTS)
def decide(request: ShopRequest, version: int) -> HttpResponse:
    """Publish, discard or change the draft that was on screen, and never one uploaded since."""
    if is_deleted(Version, version):
        return _handle_outdated_draft(request)
    draft = version_of(request, version)
    if request.method != "POST":  # A link on the page that refused a choice.
        return redirect(reverse("review", args=[request.shop.slug, draft.source_id], query=request.GET))
    if draft not in (draft.source.versions.draft(), draft.source.versions.current()):
        return _handle_outdated_draft(request, draft.source)
    with refusal_as_message(request):
        if "discard" in request.POST:
            drafts.discard(draft)
            messages.success(request, _("Discarded. Nothing has changed."))
        elif "separate" in request.POST:
            draft = drafts.move(request.actor, draft, None)
            _reapply_choices(request, draft)
        elif "replace" in request.POST and (other := _similar_source(request, draft)):
            draft = drafts.move(request.actor, draft, other)
            _reapply_choices(request, draft)
        else:
            return _publish_or_reread(request, draft)
    return redirect("review", request.shop.slug, draft.source_id)


def _handle_outdated_draft(request: ShopRequest, source: Source | None = None) -> HttpResponse:
    """Show the source as it is now, with the choices that were made on a draft that has since gone."""
    seen = ReviewedMappingForm(request.POST)
    if not source and seen.is_valid():
        source = request.shop.sources.filter(pk=seen.cleaned_data["source"]).first()
    latest = source and (source.versions.draft() or source.versions.current())
    if not latest:
        message = _(
            "Nothing was published: that file has been replaced or discarded since the page was opened."
        )
        messages.error(request, message)
        return redirect("knowledge", request.shop.slug)
    messages.error(request, N_(f"Nothing was published or discarded. {drafts.SOURCE_CHANGED}"))
    with refusal_as_message(request):
        if "discard" not in request.POST and _reapply_choices(request, latest):
            messages.info(request, _("Your choices of columns are kept."))
    return redirect("review", request.shop.slug, latest.source_id)


def _reapply_choices(request: ShopRequest, version: Version) -> bool:
    """Read a version's file again with the choices posted from another draft. False if none was made."""
    seen = ReviewedMappingForm(request.POST)
    if not seen.is_valid():
        return False
    form = ColumnsForm(Version(mapping_json=seen.cleaned_data["seen"]), request.POST)
    if not (form.is_valid() and form.has_changed()):
        return False
    drafts.reread(request.actor, version, form.applied_to(version.mapping))
    return True


def _publish_or_reread(request: ShopRequest, draft: Version) -> HttpResponse:
    """Publish a draft as it was reviewed. If its columns were changed, read and show it again instead."""
    if draft.state not in (VersionState.REVIEW, VersionState.PUBLISHED):
        raise Refusal(drafts.SOURCE_CHANGED)
    form = ColumnsForm(draft, request.POST)
    if not form.is_valid():
        return _render(request, draft, form)
    if form.has_changed():
        drafts.reread(request.actor, draft, form.mapping)
        if "publish" in request.POST:
            messages.info(request, _("Not published yet: see what your new choices make of the file first."))
    elif "publish" in request.POST:
        return start_job(request, draft.source, Job.Action.PUBLISH, draft)
    return redirect("review", request.shop.slug, draft.source_id)


def _render(request: ShopRequest, draft: Version, columns: ColumnsForm | None = None) -> HttpResponse:
    source = draft.source
    context: dict[str, Any] = {
        "source": source,
        "draft": draft,
        "current": source.versions.current(),
        "uploaded": source.kind == upload.KIND.name,
        "form": UploadForm(),
    }
    if draft.state == VersionState.REVIEW:
        context |= changes_context(request, draft) | {
            "columns": columns or ColumnsForm(draft),
            "seen": ReviewedMappingForm(initial={"source": source.pk, "seen": draft.mapping_json}),
            "resembled": _similar_source(request, draft),
            "dropped_edits": draft.changes.filter(before__edited=True).count() if context["current"] else 0,
        }
    return render(request, "knowledge/review.html", context)


def _similar_source(request: ShopRequest, draft: Version) -> Source | None:
    uploads = request.shop.sources.filter(kind=upload.KIND.name, removed_at=None)
    return uploads.filter(pk=draft.report.resembles or 0).first()
