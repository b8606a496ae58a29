"""The schedule that sends, repeats and prunes events."""

import logging

from console.alerts import events, outbox, telegram_bot
from console.celery import app
from console.errors import Refusal

SWEEP_SECONDS = 3
BACKLOG_SECONDS, MAX_BACKLOG_SECONDS = 15, 600
PRUNE_SECONDS = 3600

log = logging.getLogger(__name__)


@app.task
def sweep() -> None:
    events.repeat_overdue()
    outbox.sweep()


@app.task
def link_chats() -> None:
    try:
        telegram_bot.link_chats()
    except Refusal as refusal:
        log.warning("No Telegram chat can be linked: %s", refusal)


@app.task
def prune() -> None:
    events.prune()


app.add_periodic_task(SWEEP_SECONDS, sweep.s(), name="send alerts", expires=SWEEP_SECONDS)
# In a long queue the task above expires before it runs.
app.add_periodic_task(BACKLOG_SECONDS, sweep.s(), name="alert in a backlog", expires=MAX_BACKLOG_SECONDS)
app.add_periodic_task(SWEEP_SECONDS, link_chats.s(), name="link Telegram chats", expires=SWEEP_SECONDS)
app.add_periodic_task(PRUNE_SECONDS, prune.s(), name="prune old events", expires=PRUNE_SECONDS)
