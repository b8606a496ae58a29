"""The agents app's rows on the System page."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count, Min
from django.utils import timezone

from agents.channels.base import Condition
from agents.channels.links import summarize
from agents.models import Container, Delivery, Link, Turn
from agents.sandbox import backends
from agents.sandbox.base import Unavailable
from console.database import release_connection
from console.status import Service
from console.templatetags.ui import age
from console.text import N_

DELAYED_AFTER = timedelta(minutes=1)


def messages() -> Iterator[Service]:
    waiting = Turn.objects.filter(answered_at=None).aggregate(count=Count("pk"), oldest=Min("received_at"))
    oldest, facts = waiting["oldest"], {N_("Waiting"): waiting["count"]}
    if oldest:
        facts[N_("Oldest")] = age(oldest)
    is_late = oldest and timezone.now() - oldest > DELAYED_AFTER
    yield Service(
        N_("Messages"), *(("warn", N_("Delayed")) if is_late else ("good", N_("On time"))), facts=facts
    )


def channels() -> Iterator[Service]:
    links = summarize(Link.objects.select_related("agent__shop"))
    counts = Counter(each.state.condition for each in links)
    facts: dict[str, object] = {each.label: counts[each] for each in Condition}
    facts[N_("Replies to send")] = Delivery.objects.filter(state=Delivery.State.WAITING).count()
    if failed := next((each for each in links if each.state.condition == Condition.FAILED), None):
        advice = f"{failed.channel.label} of {failed.link.agent.full_name}: {failed.state.detail}"
        yield Service(N_("Channels"), "bad", N_("Failing"), facts, advice)
    elif counts[Condition.CONNECTING]:
        yield Service(N_("Channels"), "busy", N_("Connecting"), facts)
    else:
        state = ("good", N_("Ready")) if counts[Condition.CONNECTED] else ("plain", N_("None connected"))
        yield Service(N_("Channels"), *state, facts=facts)


def sandboxes() -> Iterator[Service]:
    counts = Counter(dict(Container.objects.values_list("state").annotate(Count("pk"))))
    facts: dict[str, object] = {str(state.label): counts[state] for state in Container.State}
    release_connection()
    try:
        facts = {N_("Back end"): backends.get_backend().label, **facts}
        backends.probe()
        backends.get_backend().readings([])  # The cached probe may be minutes old.
    except Unavailable as error:
        yield Service(N_("Containers"), "bad", N_("Cannot start"), facts, str(error))
    else:
        state = ("warn", N_("Some keep dying")) if counts[Container.State.FAILING] else ("good", N_("Ready"))
        yield Service(N_("Containers"), *state, facts=facts)
