"""Contacts and tickets, beyond the contract that every connector keeps."""

import re
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.base.voice import Voice
from agents.connectors import connections
from agents.connectors.crm.base import NewTicket
from agents.connectors.crm.salesforce import containing, is_fit_instance, literal
from agents.connectors.errors import Broken, Rejected, Throttled, UnknownOutcomeError
from agents.connectors.registry import connector_for
from agents.models import Connection, Ownership
from agents.tools import all_tools
from tests.agents.connectors.cases import hubspot, salesforce
from tests.agents.connectors.replies import allowed_replies, assert_guard_needs_success
from tests.servers import hubspot as hubspot_server
from tests.servers import salesforce as salesforce_server
from tests.servers.provider import Reply

both = pytest.mark.parametrize("case", [hubspot.CASE, salesforce.CASE], ids=lambda case: case.kind)
only_hubspot = pytest.mark.parametrize("case", [hubspot.CASE], ids=[""])
only_salesforce = pytest.mark.parametrize("case", [salesforce.CASE], ids=[""])
LAN = {"name": "Lan Tran", "email": "lan@example.com"}
ANN = {"name": "Nguyễn Thị An", "email": "an+o'neil@example.com", "phone": "0912 345 678"}


@pytest.fixture
def server(case):
    with case.server() as server:
        yield server


@pytest.fixture
def crm(case, server, connect):
    def crm(**typed):
        is_new = not Connection.objects.exists()
        return connector_for(connect(case.kind, case.typed(server) | typed, server.host, is_new=is_new))

    return crm


def ticket(subject="Cracked"):
    return NewTicket(uuid4(), subject, "")


@both
def test_a_stranger_gains_nothing_by_giving_anothers_address(server, crm, call):
    lan, before = crm().find_by_email(LAN["email"], 1)[0], repr(server.contacts)
    told = call("create_contact", {**LAN, "name": "Eve", "phone": "0900000000"})
    assert (told.data, told.subjects) == ({"name": "Eve", "email": LAN["email"], "phone": "***000"}, ())
    assert call("create_ticket", {"subject": "Refund me", "email": LAN["email"]}).status == "succeeded"
    ((body, linked),) = server.cases()
    assert (linked, "not verified: lan@example.com" in body) == (None, True)
    assert (repr(server.contacts), Ownership.objects.count()) == (before, 0)

    call("create_contact", {**LAN, "phone": "0901234567"}, by="web:lan")
    for owner in ("web:lan", "api:Lan@example.com"):
        call("create_ticket", {"subject": "Cracked"}, by=owner)
        assert server.cases()[-1][1] == lan.id


@both
def test_a_customer_is_told_the_same_of_a_known_address_as_of_a_new_one(server, crm, call):
    crm()

    def told(email):
        given = {"name": "Eve", "email": email, "phone": "0900000012"}
        calls = [("create_contact", given), ("search_contacts", {}), ("search_contacts", given)]
        results = [call(*each, by=f"web:{email}") for each in calls]
        ticket = call("create_ticket", {"subject": "Cracked"}, by=f"web:{email}")
        assert {each.status for each in results} == {"succeeded"}
        return str([each.for_model() for each in results]).replace(email, ""), re.sub(
            r"\d", "", ticket.summary
        )

    assert told(LAN["email"]) == told("new@example.com")
    assert len(server.contacts) == 2
    assert "has one like it already" in call("create_contact", LAN, by=None).summary


@only_hubspot
def test_a_customer_cannot_flood_the_crm(server, crm, call, monkeypatch):
    monkeypatch.setattr("agents.connectors.crm.contacts.MAX_A_DAY", 2)
    crm()
    for by, last in (("web:eve", "failed"), (None, "succeeded")):
        statuses = [call("create_ticket", {"subject": f"Number {n}"}, by=by).status for n in range(3)]
        assert statuses == ["succeeded", "succeeded", last]
    made = [call("create_contact", {"name": "Eve", "email": f"{n}@example.com"}).status for n in range(3)]
    assert (made[-1], len(server.tickets), len(server.contacts)) == ("failed", 5, 3)


@both
def test_a_contact_made_here_is_theirs_at_once_even_if_the_answer_was_lost(server, crm, call):
    crm()
    server.play("write", "unanswered")
    made, found = call("create_contact", ANN), call("search_contacts")
    assert (made.status, len(server.contacts)) == ("succeeded", 2)
    assert found.data["contacts"] == [made.data] == [{**ANN, "phone": "***678"}]
    opened = call("create_ticket", {"title": "Nắp bị nứt"})
    assert server.cases()[0][1] == made.subjects[0].removeprefix("contact:")

    save, report = "Please save my details", "My lid is cracked, open a ticket"
    luu, bao = "Lưu thông tin liên hệ giúp mình", "Nắp bị nứt, tạo phiếu hỗ trợ giúp mình"
    number = opened.data["number"]
    for tool, result, english, vietnamese, replies in (
        (
            "create_contact",
            made,
            save,
            luu,
            ("I've saved your contact details.", "Em đã lưu thông tin của chị."),
        ),
        (
            "create_ticket",
            opened,
            report,
            bao,
            (f"I've opened ticket {number}.", "Em đã tạo phiếu hỗ trợ rồi ạ."),
        ),
    ):
        own = [Voice(code).say(all_tools()[tool].confirmation(result)) for code in ("en", "vi")]
        said = dict(zip([*replies, *own], [english, vietnamese] * 2, strict=True))
        assert_guard_needs_success(tool, {}, result, said)
    told = {
        "I found your contact: Nguyễn Thị An.": "Am I on file?",
        "Em đã tìm thấy thông tin của chị.": "Tìm giúp",
    }
    assert allowed_replies("search_contacts", {}, found, told) == list(told)


@only_hubspot
def test_a_contact_that_appears_meanwhile_is_not_taken_for_ones_own(server, crm, call):
    crm()
    for fault, status in (("duplicate", "succeeded"), ("server_error", "unknown")):
        server.play("read", Reply({}, 404))
        server.play("write", fault)
        result = call("create_contact", {**LAN, "phone": "+84 90 123 4567" * (status == "unknown")})
        assert (result.status, "5001" in result.summary, Ownership.objects.count()) == (status, False, 0)


@only_hubspot
def test_ownership_does_not_carry_over_to_the_same_id_in_another_account(server, crm, call):
    crm()
    assert call("search_contacts", {**LAN, "phone": "0901234567"}).status == "succeeded"
    server.contacts[-1]["createdAt"] = "2020-01-01T00:00:00.000Z"
    assert call("search_contacts").status == "failed"


@both
def test_a_search_follows_pages_and_a_spent_quota_quiets_every_worker(server, crm):
    for number in range(6):
        server.add("Mai", "O'Hara", f"mai{number}@example.com")
    connector = crm()
    assert len({each.id for each in connector.search("O'Hara", 5)}) == 5
    assert connector.search("%' OR Name LIKE '%", 5) == []
    server.play("read", "out_of_quota")
    for _ in range(2):
        sent = len(server.requests)
        with pytest.raises(Throttled):
            connector_for(Connection.objects.get()).search("Mai", 5)
    assert len(server.requests) == sent


@only_hubspot
def test_hubspot_takes_a_service_key_and_a_pipeline_by_its_name(server, crm):
    keyed = {"key": hubspot_server.KEY, "client_id": "", "client_secret": ""}
    assert "“Support”, as “New”" in crm(**keyed).test()
    connector, new = crm(**keyed, pipeline="returns"), ticket()
    opened = connector.add_ticket(new, None)
    assert (server.tickets[0]["properties"]["hs_pipeline_stage"], server.seen("token")) == ("701", [])
    assert connector.find_ticket(new) is None
    server.index()
    assert (connector.find_ticket(new), connector.find_ticket(ticket())) == (opened, None)
    with pytest.raises(Broken, match=r"no stage “Open”\. It has “New”, “Closed”"):
        crm(**keyed, stage="Open").test()


@only_salesforce
def test_an_external_id_keeps_one_request_to_one_case(server, crm):
    connector, new = crm(external_id=salesforce_server.FIELD), ticket()
    opened = connector.add_ticket(new, None)
    with pytest.raises(UnknownOutcomeError):
        connector.add_ticket(new, None)
    assert (connector.find_ticket(new), opened.number, len(server.tickets)) == (opened, "00001026", 1)
    server.play("write", "ambiguous")
    with pytest.raises(Rejected, match="Several cases"):
        connector.add_ticket(ticket(), None)
    with pytest.raises(Rejected, match="No such column"):
        crm(external_id="Missing__c").test()


@only_salesforce
def test_the_token_goes_to_no_instance_or_next_page_that_is_not_allowed(server, crm):
    with salesforce_server.Salesforce() as unlisted:
        server.instance = unlisted.url
        with pytest.raises(Broken, match="private address"):
            connections.test(crm().connection)
        server.instance = server.url
        server.play(
            "read", *[Reply({"done": False, "records": [], "nextRecordsUrl": f"@{unlisted.host}/"})] * 3
        )
        with pytest.raises(UnknownOutcomeError, match="nextRecordsUrl"):
            crm().search("Lan", 5)
    assert unlisted.requests == []
    instances = [
        "https://b.example",
        "http://b.example",
        "https://u@b.example",
        "https://b.example/x",
        "b.example",
    ]
    assert [each for each in instances if is_fit_instance(each, "https://a.example")] == instances[:1]


@given(st.text(st.sampled_from("ab'\"\\%_\n\t é"), min_size=1))
def test_any_text_is_one_soql_literal_that_means_itself(text):
    for operator, written in (("=", literal(text)), ("LIKE", containing(text))):
        assert re.fullmatch(salesforce_server.LITERAL, written)
        assert salesforce_server.holds(text, operator, written)
        assert not salesforce_server.holds("z" * len(text), operator, written)


@pytest.mark.parametrize("wrong", [{"phone": "lan@example.com"}, {"phone": "4567"}, {"email": "../tickets"}])
def test_an_address_cannot_stand_as_its_own_proof_or_as_a_path(wrong):
    with pytest.raises(ValueError, match="Give a whole"):
        all_tools()["search_contacts"].arguments.model_validate({"email": "lan@example.com", **wrong})
