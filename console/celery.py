"""The Celery app. The broker only wakes workers: PostgreSQL records what is to be done."""

import os
from enum import StrEnum

from celery import Celery
from celery.signals import setup_logging

# These variables would override our configuration, and can only be meant for another program.
for _name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND", "LOADER"):
    os.environ.pop(f"CELERY_{_name}", None)
# Django's checks would load every view into every worker.
os.environ["CELERY_SKIP_CHECKS"] = "1"
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")


class Queue(StrEnum):
    TURNS = "turns"
    INGEST = "ingest"  # Its own workers, so that a large import cannot starve conversations.


app = Celery("keepword")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.task_default_queue = Queue.TURNS.value
app.conf.task_routes = {
    "knowledge.tasks.embed_query": {"queue": Queue.TURNS.value},  # Someone is waiting for it.
    "agents.tasks.count_all": {"queue": Queue.INGEST.value},
    "audit.tasks.inspect": {"queue": Queue.INGEST.value},
    "knowledge.tasks.*": {"queue": Queue.INGEST.value},
}
setup_logging.connect(lambda **_: None, weak=False)  # Or Celery would replace Django's handlers with its own.
app.autodiscover_tasks()
app.set_default()  # Without it, other threads would see an unconfigured app as the current one.
