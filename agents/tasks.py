"""The tasks that run turns. They carry only an id, and may be lost or repeated."""

import logging

from kombu.exceptions import OperationalError

from agents.runtime import lease
from agents.runtime.turn import answer_waiting
from console.celery import Queue, app

SWEEP_SECONDS = 3

log = logging.getLogger(__name__)


@app.task(queue=Queue.TURNS)
def answer(conversation_id: int) -> None:
    try:
        answer_waiting(conversation_id)
    except lease.LeaseLost:
        log.warning("Conversation %s was taken over by another worker", conversation_id)


@app.task(queue=Queue.TURNS)
def sweep() -> None:
    """Wakes whatever a dead worker or a lost task left waiting."""
    for conversation_id in lease.stranded():
        wake(conversation_id)


def wake(conversation_id: int) -> None:
    try:
        answer.apply_async((conversation_id,), retry=False)
    except OperationalError as error:
        log.warning("The broker is away, so the sweeper will start this turn: %s", error)


app.add_periodic_task(SWEEP_SECONDS, sweep.s(), name="sweep turns", expires=SWEEP_SECONDS)
