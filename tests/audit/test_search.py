"""Searching receipts: filters, pages, charts and the spreadsheet."""

import csv
import itertools
import re
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit import breakdown, ledger
from audit.indexing import Kind
from audit.models import Receipt
from audit.protocol.receipts import Risk, Statement, Status
from audit.search import Filters, Search, find_receipts, order_number
from audit.verification import verify_chain
from audit.views import chains, search
from console import apikeys, members
from console.changes import Actor, announce
from console.models import Role
from tests.audit.chains import statement, unguarded, write_chain

AUDIT = "/shops/tea-house/audit/"
MIDNIGHT = datetime(2026, 3, 2, 17, tzinfo=UTC)  # 3 March begins in the shop's time zone.
RISKS = {"get_order": Risk.LOW, "create_order": Risk.HIGH}


@pytest.fixture
def auditor(signed_in):
    return signed_in("auditor")


@pytest.fixture
def record(shop):
    opened = {}

    def record(agent="support", tool="get_order", outcome="succeeded", who="Ann", at=MIDNIGHT, said="Done."):
        if agent not in opened:
            opened[agent] = ledger.open_chain(shop, f"tea-house-{agent}", "A conversation")
        person = shop.principals.get_or_create(is_staff=False, handle=f"api:{who[::-1]}", label=who)[0]
        statement = Statement(
            principal=f"did:keepword:{person.actor.id}",
            action="data.api.read",
            risk=RISKS[tool],
            status=Status.SUCCESS,
            target=tool,
            subjects=("order:1042",),
            runtime={"call_status": outcome},
        )
        with patch("audit.signer.local.timezone.now", return_value=at):
            return ledger.append(
                opened[agent].pk, str(Receipt.objects.count()), statement, None, {"summary": said}
            )

    return record


def found(client, **filters):
    return client.get(AUDIT, filters).context["page"]


def test_every_combination_of_filters_finds_exactly_its_receipts(shop, record):
    values = {"agent": ("support", "sales"), "tool": [*RISKS], "outcome": ("denied", "unknown")}
    made = [record(*each, who) for each in itertools.product(*values.values()) for who in ("Ann", "Bob")]
    values |= {"risk": ("low", "critical"), "principal": (made[0].principal,), "text": ("1042",)}

    for chosen in itertools.product(*(("", *each[:2]) for each in values.values())):
        filters = dict(zip(values, chosen, strict=True))
        expected = [
            each
            for each in reversed(made)
            if all(
                filters[name] in ("", value)
                for name, value in [*Kind.read(each.kind)._asdict().items(), ("principal", each.principal)]
            )
        ]
        assert Search(shop, Filters(**filters, until=MIDNIGHT.date() + timedelta(1))).newest(50) == expected


def test_a_day_is_the_shops_own(record, auditor):
    moments = [timedelta(milliseconds=-1), timedelta(0), timedelta(hours=23, minutes=59), timedelta(1)]
    _, first, last, _ = (record(at=MIDNIGHT + each) for each in moments)

    assert found(auditor, q="order 1042", since="2026-03-03", until="2026-03-03") == [last, first]
    days = auditor.get(AUDIT, {"q": "1042"}).context["breakdown"].days
    assert [(bar.label, bar.count) for bar in days] == [
        ("2 Mar 2026", 1),
        ("3 Mar 2026", 2),
        ("4 Mar 2026", 1),
    ]


def test_a_customer_is_found_by_name_or_handle_and_namesakes_are_offered(record, auditor, other_shop):
    ann, annie = record(who="Ann"), record(who="Annie")
    stranger = other_shop.principals.create(is_staff=False, handle="api:x", label="Anna of Rival")

    assert found(auditor, customer="ann") == found(auditor, customer="nnA") == [ann]
    assert found(auditor, customer="nie") == [annie]
    choice = auditor.get(AUDIT, {"customer": "An"}).text
    assert "fits several people" in choice
    assert f"customer={annie.principal.replace(':', '%3A')}" in choice
    assert "of Rival" not in choice + auditor.get(AUDIT, {"customer": stranger.actor.id}).text


def test_an_id_or_a_tools_name_can_be_typed(shop, record, auditor):
    read, order = record(), record(tool="create_order")

    assert found(auditor, q=read.urn) == found(auditor, q=read.urn.split(":")[-1]) == [read]
    assert found(auditor, q="Create_Order") == [order]
    assert auditor.get(AUDIT, {"q": read.chain.name}).url == f"{AUDIT}{read.chain.name}/"
    assert find_receipts(shop, read.chain.name, 1) == [order]


def test_a_shop_whose_name_begins_alike_is_not_searched(shop, other_shop, record, auditor):
    ours = record(agent="house")
    write_chain(other_shop)

    assert (ours.shop_slug, Kind.read(ours.kind).agent) == ("tea-house", "house")
    assert auditor.get(AUDIT, {"q": "1042"}).context["breakdown"].counted == 1


def test_pages_lead_through_every_match_and_back(record, auditor, monkeypatch):
    monkeypatch.setattr(search, "PAGE_SIZE", 3)
    made = [record(agent=agent) for agent in ("support", "sales") * 4][::-1]  # All in one millisecond.

    def page(**edge):
        context = auditor.get(AUDIT, {"tool": "get_order", **edge}).context
        return context["page"], context["newer"], context["older"]

    assert page() == (made[:3], None, made[2].pk)
    assert page(before=made[2].pk) == page(after=made[6].pk) == (made[3:6], made[3].pk, made[5].pk)
    assert page(before=made[5].pk) == (made[6:], made[6].pk, None)
    assert page(after=made[3].pk) == page()


def test_each_bar_leads_to_the_receipts_that_it_counts(record, auditor):
    for day, (tool, outcome) in enumerate(itertools.product(RISKS, ("succeeded", "succeeded", "denied"))):
        record(tool=tool, outcome=outcome, at=MIDNIGHT + timedelta(day * 19))
    record(agent="sales")

    shown = auditor.get(AUDIT, {"agent": "support"}).context["breakdown"]

    assert (shown.counted, shown.is_complete, shown.days_per_bar) == (6, True, 4)
    for bars in (shown.days, *shown.charts.values()):
        assert sum(bar.count for bar in bars) == 6
        for bar in filter(lambda bar: bar.count, bars):
            assert len(auditor.get(f"{AUDIT}?{bar.query}").context["page"]) == bar.count


def test_charts_say_when_they_count_only_the_newest(record, auditor, monkeypatch):
    monkeypatch.setattr(breakdown, "MAX_COUNTED", 2)
    record(outcome="denied"), record()
    assert "only the newest" not in auditor.get(AUDIT, {"q": "1042"}).text

    record()
    page = auditor.get(AUDIT, {"q": "1042"})

    assert "More than 2 receipts" in page.text
    assert "only the newest 2 matches" in page.text
    assert [(bar.label, bar.count) for bar in page.context["breakdown"].charts["By outcome"]] == [
        ("Succeeded", 2)
    ]


def test_the_spreadsheet_holds_the_search_as_text_up_to_its_limit(record, auditor, monkeypatch):
    monkeypatch.setattr(search, "BATCH", 2)
    made = [record(said=f"={number}+1", who="@Ann") for number in range(3)]
    record(tool="create_order")

    def export():
        response = auditor.get(f"{AUDIT}receipts.csv", {"tool": "get_order"})
        return response["Content-Disposition"], [
            *csv.DictReader(response.content.decode("utf-8-sig").splitlines())
        ]

    name, rows = export()
    assert "only" not in name
    assert [row["Receipt"] for row in rows] == [each.urn for each in reversed(made)]
    assert [rows[0][column] for column in ("Time", "What happened", "Person")] == [
        "2026-03-03 00:00:00+07:00",
        "'=2+1",
        "'@Ann",
    ]
    monkeypatch.setattr(search, "MAX_EXPORTED", 2)
    assert export() == (name.replace(".csv", "-newest-2-only.csv"), rows[:2])


def test_a_bad_filter_is_explained_and_shows_no_receipts(record, auditor):
    record()
    for query, advice in {
        "since=3+March": "year-month-day",
        "until=9999-12-31": "Choose a year",
        "since=2026-03-04&until=2026-03-03": "Swap them",
        "risk=dire": "low, medium, high, critical",
        "customer=Zed": "Nobody here",
        f"q={'9' * 201}": "at most 200",
    }.items():
        page = auditor.get(f"{AUDIT}?{query}").text
        assert (advice in page, "Done." in page) == (True, False)
        assert advice in auditor.get(f"{AUDIT}receipts.csv?{query}", follow=True).text
    for query in (f"?before={'9' * 30}", "?after=²", "?tool=%25s", "chains/?from=0001-01-01T00:00%2B23:00"):
        assert auditor.get(AUDIT + query).status_code == 200


def test_queries_do_not_grow_with_the_rows(record, auditor):
    chain = record().chain

    def queries():
        with CaptureQueriesContext(connection) as captured:
            for path in ("", "?tool=get_order", "chains/", f"{chain.name}/", "receipts.csv"):
                auditor.get(AUDIT + path)
        return len(captured)

    few = queries()
    for number in range(6):
        record(agent=("support", f"a{number}")[number % 2], who=f"Customer {number}")

    assert queries() <= few


def test_the_list_of_chains_is_paged(shop, auditor, monkeypatch):
    monkeypatch.setattr(chains, "PAGE_SIZE", 2)
    older, newer = write_chain(shop, 1), write_chain(shop, 1)

    first = auditor.get(f"{AUDIT}chains/").context
    second = auditor.get(f"{AUDIT}chains/", {"from": first["older"]}).context

    assert first["chains"] == [newer, older]
    assert ([each.title for each in second["chains"]], second["older"]) == (["Configuration changes"], None)


@pytest.mark.parametrize("column", ["shop_slug", "kind", "principal", "correlation"])
def test_a_receipt_cannot_be_hidden_from_the_search_unnoticed(chain, column):
    with unguarded():
        chain.receipts.filter(sequence=2).update(**{column: "hidden"})

    assert verify_chain(chain).broken_at == 1


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        *((each, 1003) for each in ("1003", "#1003", "order:1003", "order no. 1003", "Order No 1003.")),
        *((each, 1003) for each in ("order number: #1003", "order № 1003", "order-1003", "No. 1,003")),
        *((each, 1003) for each in ("where is my order id 1003?", "Order1003", "1003 order", "DH1003")),
        *((each, 1003) for each in ("đơn hàng số 1003", "Mã đơn: 1003", "don hang 1003", "ĐƠN SỐ 1.003")),
        *((each, 1003) for each in ("số đơn hàng 1003", "mã ĐH 1003", "đơn đặt hàng #1003 của chị")),
        *((each, None) for each in ("policy:agent:order:2", "user:5", "order:shopify:7", "get_order")),
    ],
)
def test_an_orders_number_is_read_as_people_type_it(typed, number):
    assert order_number(typed) == number


def test_a_removed_member_the_admin_and_a_revoked_key_are_found_and_named(
    shop, other_shop, signed_in, auditor
):
    gone, admin = signed_in("operator").user, signed_in("admin").user
    outsider = signed_in("merchant", at=other_shop).user
    key = apikeys.authenticate(apikeys.create(Actor.of(gone), shop, Role.OPERATOR, "Till"))
    announce(shop, Actor.of(key), "shop.edit", "shop:tea-house", "renamed the shop")
    apikeys.revoke(Actor.of(admin), key)
    members.remove(Actor.of(admin), shop.members.get(user=gone))

    for typed, who, count in [(gone.email, gone, 1), ("admin@", admin, 2), ("till", key, 1)]:
        assert [each.principal for each in found(auditor, customer=typed)] == [Actor.of(who).id] * count
    exported = auditor.get(f"{AUDIT}receipts.csv").getvalue().decode()
    assert {row["Person"] for row in csv.DictReader(exported.splitlines())} == {
        *(gone.email, admin.email, f"Till (API key {key.prefix}…)", "Keepword")
    }
    assert not re.search(r"(user|key):\d", exported)
    assert "Nobody here is called" in auditor.get(AUDIT, {"customer": outsider.email}).text
    assert outsider.email not in auditor.get(AUDIT, {"customer": f"user:{outsider.pk}"}).text


def test_a_name_is_found_without_its_accents(record, auditor):
    hers = record(who="Đặng Thị Hương")
    record(who="Ann")

    assert found(auditor, customer="dang thi huong") == [hers]


def test_a_search_marks_a_tampered_result_before_anyone_opens_its_chain(shop, chain, auditor):
    with unguarded():
        chain.receipts.filter(sequence=2).update(risk="low")

    assert "Chain broken" in auditor.get(AUDIT, {"q": "1042"}).text
    assert "Broken at receipt 2" in shop.problems.get().detail


def test_a_pending_result_says_when_it_has_been_answered(chain, auditor):
    ledger.append(chain.pk, "asked", statement(status=Status.PENDING, correlation_id="call"))
    assert "since answered" not in auditor.get(AUDIT, {"outcome": "pending"}).text
    ledger.append(chain.pk, "done", statement(correlation_id="call"))
    assert "Pending, since answered" in auditor.get(AUDIT, {"outcome": "pending"}).text
