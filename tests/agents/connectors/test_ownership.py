from dataclasses import dataclass
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from agents.connectors import ownership
from agents.connectors.errors import Unreachable
from agents.models import Guess, Ownership
from agents.runtime import inbox
from agents.runtime.erasure import customers
from console.changes import SYSTEM


@dataclass
class Order:
    reference: str = "A1"
    details: tuple = ("0901234567", "Ann@Example.test")


@pytest.fixture
def reach(shop, agent):
    connection = shop.connections.create(kind="haravan", name="haravan")

    def reach(handle, detail="", reference="A1", fetch=Order):
        principal = inbox.principal_of(agent, handle, handle, is_staff=False)
        try:
            return ownership.fetch_owned(
                connection, principal, "order", reference, fetch, detail=detail, proof="a phone"
            )
        except ownership.NotOwner as refusal:
            return str(refusal)

    return reach


@pytest.mark.parametrize(
    ("offered", "known", "is_match"),
    [
        ("+84 90 123 4567", "0901234567", True),
        ("090.123.4567", "84901234567", True),
        (" ANN@example.test", "ann@example.test", True),
        ("4567", "0901234567", False),
        ("******67", "******67", False),
        ("", "", False),
        ("Ann", "Ann", False),
    ],
)
def test_a_detail_matches_as_people_write_it_and_only_whole(offered, known, is_match):
    assert ownership.matches(offered, known) is is_match


@given(st.from_regex(r"0[1-9][0-9]{8}", fullmatch=True), st.text(" .-", max_size=2), st.integers(1, 9))
def test_a_phone_number_matches_its_other_spellings_and_no_other_number(number, gap, step):
    assert ownership.matches(f"+84{gap}{number[1:4]}{gap}{number[4:]}", number)
    assert not ownership.matches(number[:-1] + str((int(number[-1]) + step) % 10), number)


def test_only_the_shops_own_program_can_name_a_customer(reach):
    assert reach("api:ann@example.test") == Order()
    assert "Ask them for a phone" in reach("web:ann@example.test")


def test_a_stranger_cannot_tell_whether_a_record_exists(reach):
    for detail in ("", "0900000000"):
        assert reach("api:eve", detail) == reach("api:eve", detail, fetch=lambda: None)


def test_tries_are_limited_for_each_customer_and_each_record_until_the_next_day(reach):
    for number in range(ownership.TRIES_PER_CUSTOMER):
        reach("web:eve", "0900000000", reference=f"B{number}")
    assert "Too many" in reach("web:eve", "0901234567")
    for number in range(ownership.TRIES_PER_RECORD):
        reach(f"web:eve{number}", f"091000000{number}", reference="a1")
    assert "Too many" in reach("web:ann", "0901234567")
    Guess.objects.update(made_at=timezone.now() - ownership.WINDOW - timedelta(minutes=1))
    assert reach("web:ann", "0901234567") == Order()
    assert not Guess.objects.exists()


def test_one_phone_number_cannot_be_tried_on_order_after_order_by_ever_new_visitors(reach):
    for number in range(ownership.TRIES_PER_DETAIL):
        reach(f"web:eve{number}", "+84 90 123 4567", reference=f"B{number}", fetch=lambda: None)
    assert "Too many" in reach("web:eve", "0901234567")
    assert reach("web:ann", "ann@example.test") == Order()


def test_an_outage_costs_no_try(reach):
    def fetch():
        raise Unreachable("It is down.")

    with pytest.raises(Unreachable):
        reach("web:ann", "0901234567", fetch=fetch)
    assert not Guess.objects.exists()


def test_erasing_a_customer_forgets_what_they_own(reach, shop):
    reach("web:ann", "0900000000")
    reach("web:ann", "0901234567")
    customers.erase(SYSTEM, shop.principals.get())
    assert (Ownership.objects.count(), Guess.objects.count()) == (0, 0)
