"""Adds, changes, tests and removes a person's destinations."""

from django.db import transaction
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from console import throttle
from console.alerts.models import Destination
from console.alerts.outbox import WAYS
from console.alerts.personal import PersonalWay
from console.alerts.wording import notice
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import User
from console.secrets import digest
from console.text import N_

MAX_DESTINATIONS = 20
MAX_TESTS = 10  # In the throttle's window.


def way_of(destination: Destination) -> PersonalWay:
    way = WAYS[destination.way]
    assert isinstance(way, PersonalWay)
    return way


def require_room(user: User) -> None:
    if user.destinations.count() >= MAX_DESTINATIONS:
        raise Refusal(f"Alerts can go to {MAX_DESTINATIONS} places at most. Remove one first.")


@transaction.atomic
def add(user: User, way: str, address: str, name: str = "") -> Destination:
    """Add a destination, or renew the one that has this address."""
    named = {"user": user, "way": way, "digest": digest(address)}
    destination = Destination.objects.filter(**named).first() or Destination(**named)
    if not destination.pk:
        require_room(user)
        _announce(user, "alerts.add", N_("added a place that gets their alerts"), way)
    destination.address, destination.name, destination.language = address, name, get_language() or ""
    destination.failures, destination.error = 0, ""
    destination.save()
    return destination


def choose(destination: Destination, kinds: list[str]) -> None:
    """Set the kinds of event that a destination gets. One that gets none cannot be failing."""
    cleared = {} if kinds else {"failures": 0, "error": ""}
    Destination.objects.filter(pk=destination.pk).update(kinds=kinds, language=get_language(), **cleared)


def send_test(destination: Destination) -> None:
    """Send a test alert now. Raises `Refusal` with the cause if it fails."""
    throttle.spend(throttle.Limit(f"test alerts of {destination.user_id}", MAX_TESTS))
    way_of(destination).deliver(destination, notice(_("This is a test. Keepword’s alerts reach you here.")))


@transaction.atomic
def remove(destination: Destination) -> None:
    destination.delete()
    _announce(destination.user, "alerts.remove", N_("removed a place that got their alerts"), destination.way)


def _announce(user: User, action: str, summary: str, way: str) -> None:
    for shop in user.shops():
        announce(shop, Actor.of(user), action, f"user:{user.pk}", summary, way=way)
