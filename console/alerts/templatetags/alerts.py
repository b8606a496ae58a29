"""Lets every page say that a person's alerts are failing."""

from django import template

from console.alerts.models import Destination
from console.models import User

register = template.Library()


@register.filter
def has_failing_alerts(user: User) -> bool:
    return Destination.objects.filter(user=user.pk, failures__gte=Destination.FAILURES_SHOWN).exists()
