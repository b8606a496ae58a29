"""Records a connection's last success and error, and reports a problem when it needs an operator."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.urls import reverse
from django.utils import timezone

from agents.connectors.base import Connector
from agents.connectors.errors import Broken, NotFound, Rejected, Throttled, UnknownOutcomeError, Unreachable
from agents.models import Connection
from console import live, problems
from console.errors import Refusal
from console.text import N_


@contextmanager
def tracking(connector: Connector) -> Iterator[None]:
    """Wrap an exchange with the outside system, and record whether it worked.

    A `Refusal` raised inside has the credentials removed from its message.
    """
    try:
        _ = connector.credentials
    except Refusal as error:  # The credentials cannot be decrypted, so there is nothing to scrub with.
        record_error(connector, error)
        raise
    try:
        yield
    except Refusal as refusal:
        refusal.args = (connector.scrub(str(refusal)),)
        if not isinstance(refusal, NotFound):
            record_error(connector, refusal)
        raise
    if connector.connection.is_failing or not connector.connection.worked_at:
        record_success(connector)


def record_error(connector: Connector, refusal: Refusal, *, needs_operator: bool = False) -> None:
    """Store a connection's last error, and report a problem if only an operator can fix it."""
    connection = connector.connection
    was_answered = isinstance(refusal, Rejected) and not isinstance(refusal, Broken | Throttled | Unreachable)
    is_passing = isinstance(refusal, Rejected | UnknownOutcomeError) and not isinstance(refusal, Broken)
    connector.update(error=str(refusal), error_at=timezone.now())
    live.publish(connection.shop_id, "connections")
    if was_answered and not needs_operator:  # The system works, and only refused this request.
        record_success(connector)
    elif needs_operator or not is_passing:
        page = reverse("connection", args=[connection.shop.slug, connection.name])
        title = N_(f"The {connector.label} connection “{connection.name}” is not working")
        problems.report(connection.shop, problem_key(connection), title, str(refusal), page)


def record_success(connector: Connector) -> None:
    connection = connector.connection
    connector.update(worked_at=timezone.now())
    live.publish(connection.shop_id, "connections")
    problems.resolve(connection.shop, problem_key(connection))


def problem_key(connection: Connection) -> str:
    return f"connection-{connection.pk}"
