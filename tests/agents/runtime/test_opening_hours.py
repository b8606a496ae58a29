"""A customer who waits for a person outside opening hours is told when the shop opens."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agents.base.catalogues import language_codes
from agents.base.messages import Moment
from agents.base.notices import Notice
from agents.base.voice import Voice
from agents.models import Intervention, Order
from agents.runtime.order_status import set_status
from agents.store.terms import Terms, save_terms, terms_of
from console.changes import SYSTEM
from tests.servers.models import Say, call

TEA = [{"product": "Lotus Tea", "quantity": 1}]
STEP = timedelta(minutes=15)
CLOCK_CHANGES = [
    ("America/New_York", datetime(2027, 3, 14, 7, tzinfo=UTC)),
    ("America/New_York", datetime(2027, 11, 7, 6, tzinfo=UTC)),
    ("America/Santiago", datetime(2027, 9, 5, 4, tzinfo=UTC)),  # At midnight.
    ("America/Santiago", datetime(2027, 4, 4, 3, tzinfo=UTC)),
    ("Australia/Lord_Howe", datetime(2027, 10, 2, 15, 30, tzinfo=UTC)),  # By half an hour.
    ("Asia/Ho_Chi_Minh", datetime(2027, 1, 1, tzinfo=UTC)),  # None.
]
times = st.builds(time, st.integers(0, 3) | st.integers(0, 23), st.sampled_from([0, 15, 30, 45]))


def first_opening(terms, at, zone):
    """Walk forward until the shop opens. Clocks that go back into the night's hours open no shop."""
    for _ in range(16 * 96):
        before, at = at.astimezone(zone), at + STEP
        local = at.astimezone(zone)
        went_back = local.utcoffset() < before.utcoffset()
        starts = local.time() == terms.hours.get(local.weekday(), [None])[0]
        if terms.is_open(local) and (starts or not (went_back or terms.is_open(before))):
            return at
    return None


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.dictionaries(st.just(6) | st.integers(0, 6), st.tuples(times, times)),
    st.sampled_from(CLOCK_CHANGES),
    st.integers(-12, 12) | st.integers(-700, 700),
)
@example({6: (time(2, 30), time(9))}, CLOCK_CHANGES[0], -4)
@example({6: (time(2, 15), time(2, 45))}, CLOCK_CHANGES[0], -600)
@example({6: (time(1, 30), time(9))}, CLOCK_CHANGES[1], 0)
def test_the_next_opening_is_the_first_that_a_walk_through_time_finds(hours, change, steps):
    terms, zone, at = Terms(hours=hours), ZoneInfo(change[0]), change[1] + steps * STEP

    opens = terms.next_opening(at.astimezone(zone))

    expected = None if terms.is_open(at.astimezone(zone)) else first_opening(terms, at, zone)
    assert (opens and opens.astimezone(UTC)) == expected


def set_hours(shop, hours):
    save_terms(SYSTEM, shop, terms_of(shop).model_copy(update={"hours": hours, "return_days": 7}))


@pytest.fixture
def closed(shop):
    """Close the shop until 09:30 in three days, and return the notice in a language."""
    opens = (timezone.localtime(timezone=shop.zone) + timedelta(days=3)).replace(hour=9, minute=30)
    set_hours(shop, {opens.weekday(): (time(9, 30), time(17))})
    return lambda code="en": Notice.CLOSED.say(Voice(code), time=Moment(at=opens, zone=shop.time_zone))


def test_the_router_says_when_the_shop_opens(closed, say):
    reply = say("I want to talk to a person").reply

    assert reply == f"{Notice.TRANSFERRED.value}\n\n{closed()}"
    assert reply.endswith("09:30 (GMT+7).")


@pytest.mark.parametrize("code", sorted({*language_codes()} - {"en"}))
def test_it_is_said_in_the_customers_language(closed, model, say, shop, code):
    shop.language = code
    shop.save()
    model.script = [call("transfer_to_human"), Say("👍")]

    assert say("🙋").reply == f"👍\n\n{closed(code)}"
    assert "closed" not in closed(code)


@pytest.mark.parametrize("guard", ["enforce", "strict"])
def test_a_model_is_told_of_the_line_and_the_guard_lets_it_through(closed, model, say, agent, guard):
    agent.guard = guard
    agent.save()
    model.script = [call("transfer_to_human"), Say(f"I have passed this to the shop. {closed()}")]

    assert say("A person, please").reply.count(closed()) == 1
    assert closed() in model.requests[1].text
    assert not Intervention.objects.exists()


def test_a_request_that_waits_for_approval_says_it_once(closed, say, rule, teas):
    rule(tools={"create_order": {"mode": "ask_staff"}})

    assert say("Order 1 Lotus Tea").reply.endswith(f"to take it back.\n\n{closed()}")
    assert closed() not in say("How much is Lotus Tea?").reply


def test_a_return_says_it_and_an_order_does_not(closed, model, say, teas):
    model.script = [call("create_order", items=TEA), Say("Enjoy it.")]
    assert closed() not in say("1 Lotus Tea").reply
    set_status(SYSTEM, Order.objects.get(), "fulfilled")
    model.script = [
        call("request_return", number=1001, kind="return", reason="Stale"),
        Say("Sorry about that."),
    ]

    assert say("It is stale, so I want to return it").reply.endswith(closed())


@pytest.mark.parametrize("hours", [{}, dict.fromkeys(range(7), (time(0), time(0)))])
def test_a_shop_that_is_open_or_has_no_hours_names_no_time(say, shop, hours):
    set_hours(shop, hours)

    assert say("I want to talk to a person").reply == Notice.TRANSFERRED.value
