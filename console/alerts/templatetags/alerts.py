"""Lets every page say that a person's alerts are failing."""

from django import template
from django.conf import settings

from console.alerts.models import Destination
from console.alerts.recipients import EMAIL
from console.models import User

register = template.Library()


@register.filter
def has_failing_alerts(user: User) -> bool:
    failing = Destination.objects.filter(user=user.pk, failures__gte=Destination.FAILURES_SHOWN)
    return (failing if settings.EMAIL_URL else failing.exclude(way=EMAIL)).exists()
