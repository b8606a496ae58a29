"""What every way of reaching a person has to do."""

from datetime import timedelta

import pytest
from django.core import serializers
from django.db.models import F
from django.utils import timezone

from console import installation, members, problems
from console.alerts import events, outbox
from console.alerts.models import Destination, Kind, Send, TelegramBot
from console.alerts.personal import BURST, PersonalWay
from console.changes import SYSTEM
from console.models import Role, Shop, User
from tests.console.alerts.conftest import PAGE, send_due

TITLE = "Tea House: A new problem"
pytestmark = pytest.mark.parametrize(
    "way", [name for name, way in outbox.WAYS.items() if isinstance(way, PersonalWay)]
)


@pytest.fixture
def person(signed_in):
    return signed_in("operator")


@pytest.fixture
def server(set_up, person, way):
    return set_up(person, way)


def raise_problem(shop, key="one"):
    problems.report(shop, key, "Ann’s title", "Ann’s words")
    send_due()


def press(person, button, kinds=("problem",)):
    pk = Destination.objects.get().pk
    return person.post(f"{PAGE}{pk}", {button: "", f"kinds-{pk}": kinds}, follow=True).text


def test_an_alert_arrives_once_with_its_link_and_nobodys_words(shop, server, settings):
    raise_problem(shop)
    send_due()
    [shown] = server.shown
    assert TITLE in shown
    assert f"{settings.PUBLIC_URL}/shops/tea-house/overview/" in shown
    assert "Ann" not in shown


def test_it_is_in_the_persons_language_and_the_shops_name_stays_text(shop, server):
    User.objects.update(language="vi")
    Shop.objects.update(name="<!channel>\n&amp; Trà")
    raise_problem(shop)
    assert "<!channel> &amp; Trà: Có sự cố mới" in server.shown[0]


def test_the_test_button_sends_and_a_kind_that_is_unticked_is_not_sent(shop, person, server):
    assert "A test was sent" in press(person, "test", kinds=["order"])
    raise_problem(shop)
    assert ["This is a test" in each for each in server.shown] == [True]


def test_a_passing_failure_is_tried_again_and_not_before_the_service_asks(shop, server, way):
    server.refusals += [451] * 2 if way == "email" else [429, 503]
    raise_problem(shop)
    assert Send.objects.get().due_at - Send.objects.get().tried_at >= timedelta(
        seconds=10 if way == "email" else 90
    )
    for _ in range(2):
        Send.objects.update(due_at=timezone.now())
        send_due()
    assert (len(server.shown), Send.objects.get().state, Destination.objects.get().failures) == (1, "sent", 0)


def test_a_refusal_is_final_and_shown_on_every_page_until_a_test_works(shop, person, server, way):
    server.refusals.append(550 if way == "email" else 403)
    raise_problem(shop)
    assert Send.objects.get().state == "failed"
    assert "not reaching you" in person.get("/shops/tea-house/orders/").text
    assert Send.objects.get().error in person.get(PAGE).text
    press(person, "test")
    assert "not reaching you" not in person.get("/shops/tea-house/orders/").text


def test_no_secret_is_shown_stored_or_logged_when_the_service_is_gone(shop, person, server, caplog):
    server.__exit__()
    raise_problem(shop)
    page = press(person, "test")
    stored = serializers.serialize(
        "json", [*Send.objects.all(), *Destination.objects.all(), *TelegramBot.objects.all()]
    )
    assert ("could not be" in page, "A test was sent" in page) == (True, False)
    assert "SECRET" not in page + stored + caplog.text


def test_someone_who_lost_their_role_meanwhile_gets_nothing(shop, person, server):
    problems.report(shop, "one", "", "")
    outbox.route()
    members.set_role(SYSTEM, shop, person.user, Role.AUDITOR)
    send_due()
    assert (server.shown, Send.objects.count()) == ([], 0)


def test_a_flood_becomes_a_few_messages_and_nothing_is_left_out(shop, server):
    for number in range(BURST + 12):
        raise_problem(shop, str(number))
    assert len(server.shown) == BURST
    Send.objects.update(tried_at=F("tried_at") - timedelta(minutes=5))
    send_due()
    assert [f"{TITLE} × 12" in each for each in server.shown[BURST:]] == [True]


def test_the_longest_alert_is_taken(person, server):
    for number in range(9):
        shop = installation.create_shop(SYSTEM, f"{number}{'a' * 39}", "🍵" * 100)
        members.set_role(SYSTEM, shop, person.user, Role.OPERATOR)
        events.record(shop, Kind.BROKEN_CHAIN, "1", f"/shops/{shop.slug}/audit/integrity/")
    send_due()
    assert len(server.shown) == 1
