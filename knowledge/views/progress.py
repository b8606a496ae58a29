"""Starts publishing, restoring or removing a source, shows its progress, and says how it ended."""

from django.contrib import messages
from django.contrib.humanize.templatetags.humanize import intcomma
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from console.access import MERCHANTS, ShopRequest, shop_view
from console.forms import refusal_as_message
from knowledge import currencies
from knowledge.models import Job, Source, Version
from knowledge.pipeline import source_jobs
from knowledge.views.lookups import source_of


def start_job(
    request: ShopRequest, source: Source, action: Job.Action, version: Version | None = None
) -> HttpResponse:
    """Ask for a change, and go to its outcome or else to its progress."""
    with refusal_as_message(request):
        job = source_jobs.start(request.actor, source, action, version)
        if not job.is_open:
            source_jobs.mark_seen(job)
            _tell_outcome(request, job)
            return _next_page(request, job)
    return redirect("source-progress", request.shop.slug, source.pk)


@shop_view(MERCHANTS)
def progress(request: ShopRequest, source: int) -> HttpResponse:
    found = source_of(request, source)
    if not (job := Job.objects.filter(source=found).first()):
        return redirect(found)
    if job.is_open:
        return render(request, "knowledge/progress.html", {"source": found, "job": job})
    if source_jobs.mark_seen(job):
        _tell_outcome(request, job)
    return _next_page(request, job)


def _tell_outcome(request: ShopRequest, job: Job) -> None:
    """Show a job's refusal, or its success unless a later change has undone that."""
    if job.refusal:
        messages.error(request, job.refusal)
    elif source_jobs.is_in_effect(job):
        if job.action == Job.Action.REMOVE:
            removed = _("%(name)s is removed. Agents no longer answer from it.")
            messages.success(request, removed % {"name": job.source.name})
        elif job.version and job.result:
            if job.action == Job.Action.PUBLISH:
                _tell_published(request, job.result)
            else:
                _tell_restored(request, job.version, job.result)


def _tell_published(request: ShopRequest, version: Version) -> None:
    done = ngettext(
        "Published. Agents answer from %(count)s record in %(name)s now.",
        "Published. Agents answer from %(count)s records in %(name)s now.",
        version.size,
    )
    messages.success(request, done % {"count": intcomma(version.size), "name": version.source.name})
    if (currency := version.report.new_currency) and currency == version.source.shop.currency:
        messages.info(request, currencies.adopted(currency))


def _tell_restored(request: ShopRequest, asked: Version, served: Version) -> None:
    if served.number is None:
        advice = _(
            "Version %(number)s is built on something now hidden: look it over without that, then publish it."
        )
        messages.info(request, advice % {"number": asked.number})
    else:
        kept = "" if served == asked else " " + _("What has been hidden since stays hidden.")
        done = _("Version %(number)s is restored. Agents answer from it now.") % {"number": asked.number}
        messages.success(request, done + kept)


def _next_page(request: ShopRequest, job: Job) -> HttpResponse:
    if job.action == Job.Action.REMOVE:
        return redirect("knowledge", request.shop.slug)
    needs_review = job.action == Job.Action.PUBLISH or (job.result and job.result.number is None)
    return redirect("review" if needs_review else "versions", request.shop.slug, job.pk)
