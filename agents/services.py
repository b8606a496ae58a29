"""This app's rows on the System page."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count, Min
from django.utils import timezone

from agents.containers import choice
from agents.containers.base import Unavailable
from agents.models import Container, Turn
from console.database import release_connection
from console.services import Service
from console.templatetags.ui import age

PATIENCE = timedelta(minutes=1)


def messages() -> Iterator[Service]:
    waiting = Turn.objects.filter(answered_at=None).aggregate(count=Count("pk"), oldest=Min("received_at"))
    oldest, facts = waiting["oldest"], {"Waiting": waiting["count"]}
    if oldest:
        facts["Oldest"] = age(oldest)
    is_late = oldest and timezone.now() - oldest > PATIENCE
    yield Service("Messages", *(("warn", "Delayed") if is_late else ("good", "On time")), facts=facts)


def sandboxes() -> Iterator[Service]:
    counts = Counter(dict(Container.objects.values_list("state").annotate(Count("pk"))))
    facts: dict[str, object] = {str(state.label): counts[state] for state in Container.State}
    release_connection()
    try:
        facts = {"Back end": choice.backend().label, **facts}
        choice.survey()
        choice.backend().readings([])  # The survey may be minutes old.
    except Unavailable as error:
        yield Service("Containers", "bad", "Cannot start", facts, str(error))
    else:
        state = ("warn", "Some keep dying") if counts[Container.State.FAILING] else ("good", "Ready")
        yield Service("Containers", *state, facts=facts)
