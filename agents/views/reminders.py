"""Lists a shop's reminders, and cancels them."""

from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from agents.models import Reminder
from agents.tools.reminders import storage, times
from agents.views.conversations import visible_conversations
from console.access import MERCHANTS, ShopRequest, shop_action, shop_view
from console.forms import refusal_as_message
from console.pagination import page_of, query_of

TONES = {"active": "open", "delivering": "busy", "done": "good", "cancelled": "plain", "failed": "bad"}


@shop_view(MERCHANTS)
def reminder_list(request: ShopRequest) -> HttpResponse:
    matching = _visible_reminders(request).filter(conversation__principal__label__icontains=query_of(request))
    related = matching.select_related("content", "conversation__agent", "conversation__principal")
    page = page_of(request, storage.soonest_first(related))
    rows = [(each, TONES[each.status], _schedule_of(each)) for each in page]
    return render(request, "agents/reminders.html", {"page": page, "rows": rows})


@shop_action(MERCHANTS)
def cancel(request: ShopRequest, reminder: int) -> HttpResponse:
    found = get_object_or_404(_visible_reminders(request), pk=reminder)
    with refusal_as_message(request):
        storage.cancel_by_staff(request.actor, found)
        messages.success(request, _("The reminder is cancelled."))
    return redirect("reminders", request.shop.slug)


def _schedule_of(reminder: Reminder) -> str:
    """Say how often a reminder repeats. A cron expression can be put into words only in English."""
    if not reminder.cron:
        return _("Once")
    if get_language() == settings.LANGUAGE_CODE:
        return times.in_words(reminder.cron)
    return _("Repeats: %(cron)s") % {"cron": reminder.cron}


def _visible_reminders(request: ShopRequest) -> QuerySet[Reminder]:
    return Reminder.objects.filter(conversation__in=visible_conversations(request))
