"""Pasting a document, and editing one of its passages."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from console.access import MERCHANTS, ShopRequest, shop_view
from console.forms import refusal_as_form_error
from knowledge import faqs
from knowledge.models import Record, Version
from knowledge.pipeline import drafts
from knowledge.views.forms import PassageForm, PasteForm

PASSAGES_AROUND = 8


@shop_view(MERCHANTS)
def paste(request: ShopRequest) -> HttpResponse:
    form = PasteForm(request.POST or None)
    if form.is_valid():
        name, text = form.cleaned_data["name"].removesuffix(".txt"), form.cleaned_data["text"]
        with refusal_as_form_error(form):
            draft = drafts.submit(request.actor, request.shop, f"{name}.txt", text.encode())
            drafts.start(draft)
            return redirect("review", request.shop.slug, draft.source_id)
    return render(request, "knowledge/paste.html", {"form": form})


def edit_passage(request: ShopRequest, record: Record) -> HttpResponse:
    form = PassageForm(request.POST or None, initial={"text": record.entry.answer})
    if form.is_valid():
        with refusal_as_form_error(form):
            saved = faqs.edit(request.actor, record, record.title, form.cleaned_data["text"])
            messages.success(request, _("Saved. Agents answer from it now."))
            return redirect("record", request.shop.slug, saved.pk)
    return render(request, "knowledge/passage_edit.html", {"form": form, "record": record})


def passage_context(record: Record, added_in: Version | None) -> dict[str, Any]:
    """Return the context of `knowledge/passage.html`: a passage among its neighbours, and its file."""
    version = record.source.versions.current() if record.live else added_in
    order = version.report.passage_order if version and record.live else ()
    at = order.index(record.key) if record.key in order else 0
    keys = order[max(at - PASSAGES_AROUND, 0) : at + PASSAGES_AROUND + 1]
    near = {each.key: each for each in record.source.records.filter(live=True, key__in=keys)}
    shown = [near[key] for key in keys if key in near and _document_of(near[key]) == _document_of(record)]
    return {
        "place": record.entry.place,
        "passages": shown if record in shown else [record],
        "original": version if version and version.file_id and record.source.kind == "upload" else None,
    }


def _document_of(record: Record) -> tuple[str, str] | None:
    place = record.entry.place
    return (place.document, place.url.partition("#")[0]) if place else None
