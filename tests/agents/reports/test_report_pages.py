"""The report as an owner gets it: on the Overview, as a file and by email."""

import csv
import html
import re
from datetime import date, datetime, timedelta
from decimal import Decimal
from unittest.mock import patch

import pytest
from django.utils import timezone

from agents.models import ReportSubscription, Step, Turn
from agents.reports import counting, figures, totals, weekly
from agents.reports.scope import Scope
from console import members
from console.changes import SYSTEM
from console.models import Role
from tests.servers.mail import MailServer

OVERVIEW = "/shops/tea-house/overview/"


@pytest.fixture
def mail(settings):
    with MailServer() as server:
        settings.EMAIL_URL = server.url
        yield server


def test_every_count_opens_a_list_of_that_length_without_staffs_conversations(signed_in, teas, clock, say):
    for days, who, text in [
        (40, "old", "Order 1 Lotus Tea"),
        (9, "ann", "Order 1 Lotus Tea"),
        (9, "ann", "Order 1 Clay Teapot"),
        (8, "bob", "Do you sell <b>zebra</b> saddles?"),
        (2, "bob", "I want to talk to a person"),
        (1, "cy", "Do you sell unicorn hats?"),
        (1, None, "Do you sell secret things?"),
    ]:
        clock.set(days=days)
        say(text, customer=who)
    clock.set(days=0)
    counting.count_changed()
    merchant = signed_in("merchant")

    page = merchant.get(OVERVIEW).text
    links = re.findall(r'href="([^"]*/figure\?[^"]*)"[^>]*>\s*(?:<span.*?</span><\w+>)?(\d+)<', page)
    counts = {html.unescape(url): int(n) for url, n in links if not re.search("=(messages|tokens)", url)}
    lists = {url: merchant.get(url) for url in counts}

    assert {url: each.context["page"].paginator.count for url, each in lists.items()} == counts
    assert (len(counts) > 30, set(counts.values())) == (True, {0, 1, 2, 4})
    assert ("&lt;b&gt;zebra" in page, "↑ 300%" in page) == (True, True)
    assert re.search(r'"share nil"[^>]*staff_bad[^>]*>\s*<span>[^<]*</span><b>0</b>\s*</a>', page)
    assert not any("secret things" in text for text in (page, *(each.text for each in lists.values())))


def test_days_are_the_shops_and_an_unfinished_day_is_set_against_as_much_of_the_last(shop, say):
    for who, (day, hour) in enumerate([(9, 1), (9, 23), (10, 0), (10, 6)]):
        at = datetime(2025, 3, day, hour, 30, tzinfo=shop.zone)
        Turn.objects.filter(pk=say("Hello", customer=who + 1).turn.pk).update(received_at=at)
    counting.count_changed()
    today = Scope(shop, date(2025, 3, 10), date(2025, 3, 10), now=datetime(2025, 3, 10, 12, tzinfo=shop.zone))

    reading = totals.compare(today, [figures.CONVERSATIONS])[figures.CONVERSATIONS]

    assert (reading.text, reading.text_before) == ("2", "1")
    assert [*totals.measure(today, [figures.CONVERSATIONS], "day")] == today.days


@pytest.mark.parametrize(
    ("costs", "shown"),
    [([None, None], "Unknown"), (["0.5", None], "At least $0.25"), (["0.5", "0.1"], "$0.30")],
)
def test_an_unknown_price_is_never_zero_and_the_file_keeps_text_as_text(
    signed_in, agent, model, say, costs, shown
):
    agent.name = "=1+1"
    agent.save()
    for who, cost in enumerate(costs, 1):
        Step.objects.filter(turn=say("Hello", customer=who).turn).update(cost=cost and Decimal(cost))
    counting.count_changed()
    merchant = signed_in("merchant")

    headlines = {each.figure.key: each.text for each in merchant.get(OVERVIEW).context["headlines"]}
    rows = [*csv.DictReader(merchant.get(f"{OVERVIEW}report.csv").content.decode("utf-8-sig").splitlines())]

    assert (headlines["cost_per_conversation"], headlines["cost_per_order"]) == (shown, "–")
    assert rows[0]["cost_per_conversation_usd"] == (shown if None in costs else "0.3")
    assert [(each["group"], each["name"]) for each in rows[-2:]] == [("agent", "'=1+1"), ("channel", "api")]
    assert sum(int(each["conversations"]) for each in rows if each["group"] == "day") == 2


@pytest.mark.parametrize(
    "query",
    ["since=x", "since=0001-01-01&until=0001-01-02", "since=2001-01-01", "until=2001-01-01", "agent=nobody"],
)
def test_a_bad_period_or_agent_is_explained(signed_in, query):
    merchant = signed_in("merchant")
    for page in ("", "figure", "report.csv"):
        assert 'aria-invalid="true"' in merchant.get(f"{OVERVIEW}{page}?{query}").text


def test_an_unknown_figure_is_not_found(signed_in):
    assert signed_in("merchant").get(f"{OVERVIEW}figure?figure=x").status_code == 404


def test_the_weekly_email_goes_once_to_those_who_asked_and_still_may(signed_in, shop, teas, say, mail, clock):
    merchant, operator, leaver = map(signed_in, ("merchant", "operator", "admin"))
    for client in (merchant, merchant, operator, leaver):
        client.post(f"{OVERVIEW}weekly", {"subscribe": "1"})
    leaver.post(f"{OVERVIEW}weekly")
    members.set_role(SYSTEM, shop, operator.user, Role.AUDITOR)
    weekly.send_due()
    due = ReportSubscription.objects.first().due_at.astimezone(shop.zone)
    assert (mail.messages, f"{due:%a %H:%M}") == ([], "Mon 07:00")
    Turn.objects.filter(pk=say("Order 2 Lotus Tea").turn.pk).update(received_at=due - timedelta(days=2))
    counting.count_changed()

    clock.behind = timezone.now() - due
    mail.refusals = [451]
    weekly.send_due()
    assert ReportSubscription.objects.get().has_failed
    clock.behind -= weekly.RETRY_AFTER
    with patch.object(weekly, "send_email", side_effect=SystemExit), pytest.raises(SystemExit):
        weekly.send_due()
    for _ in range(3):
        clock.behind -= weekly.RETRY_AFTER
        weekly.send_due()

    (message,) = mail.messages
    assert message["To"] == merchant.user.email
    assert "Revenue: $25.00 (the week before: $0.00)" in message.get_content()
    clock.behind -= timedelta(days=7)
    weekly.send_due()
    assert len({each["Message-ID"] for each in mail.messages}) == 2


def test_without_a_mail_server_nobody_can_ask_for_the_email(signed_in):
    page = signed_in("merchant").post(f"{OVERVIEW}weekly", {"subscribe": "1"}, follow=True)

    assert ("Email me each week" in page.text, ReportSubscription.objects.exists()) == (False, False)
