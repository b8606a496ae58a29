"""The pages that import and export openclaw.json."""

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from agents.models import OpenClawFile
from agents.openclaw import import_export
from agents.openclaw.config.reader import read_config
from agents.openclaw.forms import TargetsForm, UploadForm
from agents.openclaw.review import build_review
from console.access import OPERATORS, ShopRequest, shop_view
from console.downloads import download
from console.errors import Refusal
from console.forms import refusal_as_form_error, refusal_as_message


@shop_view(OPERATORS)
def openclaw(request: ShopRequest) -> HttpResponse:
    """Show the import and export page, or the review if the operator has uploaded a file."""
    match request.POST.get("action"):
        case "upload":
            return _upload(request)
        case "discard":
            import_export.discard(request.actor, request.shop)
        case "forget":
            if imported := _requested_file(request, request.POST):
                import_export.delete_file(request.actor, imported)
                messages.success(request, _("The file is deleted. The rules in force stay."))
        case _:
            draft = import_export.draft_of(request.actor, request.shop)
            return _review_page(request, draft) if draft else _start_page(request, UploadForm())
    return redirect(request.path)


@shop_view(OPERATORS)
def export(request: ShopRequest) -> HttpResponse:
    imported = None if "fresh" in request.GET else _requested_file(request, request.GET)
    with refusal_as_message(request):
        if "file" in request.GET and not imported:
            raise Refusal("That file is no longer stored.")
        data = import_export.export(request.actor, request.shop, imported)
        return download("openclaw.json", data, "application/json5")
    return redirect("openclaw", request.shop.slug)


def _requested_file(request: ShopRequest, parameters: QueryDict) -> OpenClawFile | None:
    """Return the imported file that the `file` parameter names, or else the latest."""
    files = import_export.imported_files(request.shop).defer("sealed")
    return next((each for each in files if parameters.get("file") in (None, str(each.pk))), None)


def _start_page(request: ShopRequest, form: UploadForm) -> HttpResponse:
    files = [*import_export.imported_files(request.shop).defer("sealed")]
    imported = files[0] if files else None
    context = {
        "form": form,
        "imported": imported,
        "earlier": files[1:],
        "outside": request.shop.agents.exclude(slug__in=imported.agents.values()) if imported else (),
        "omissions": import_export.omissions(request.shop),
    }
    return render(request, "agents/openclaw/import_export.html", context)


def _upload(request: ShopRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES)
    if form.is_valid():
        with refusal_as_form_error(form):
            import_export.upload(request.actor, request.shop, form.cleaned_data["data"])
            return HttpResponseClientRedirect(request.path) if request.htmx else redirect(request.path)
    return _start_page(request, form)


def _review_page(request: ShopRequest, draft: OpenClawFile) -> HttpResponse:
    try:
        config = read_config(draft.read())
    except Refusal as refusal:
        import_export.discard(request.actor, request.shop)
        messages.error(request, str(refusal))
        return redirect(request.path)
    form = TargetsForm(request.shop, config, request.POST)
    if form.is_valid() and request.POST.get("action") == "import":
        try:
            if "confirmed" not in request.POST:
                raise Refusal("Nothing is imported yet. Tick the box to confirm what becomes permitted.")
            import_export.publish(request.actor, draft, form.targets, request.POST.get("fingerprint", ""))
        except Refusal as refusal:
            messages.warning(request, str(refusal))
        else:
            messages.success(request, _("Imported. The new rules bind the very next call."))
            return redirect(request.path)
    context = {
        "form": form,
        "findings": config.findings,
        "previous": import_export.imported_files(request.shop).defer("sealed").first(),
        "unused": config.unused,
        "review": build_review(draft, config, form.targets),
    }
    return render(request, "agents/openclaw/review.html", context)
