"""The Imported tab: another runtime's chains."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from audit.imports import importer, parsing
from audit.imports.descriptions import describe, verdicts
from audit.protocol.keys import fingerprint
from audit.verification import VERIFIED_ON_OPENING
from console.access import AUDITORS, OPERATORS, ShopRequest, shop_view
from console.downloads import download
from console.errors import Refusal
from console.pagination import PAGE_SIZE, page_of

LIMITED = {"data-max-bytes": parsing.MAX_BYTES}


class ImportForm(forms.Form):
    receipts = forms.FileField(
        label="Receipts",
        help_text="JSON Lines, an array, a presentation or a SQLite store. "
        f"Up to {parsing.MAX_BYTES >> 20} MB and {parsing.MAX_RECEIPTS:,} receipts.",
        widget=forms.FileInput(LIMITED),
    )
    key = forms.FileField(
        label="Their public key", help_text="The PEM file of the key that they began under."
    )
    wal = forms.FileField(
        label="The store’s -wal file, if it has one",
        required=False,
        allow_empty_file=True,
        widget=forms.FileInput(LIMITED),
    )


@shop_view(AUDITORS)
def chain_list(request: ShopRequest) -> HttpResponse:
    return _list(request, ImportForm())


@shop_view(OPERATORS)
@require_POST
def upload(request: ShopRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES)
    if form.is_valid():
        files = {name: file.read(parsing.MAX_BYTES + 1) for name, file in form.cleaned_data.items() if file}
        try:
            imported = importer.import_file(request.actor, request.shop, files.pop("receipts"), **files)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            (messages.warning if imported.broken else messages.success)(request, str(imported))
            return redirect("imports", request.shop.slug)
    return _list(request, form)


@shop_view(AUDITORS)
def chain_detail(request: ShopRequest, imported: int) -> HttpResponse:
    chain = get_object_or_404(request.shop.imported_chains, pk=imported)
    afresh = "verify" in request.GET or chain.length <= VERIFIED_ON_OPENING
    found = importer.verification_of(chain, afresh=afresh)
    page, broken_at = page_of(request, chain.receipts.order_by("position")), found.broken_at
    rows = [
        (at + 1, describe(bytes(each.line)), found.faults.get(at), broken_at is not None and at >= broken_at)
        for at, each in enumerate(page, page.start_index() - 1)
    ]
    context = {
        "chain": chain,
        "verification": found,
        "afresh": afresh,
        "verdicts": verdicts(found),
        "page": page,
        "rows": rows,
        "page_of_break": (broken_at or 0) // PAGE_SIZE + 1,
        "keys": map(fingerprint, parsing.keys_in(chain.keys.encode())),
    }
    return render(request, "audit/imports/chain.html", context)


@shop_view(AUDITORS)
def export(request: ShopRequest, imported: int) -> HttpResponse:
    chain = get_object_or_404(request.shop.imported_chains, pk=imported)
    ending, data = importer.export(chain)
    return download(f"{slugify(chain.name) or 'chain'}.{ending}", data, f"application/{ending}")


@shop_view(OPERATORS)
@require_POST
def remove(request: ShopRequest, imported: int) -> HttpResponse:
    importer.remove(request.actor, get_object_or_404(request.shop.imported_chains, pk=imported))
    messages.success(request, "The imported chain is removed.")
    return redirect("imports", request.shop.slug)


def _list(request: ShopRequest, form: ImportForm) -> HttpResponse:
    page = page_of(request, request.shop.imported_chains.defer("faults").order_by("-imported_at", "pk"))
    return render(request, "audit/imports/chains.html", {"page": page, "form": form})
