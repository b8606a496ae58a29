"""The agents app's Celery tasks and schedule. A task takes an id at most, and may be lost or repeated."""

import logging

from agents.channels import links, receiving
from agents.connectors import connections
from agents.llm import ceilings, reservations
from agents.reports import counting, weekly
from agents.runtime import (
    approvals,
    deliveries,
    inbox,
    lease,
    payment_providers,
    payments,
    reconciliation,
    reminders,
)
from agents.runtime.erasure import requests as erasure_requests
from agents.runtime.turn import answer_waiting
from agents.sandbox import monitoring
from agents.scenarios import background
from console.celery import app
from console.errors import Outage

SWEEP_SECONDS = 3
WATCH_SECONDS = 1
RECONCILE_SECONDS = 60
COUNT_SECONDS, RECOUNT_SECONDS = 10, 60
HOUR = 3600
BACKLOG_SECONDS, MAX_BACKLOG_SECONDS = 15, 600

log = logging.getLogger(__name__)


@app.task
def answer(conversation_id: int) -> None:
    """Answer the waiting messages of a conversation."""
    try:
        answer_waiting(conversation_id)
    except lease.LeaseLost:
        log.warning("Conversation %s was taken over by another worker", conversation_id)
    except Outage as outage:
        log.info("Conversation %s waits: %s", conversation_id, outage)


@app.task
def sweep() -> None:
    """Requeue the turns that a dead worker or a lost task left waiting, and time out whatever is overdue."""
    for conversation_id in lease.unattended_conversations():
        inbox.wake(conversation_id)
    approvals.expire_overdue()
    links.fail_stale_links()
    deliveries.fail_undeliverable()
    payments.expire_unpaid()
    background.wake()


@app.task
def rehearse() -> None:
    """Run the suites of scenarios that wait."""
    background.run_waiting()


@app.task
def forget_events() -> None:
    receiving.forget_old_events()


@app.task
def erase_on_request() -> None:
    erasure_requests.fulfil()


@app.task
def tidy_budgets() -> None:
    reservations.settle_abandoned()
    ceilings.close_periods()
    reservations.forget_old_days()


@app.task
def remind() -> None:
    """Fire the reminders that are due."""
    reminders.tick()


@app.task
def check_connections() -> None:
    for connection_id in connections.claim_due():
        check_connection.delay(connection_id)


@app.task
def check_connection(connection_id: int) -> None:
    connections.check(connection_id)


@app.task
def follow_calls() -> None:
    """Queue a check of each call with an unknown outcome that is due for one."""
    for outcome_id in reconciliation.claim_due():
        follow_call.delay(outcome_id)


@app.task
def follow_call(outcome_id: int) -> None:
    reconciliation.check_scheduled(outcome_id)


@app.task
def find_payments() -> None:
    """Queue a look at each payment provider, for the payments whose notices were lost."""
    for connection_id in payment_providers.connections().values_list("pk", flat=True):
        reconcile_payments.apply_async((connection_id,), expires=RECONCILE_SECONDS)


@app.task
def reconcile_payments(connection_id: int) -> None:
    payment_providers.reconcile(connection_id)


@app.task
def watch_containers() -> None:
    monitoring.check_containers()
    monitoring.measure_disks()


@app.task
def count_recent() -> None:
    counting.count_changed(only_recent=True, seconds=COUNT_SECONDS / 2)


@app.task
def count_all() -> None:
    """Count whatever else has changed, such as the history from before an upgrade."""
    counting.count_changed()


@app.task
def send_reports() -> None:
    weekly.send_due()


app.add_periodic_task(WATCH_SECONDS, watch_containers.s(), name="watch containers", expires=WATCH_SECONDS)
app.add_periodic_task(SWEEP_SECONDS, remind.s(), name="deliver reminders", expires=SWEEP_SECONDS)
app.add_periodic_task(SWEEP_SECONDS, sweep.s(), name="sweep turns", expires=SWEEP_SECONDS)
app.add_periodic_task(SWEEP_SECONDS, check_connections.s(), name="check connections", expires=SWEEP_SECONDS)
app.add_periodic_task(SWEEP_SECONDS, follow_calls.s(), name="follow calls", expires=SWEEP_SECONDS)
app.add_periodic_task(RECONCILE_SECONDS, find_payments.s(), name="find payments", expires=RECONCILE_SECONDS)
app.add_periodic_task(RECONCILE_SECONDS, tidy_budgets.s(), name="tidy budgets", expires=MAX_BACKLOG_SECONDS)
app.add_periodic_task(HOUR, forget_events.s(), name="forget channel events", expires=HOUR)
app.add_periodic_task(COUNT_SECONDS, count_recent.s(), name="count recent chats", expires=COUNT_SECONDS)
app.add_periodic_task(RECOUNT_SECONDS, count_all.s(), name="count all chats", expires=RECOUNT_SECONDS)
app.add_periodic_task(RECOUNT_SECONDS, send_reports.s(), name="send reports", expires=RECOUNT_SECONDS)
# In a long queue the tasks above expire before they run. These are rare enough to wait without piling up.
app.add_periodic_task(BACKLOG_SECONDS, sweep.s(), name="sweep in a backlog", expires=MAX_BACKLOG_SECONDS)
app.add_periodic_task(BACKLOG_SECONDS, remind.s(), name="remind in a backlog", expires=MAX_BACKLOG_SECONDS)
app.add_periodic_task(BACKLOG_SECONDS, erase_on_request.s(), name="erase", expires=MAX_BACKLOG_SECONDS)
