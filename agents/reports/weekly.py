"""Emails last week's report each Monday morning, to the people who asked for it.

A send is claimed for a while, and marked once the mail server has taken it. So a crash loses none. One in the
instant between those two repeats the message under the same Message-ID, by which mail programs drop a copy.
"""

import logging
from datetime import date, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from agents.models import ReportSubscription
from agents.reports import counting, figures, totals
from agents.reports.scope import Scope
from console.access import MERCHANTS, role_in
from console.changes import Actor, announce
from console.database import release_connection
from console.errors import Refusal
from console.mail import send_email
from console.models import Installation, Shop, User
from console.text import N_

WEEK, MORNING = timedelta(days=7), timedelta(hours=7)
RETRY_AFTER = timedelta(hours=1)

log = logging.getLogger(__name__)


@transaction.atomic
def subscribe(user: User, shop: Shop, language: str) -> None:
    """Send a person the shop's report from next Monday on."""
    if not settings.EMAIL_URL:
        raise Refusal(N_("This installation sends no email. Ask an admin to set KEEPWORD_EMAIL_URL."))
    week, actor = _last_week(shop, timezone.now()), Actor.of(user)
    first = {"language": language, "sent_week": week, "due_at": _due_after(shop, week)}
    if shop.report_subscriptions.get_or_create(user=user, defaults=first)[1]:
        announce(shop, actor, "report.subscribe", actor.id, N_("asked for the weekly report"))


@transaction.atomic
def unsubscribe(user: User, shop: Shop) -> None:
    if shop.report_subscriptions.filter(user=user).delete()[0]:
        actor = Actor.of(user)
        announce(shop, actor, "report.unsubscribe", actor.id, N_("stopped the weekly report"))


def send_due() -> None:
    if not settings.EMAIL_URL:
        return
    for each in ReportSubscription.objects.filter(due_at__lte=timezone.now()).select_related("shop", "user"):
        unclaimed = ReportSubscription.objects.filter(pk=each.pk, due_at=each.due_at)
        if not counting.is_catching_up(each.shop) and unclaimed.update(due_at=timezone.now() + RETRY_AFTER):
            _send(each)


def _send(subscription: ReportSubscription) -> None:
    shop, user, now = subscription.shop, subscription.user, timezone.now()
    row, week = ReportSubscription.objects.filter(pk=subscription.pk), _last_week(shop, now)
    if role_in(shop, user) not in MERCHANTS:
        row.delete()
        return
    if week > subscription.sent_week:  # It is not if the shop has since moved to a later time zone.
        with translation.override(user.language or subscription.language):
            subject, text = _compose(Scope(shop, week, week + timedelta(days=6), now=now))
        message_id = f"<report.{shop.pk}.{user.pk}.{week}@{Installation.get().uuid}.keepword>"
        release_connection()
        try:
            send_email(user.email, subject, text, message_id=message_id)
        except OSError as error:
            log.warning("The weekly report for user %s was not sent: %s", user.pk, type(error).__name__)
            row.update(has_failed=True)
            return
    sent_week = max(week, subscription.sent_week)
    row.update(sent_week=sent_week, due_at=_due_after(shop, sent_week), has_failed=False)


def _compose(scope: Scope) -> tuple[str, str]:
    """Word a week's report. It has no customer's words, since an email cannot be erased."""
    shown = figures.headlines(totals.revenues(scope))
    shown.insert(shown.index(figures.SETTLED) + 1, figures.TOO_RECENT)
    readings = totals.compare(scope, [*shown, *figures.ORDER_NOTES, *figures.RATINGS])
    lines = [
        _("%(figure)s: %(value)s (the week before: %(before)s)")
        % {"figure": figure.label, "value": each.text, "before": each.text_before}
        for figure, each in readings.items()
        if figure in shown or each.value.number or each.before.number
    ]
    link = f"{settings.PUBLIC_URL}{reverse('overview', args=[scope.shop.slug])}?{scope.query()}"
    footer = _("See how each figure is counted, or stop this email: %(link)s") % {"link": link}
    names = {"shop": " ".join(scope.shop.name.split()), "since": scope.since, "until": scope.until}
    return _("%(shop)s: the week from %(since)s to %(until)s") % names, "\n".join([*lines, "", footer, ""])


def _last_week(shop: Shop, now: datetime) -> date:
    """Return the Monday of the latest week whose report has come due."""
    today = (now.astimezone(shop.zone) - MORNING).date()
    return today - timedelta(today.weekday()) - WEEK


def _due_after(shop: Shop, week: date) -> datetime:
    return shop.start_of(week + 2 * WEEK) + MORNING
