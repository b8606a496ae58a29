"""The Imported tab: another runtime's chains."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from django import forms
from django.contrib import messages
from django.contrib.humanize.templatetags.humanize import intcomma
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.functional import lazy
from django.utils.text import format_lazy, slugify
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from audit.descriptions import lookup
from audit.imports import importer, parsing
from audit.protocol.keys import fingerprint
from audit.verification import FAIL_TEXTS, PASS_TEXTS, VERIFIED_ON_OPENING, Verdict, Verification
from console.access import AUDITORS, OPERATORS, ShopRequest, shop_action, shop_view
from console.downloads import download
from console.forms import refusal_as_form_error
from console.pagination import PAGE_SIZE, page_of
from console.text import N_

LIMITED = {"data-max-bytes": parsing.MAX_BYTES}
PASSED = (
    Verdict(
        "Signatures",
        "good",
        "Verified",
        N_("The given key, or a successor that it named, signed every receipt."),
    ),
    Verdict("Links", "good", "Verified", PASS_TEXTS["Links"]),
    Verdict(
        "Completeness", "plain", N_("End not checked"), N_("An import has no checkpoint to show a cut end.")
    ),
)
OUTCOMES = {"success": ("good", "Succeeded"), "failure": ("bad", "Failed"), "pending": ("open", "Pending")}
MAX_FIELD = 300


@dataclass(frozen=True)
class ImportedDescription:
    sentence: str
    target: str
    risk: str
    outcome: tuple[str, str] | None
    at: datetime | None
    text: str
    """The receipt's JSON, as it was uploaded."""


def verdicts(verification: Verification) -> list[Verdict]:
    passed = verification.verdicts
    return [
        each if passed[each.name] else Verdict(each.name, "bad", "Broken", FAIL_TEXTS[each.name])
        for each in PASSED
    ]


def describe(line: bytes) -> ImportedDescription:
    """Put a receipt in plain words. It may be forged or damaged, so no field can be relied on."""
    receipt = None
    with suppress(ValueError, RecursionError):
        receipt = json.loads(line)
    action = lookup(receipt, "credentialSubject", "action")
    who = _text(receipt, "issuer.name") or _text(receipt, "issuer.id")
    what, whom = _text(action, "type"), _text(receipt, "credentialSubject.principal.id")
    target = _text(action, "target.system") or _text(action, "tool_name"), _text(action, "target.resource")
    sentence = _("%(who)s recorded %(what)s for %(whom)s") if what else _("This cannot be read as a receipt")
    return ImportedDescription(
        sentence=sentence % {"who": who, "what": what, "whom": whom},
        target=": ".join(filter(None, target)),
        risk=_text(action, "risk_level"),
        outcome=OUTCOMES.get(_text(receipt, "credentialSubject.outcome.status")),
        at=_time(_text(action, "timestamp")),
        text=line.decode(errors="replace"),
    )


def _text(value: object, path: str) -> str:
    found = lookup(value, *path.split("."))
    return found[:MAX_FIELD].encode(errors="replace").decode() if isinstance(found, str) else ""


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        at = datetime.fromisoformat(text)
        if at.tzinfo and 1 < at.year < 9999:  # At the calendar's ends, another zone would overflow.
            return at.astimezone(UTC)
    return None


class ImportForm(forms.Form):
    receipts = forms.FileField(
        label=_("Receipts"),
        help_text=format_lazy(
            _(
                "JSON Lines, an array, a presentation or a SQLite store. "
                "Up to {size} MB and {count} receipts."
            ),
            size=parsing.MAX_BYTES >> 20,
            count=lazy(intcomma, str)(parsing.MAX_RECEIPTS),
        ),
        widget=forms.FileInput(LIMITED),
    )
    key = forms.FileField(
        label=_("Their public key"), help_text=_("The PEM file of the key that they began under.")
    )
    wal = forms.FileField(
        label=_("The store’s -wal file, if it has one"),
        required=False,
        allow_empty_file=True,
        widget=forms.FileInput(LIMITED),
    )


@shop_view(AUDITORS)
def chain_list(request: ShopRequest) -> HttpResponse:
    return _list(request, ImportForm())


@shop_action(OPERATORS)
def upload(request: ShopRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES)
    if form.is_valid():
        files = {name: file.read(parsing.MAX_BYTES + 1) for name, file in form.cleaned_data.items() if file}
        with refusal_as_form_error(form):
            imported = importer.import_file(request.actor, request.shop, files.pop("receipts"), **files)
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


@shop_action(OPERATORS)
def remove(request: ShopRequest, imported: int) -> HttpResponse:
    importer.remove(request.actor, get_object_or_404(request.shop.imported_chains, pk=imported))
    messages.success(request, gettext("The imported chain is removed."))
    return redirect("imports", request.shop.slug)


def _list(request: ShopRequest, form: ImportForm) -> HttpResponse:
    page = page_of(request, request.shop.imported_chains.defer("faults").order_by("-imported_at", "pk"))
    return render(request, "audit/imports/chains.html", {"page": page, "form": form})
