"""The Celery app. The broker only wakes workers: PostgreSQL records what is to be done."""

import os
from enum import StrEnum

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")


class Queue(StrEnum):
    TURNS = "turns"
    INGEST = "ingest"  # Its own workers, so that a large import cannot starve conversations.


app = Celery("keepword")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
