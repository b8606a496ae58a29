import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from agents.models import policies
from agents.policy.rules import Mode, Rules, ToolRule
from console.changes import SYSTEM
from console.errors import Refusal
from tests.agents.policy.samples import OLDER

URL = "/shops/tea-house/policy/openclaw/"
FILE = OLDER.replace("\n", "\r\n").encode("utf-8-sig")


@pytest.fixture
def operator(signed_in):
    return signed_in("operator")


def upload(client, data=FILE):
    return client.post(
        URL, {"action": "upload", "file": SimpleUploadedFile("openclaw.json", data)}, follow=True
    )


def confirm(client, page, **changes):
    shown = {field.name: field.value() for field in page.context["form"]}
    sent = {**shown, "fingerprint": page.context["review"].fingerprint, "confirmed": "on", **changes}
    return client.post(
        URL, {"action": "import", **{k: v for k, v in sent.items() if v is not None}}, follow=True
    )


def change(shop, agent, **changes):
    version = policies.current(shop, agent)
    rules = version.rules.model_copy(update=changes)
    policies.publish(SYSTEM, shop, agent, rules, "An edit", based_on=version.number)


def everything_stored():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            yield from (repr([bytes(c) if isinstance(c, memoryview) else c for c in row]) for row in cursor)


def test_an_import_is_reviewed_then_published_and_exports_byte_for_byte(operator, shop, agent):
    change(shop, agent, tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    versions = shop.policy_versions.count()
    page = upload(operator)

    assert shop.policy_versions.count() == versions
    for text in ("Unknown key", "no argument profile", "Wider here", "Any other program, once staff approve"):
        assert text in page.text

    assert "Imported." in confirm(operator, page).text
    night = shop.agents.get(slug="night_shift")
    assert policies.current(shop).rules.deny == ("gateway", "CRON", "image")
    assert policies.current(shop, night).rules.deny == ("write",)
    assert policies.current(shop, agent).rules.deny == ()
    for each in (agent, night):
        assert policies.current(shop, each).rules.tools["create_order"].mode is Mode.ASK_CUSTOMER
    assert operator.get(URL + "export").content == FILE

    change(shop, night, deny=("write", "pdf"))
    assert operator.get(URL + "export").content == FILE.replace(b"['write']", b"""['write', "pdf"]""")


def test_a_secret_in_the_file_reaches_no_page_log_or_table(operator, caplog):
    broken = operator.post(URL, {"action": "upload", "text": OLDER.replace("'hunter2-token'", "hunter2")})
    review = operator.post(URL, {"action": "upload", "text": OLDER}, follow=True)
    done = confirm(operator, review)

    assert "Syntax error on line 3" in broken.text
    assert b"hunter2" in operator.get(URL + "export").content
    seen = [broken.text, review.text, done.text, caplog.text, *everything_stored()]
    assert [text for text in seen if "hunter2" in text] == []


def test_nothing_is_published_unless_what_was_shown_is_confirmed(operator, shop, agent):
    page = upload(operator)

    assert "Tick the box" in confirm(operator, page, confirmed=None).text
    assert "changed after you saw" in confirm(operator, page, **{"agent-1": ""}).text
    assert "only one agent" in confirm(operator, page, **{"agent-1": "support"}).text
    change(shop, agent, deny=("exec",))
    again = confirm(operator, page)
    assert "changed after you saw" in again.text
    assert (policies.current(shop).rules, shop.agents.count()) == (Rules(), 1)
    assert "Imported." in confirm(operator, again).text


def test_a_failure_halfway_publishes_nothing(operator, shop, monkeypatch):
    def refuse(*arguments):
        raise Refusal("No room.")

    monkeypatch.setattr("agents.runtime.agent_settings.create_agent", refuse)

    assert "No room." in confirm(operator, upload(operator)).text
    assert policies.current(shop).rules == Rules()


def test_agents_can_be_mapped_or_skipped(operator, shop, agent):
    upload(operator)
    page = operator.post(URL, {"agent-0": "", "agent-1": "support"})

    confirm(operator, page)

    assert [each.slug for each in shop.agents.all()] == ["support"]
    assert policies.current(shop, agent).rules.deny == ("write",)
    assert operator.get(URL + "export").content == FILE


def test_ids_that_clash_as_short_names_get_distinct_ones(operator, shop):
    ids = ["Front-Desk", "front desk", "店", "<b>" + "x" * 60]

    page = upload(operator, json.dumps({"agents": {"entries": {each: {} for each in ids}}}).encode())
    confirm(operator, page)

    assert "<b>" not in page.text
    assert {each.slug for each in shop.agents.all()} == {
        "front_desk",
        "front_desk_2",
        "agent",
        "b_" + "x" * 28,
    }


def test_a_draft_is_its_uploaders_alone_and_can_be_discarded(operator, signed_in, shop):
    upload(operator)

    assert "Review openclaw.json" not in signed_in("admin").get(URL).text
    assert b"hunter2" not in operator.get(URL + "export").content
    operator.post(URL, {"action": "discard"})
    assert shop.openclaw_files.count() == 0


def test_without_a_stored_file_the_export_is_fresh_and_says_what_it_leaves_out(operator, agent):
    confirm(operator, upload(operator))
    assert b"hunter2" not in operator.get(URL + "export?fresh").content

    page = operator.post(URL, {"action": "forget"}, follow=True)

    assert "create_order" in page.text
    assert set(json.loads(operator.get(URL + "export").content)["agents"]["entries"]) == {
        "support",
        "night_shift",
    }


def test_a_file_sealed_under_another_key_says_to_import_it_again(operator, shop):
    confirm(operator, upload(operator))
    shop.openclaw_files.update(sealed=b"x" * 80)

    assert "Import it again" in operator.get(URL + "export", follow=True).text


@pytest.mark.parametrize(
    ("data", "error"), [(b"", "is empty"), (b" " * (2**20 + 1), "over 1 MB")], ids=range(2)
)
def test_a_file_that_cannot_be_read_is_not_kept(operator, shop, data, error):
    assert error in upload(operator, data).text
    assert shop.openclaw_files.count() == 0


def test_a_second_import_keeps_the_first_file(operator, shop):
    confirm(operator, upload(operator))
    first, second = shop.openclaw_files.get().pk, b"{tools: {deny: ['exec']}}"
    review = upload(operator, second)
    page = confirm(operator, review)

    assert "That one is kept" in review.text
    assert f"export?file={first}" in page.text
    assert operator.get(URL + "export").content == second
    assert operator.get(URL + "export", {"file": first}).content == FILE

    operator.post(URL, {"action": "forget", "file": first})
    assert "no longer stored" in operator.get(URL + "export", {"file": first}, follow=True).text
    assert operator.get(URL + "export").content == second
