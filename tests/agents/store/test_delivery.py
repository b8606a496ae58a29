"""Regions in addresses as people write them, and checks of phone numbers and addresses."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.store import delivery
from agents.store.reports import Declined
from agents.store.terms import ShippingRule, Terms

REGIONS = (
    "Quận 1, Hòa Bình, Hà Nội, TP. Hồ Chí Minh, Đà Nẵng, Virginia, West Virginia, London, Paris, OR, Vietnam"
)
RULES = [ShippingRule(regions=(each,)) for each in REGIONS.split(", ")]


@pytest.mark.parametrize(
    ("address", "region"),
    [
        ("7 Hàng Gai, Hoàn Kiếm, Hà Nội", "Hà Nội"),
        ("so 7 ngo 12 hang gai hoan kiem ha noi", "Hà Nội"),
        ("7 Hàng Gai - Hoàn Kiếm - HN.", "Hà Nội"),
        ("7 Hang Gai St, Hanoi 100000, Viet Nam", "Hà Nội"),
        ("7 Hàng Gai, Thành phố Hà Nội (gọi trước, sau 5h)", "Hà Nội"),
        ("12/3 Lê Lợi, P. Bến Nghé, Q.1, TP.HCM", "Quận 1"),
        ("12 Le Loi, District 1, Ho Chi Minh City", "Quận 1"),
        ("12 Ba Tháng Hai, Quận 10, Sài Gòn", "TP. Hồ Chí Minh"),
        ("45 nguyen trai q5 tphcm viet nam", "TP. Hồ Chí Minh"),
        ("Số 5, Hòa Bình, Tân Phú, HCM", "TP. Hồ Chí Minh"),
        ("Xóm 3, Mai Châu, tỉnh Hoà Bình", "Hòa Bình"),
        ("9 Hà Nội, Hải Châu, Danang", "Đà Nẵng"),
        ("100 Xa lộ Hà Nội, Biên Hòa", None),
        ("100 Xa lộ Hà Nội Biên Hòa Việt Nam", "Vietnam"),
        ("1 Main St, Richmond, Virginia 23219", "Virginia"),
        ("1 Main St, Charleston, West Virginia 25301", "West Virginia"),
        ("10 Downing Street, London SW1A 2AA, UK", "London"),
        ("4 London Road, Leeds LS1 4AP", None),
        ("8 rue de Rivoli, 75004 Paris, France", "Paris"),
        ("20 Oak Ave, Portland, OR 97201-1234", "OR"),
    ],
)
def test_an_address_is_in_the_region_that_it_ends_with(address, region):
    rule = delivery.rule_for(address, RULES)
    assert (rule and rule.regions[0]) == region


@given(st.text(max_size=80))
def test_any_text_falls_under_the_rule_for_everywhere_else_or_a_region(address):
    assert delivery.rule_for(address, [*RULES, ShippingRule()])


@pytest.mark.parametrize(
    ("country", "good", "bad"),
    [
        (
            "VN",
            ["0912 345 678", "091.234.5678", "84912345678", "+1 202 456 1111"],
            ["091234567", "0112345678"],
        ),
        ("US", ["(202) 456-1111", "+84912345678"], ["0912345678", "456-1111", "call me"]),
        ("", ["0912345678", "+84912345678"], ["12345", "+8491"]),
    ],
)
def test_a_phone_number_has_to_exist_in_its_country(country, good, bad):
    assert [each for each in good + bad if delivery.is_phone_number(each, country)] == good


@pytest.mark.parametrize("address", ["Hà Nội", "my home", "TP Hồ Chí Minh", "Hà Nội, Việt Nam"])
def test_a_city_alone_is_no_address(address):
    with pytest.raises(Declined, match="incomplete"):
        delivery.check_details("", address, Terms())
