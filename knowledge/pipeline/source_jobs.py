"""Publishes, restores and removes sources for the console: small ones at once, and others on a worker."""

import logging
from functools import partial

import psycopg
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F

from console import live, problems
from console.changes import Actor
from console.errors import Refusal
from console.text import N_
from knowledge.models import Job, Source, Version
from knowledge.pipeline import drafts, jobs, publishing

log = logging.getLogger(__name__)

MAX_AT_ONCE = 1000  # Records of a source. Up to this size, the web request does the work.
MAX_ATTEMPTS = 3

BUSY = N_("Another change to this source is under way. Try again when it has ended.")
TOO_MANY_ATTEMPTS = N_(
    f"The work was cut short {MAX_ATTEMPTS} times, and nothing has changed. "
    "Try again, or ask your operator to look at the ingest worker's log."
)
INTERNAL_ERROR = N_("Nothing has changed, through a fault in Keepword. The log has the details.")


def start(actor: Actor, source: Source, action: Job.Action, version: Version | None = None) -> Job:
    """Ask for a change, and return its job, which has ended if the source is small.

    Asking twice returns the same job. Raises Refusal while another change of the source is under way.
    """
    if _open(actor, source, action, version):
        if _is_quick(source, version):
            run(source.pk)
        else:
            jobs.enqueue("run_job", source.pk)
    return Job.objects.get(source=source)


def run(source_id: int) -> None:
    """Do a source's open job, unless another process has it. A process that dies leaves it all undone."""
    with jobs.lock(f"job {source_id}") as held:
        unfinished = Job.objects.filter(pk=source_id, is_open=True)
        if not held or not unfinished.update(attempt=F("attempt") + 1):
            return
        job = unfinished.select_related("source__shop").get()
        if job.attempt > MAX_ATTEMPTS:
            _fail(job, TOO_MANY_ATTEMPTS)
            return
        try:
            with jobs.own_connection() as own:
                _carry_out(job, partial(_show_progress, own, job))
        except Refusal as refusal:
            _fail(job, str(refusal))
        except Version.DoesNotExist:
            _fail(job, drafts.SOURCE_CHANGED)
        except (OperationalError, InterfaceError, psycopg.OperationalError):
            raise  # If the database went away, the sweep tries again.
        except Exception:
            log.exception("Could not %s source %s", job.action, source_id)
            _fail(job, INTERNAL_ERROR)


def is_in_effect(job: Job) -> bool:
    """Whether a job has succeeded, and its source is still as it left it."""
    if job.is_open or job.refusal:
        return False
    if job.action == Job.Action.REMOVE:
        return Source.objects.filter(pk=job.pk, removed_at__isnull=False).exists()
    versions = job.source.versions
    return job.result is not None and job.result in (versions.current(), versions.draft())


def mark_seen(job: Job) -> bool:
    """Note that a page shows how a job ended. Returns False if one already has."""
    problems.resolve(job.source.shop, _problem_key(job))
    return bool(Job.objects.filter(pk=job.pk, is_open=False, is_seen=False).update(is_seen=True))


@transaction.atomic
def _open(actor: Actor, source: Source, action: Job.Action, version: Version | None) -> bool:
    """Store a new job, unless it repeats the last one. It does not wait for the source, which a job locks."""
    asked = {"action": action, "version": version, "actor_id": actor.id, "actor_label": actor.label}
    last, is_first = Job.objects.select_for_update().get_or_create(source=source, defaults=asked)
    if not is_first:
        if (last.action, last.version) == (action, version) and (last.is_open or is_in_effect(last)):
            return False
        if last.is_open:
            raise Refusal(BUSY)
        Job(source=source, **asked).save()
    problems.resolve(source.shop, _problem_key(last))
    live.publish(source.shop_id, drafts.TOPIC)
    return True


def _is_quick(source: Source, version: Version | None) -> bool:
    """Whether a change is small, and need not wait for another source's job, which locks the shop's index."""
    size = max((each.size for each in (version, source.versions.current()) if each), default=0)
    others = Job.objects.filter(source__shop=source.shop, is_open=True).exclude(source=source)
    return size <= MAX_AT_ONCE and not others.exists()


@transaction.atomic
def _carry_out(job: Job, progress: publishing.Progress) -> None:
    """Make the change and end the job, in one transaction with the receipt."""
    actor, result = Actor(job.actor_id, job.actor_label), job.version
    if job.action == Job.Action.REMOVE:
        publishing.remove(actor, job.source, progress)
    elif job.version is None:
        raise Refusal(drafts.SOURCE_CHANGED)
    elif job.action == Job.Action.PUBLISH:
        publishing.publish(actor, job.version, progress)
    else:
        result = publishing.restore(actor, job.version, progress)
    Job.objects.filter(pk=job.pk).update(is_open=False, result=result)
    live.publish(job.source.shop_id, drafts.TOPIC)


def _show_progress(own: psycopg.Connection, job: Job, step: Job.Step, done: int, total: int) -> None:
    """Store progress through a second connection, since the job's own writes are unseen until it ends."""
    own.execute(
        "UPDATE knowledge_job SET step = %s, done = %s, total = %s WHERE source_id = %s",
        [step.value, done, total, job.pk],
    )
    live.publish_on(own, job.source.shop_id, drafts.TOPIC)


@transaction.atomic
def _fail(job: Job, reason: str) -> None:
    """End a job with a refusal, which waits on the Overview until somebody has seen it."""
    source = job.source
    titles = {
        Job.Action.PUBLISH: N_(f"{source.name} was not published"),
        Job.Action.RESTORE: N_(f"{source.name} was not restored"),
        Job.Action.REMOVE: N_(f"{source.name} was not removed"),
    }
    Job.objects.filter(pk=job.pk).update(is_open=False, refusal=reason)
    problems.report(
        source.shop, _problem_key(job), titles[Job.Action(job.action)], reason, job.get_absolute_url()
    )
    live.publish(source.shop_id, drafts.TOPIC)


def _problem_key(job: Job) -> str:
    return f"knowledge-job:{job.pk}"
