"""Erases the customers who asked for it through a channel. A request is stored until it has been met."""

import logging

from django.db import transaction

from agents.models import ErasureRequest
from agents.runtime.erasure import customers
from console.changes import SYSTEM

log = logging.getLogger(__name__)


def fulfil() -> None:
    for pk in ErasureRequest.objects.order_by("pk").values_list("pk", flat=True):
        try:
            with transaction.atomic():
                for request in ErasureRequest.objects.select_for_update(skip_locked=True).filter(pk=pk):
                    customers.erase(SYSTEM, request.customer)
                    request.delete()
        except Exception:  # It is tried again, and must not hold up the others.
            log.exception("Erasure request %s failed", pk)
