"""Decides which of people's destinations get an event."""

from collections.abc import Callable

from django.conf import settings
from django.db.models import Q, QuerySet

from console.access import AUDITORS, MERCHANTS, OPERATORS, role_in
from console.alerts.models import Destination, Event, Kind
from console.mail import DEMO_DOMAIN
from console.models import Role, Shop, User

EMAIL = "email"
MAY_SEE: dict[str, frozenset[Role]] = {
    Kind.HANDOFF: MERCHANTS,
    Kind.APPROVAL: MERCHANTS,
    Kind.RETURN: MERCHANTS,
    Kind.UNKNOWN_OUTCOME: MERCHANTS,
    Kind.ORDER: MERCHANTS,
    Kind.PROBLEM: MERCHANTS,
    Kind.BROKEN_CHAIN: AUDITORS,
}
BY_DEFAULT = MAY_SEE | {Kind.ORDER: frozenset(), Kind.PROBLEM: OPERATORS}

# By kind, from higher layers: whether a merchant may open an event's page, and whose job the event is.
MERCHANT_CHECKS: dict[str, Callable[[Event], bool]] = {}
ASSIGNEE_LOOKUPS: dict[str, Callable[[Event], int | None]] = {}


def destinations_of(users: QuerySet[User]) -> QuerySet[Destination]:
    """Return these people's destinations. Email, if it is set up, is one for all but the demo's users."""
    theirs = Destination.objects.filter(user__in=users).select_related("user")
    theirs = theirs.exclude(way=EMAIL, user__email__endswith=DEMO_DOMAIN)
    if not settings.EMAIL_URL:
        return theirs.exclude(way=EMAIL)
    missing = [Destination(user=user, way=EMAIL) for user in users.exclude(destinations__way=EMAIL)]
    Destination.objects.bulk_create(missing, ignore_conflicts=True)
    return theirs


def destinations_for(event: Event, way: str) -> list[Destination]:
    """Return one way's destinations for an event. Its assignee, if they can be reached, first hears alone."""
    in_shop = Q(memberships__shop=event.shop_id) if event.shop_id else Q(memberships__isnull=False)
    people = User.objects.filter(in_shop | Q(is_admin=True))
    found = destinations_of(people) if way == EMAIL else Destination.objects.filter(user__in=people)
    wanting = [each for each in found.filter(way=way).select_related("user") if wants(each, event)]
    look_up = ASSIGNEE_LOOKUPS.get(event.kind)
    if look_up and wanting and not event.repeat and (assignee := look_up(event)):
        theirs = destinations_of(people.filter(pk=assignee)).filter(failures=0)
        if any(wants(each, event) for each in theirs):
            return [each for each in wanting if each.user_id == assignee]
    return wanting


def wants(destination: Destination, event: Event) -> bool:
    """Whether the destination's owner has chosen this kind of event, and may now see this one."""
    if destination.kinds is not None and event.kind not in destination.kinds:
        return False
    allowed = (BY_DEFAULT if destination.kinds is None else MAY_SEE)[event.kind]
    if not (roles := allowed and allowed & roles_of(destination.user, event.shop)):
        return False
    check = MERCHANT_CHECKS.get(event.kind)
    return bool(roles & OPERATORS) or not check or check(event)


def roles_of(user: User, shop: Shop | None = None) -> set[Role]:
    """Return the user's role in a shop, or without one their roles in all shops."""
    if shop or user.is_admin:
        return {role} if (role := role_in(shop, user)) else set()
    return {Role(role) for role in user.memberships.values_list("role", flat=True)}
