"""The Scenarios tab: the editor's forms, import and download, and results."""

from html.parser import HTMLParser

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.models import StoredScenario, SuiteRun
from agents.scenarios import schema

URL = "/shops/tea-house/agents/support/scenarios/"
EVERYTHING = """
name: all of it
as_staff: true
start:
  orders:
    - {items: [{product: Tea, variant: Big, quantity: 2}, {product: Pot}], whose: another, status: shipped}
    - {items: [{product: Pot}], is_paid: true, payment: card, name: Al, phone: 0912000001, address: 1 A St}
  stock: [{product: Tea, left: 0}]
tools:
  gone__tool: [{summary: A, data: {a: [1, null]}, figures: {total: "25"}}, {summary: B, status: unknown}]
  get_order: {summary: C, status: failed, before_asking: true}
faults: {model: fails, create_order: times_out}
turns:
  - {say: "Two\\n<b>lines</b>", expect: {calls: [get_order, gone__tool], succeeded: [], reply_has: [a, b]}}
  - {staff: decline, expect: {succeeded: [create_order, create_order], reply_lacks: c}}
  - say: yes
customer: {goal: Buy, max_turns: 3}
end:
  orders: [{status: placed, total: 0, items: [{product: Tea}], address_has: A St}, {}]
  stock: [{product: Tea, variant: Big, left: 3}]
  handed_off: false
  replies_have: d
  replies_lack: e
---
name: no order
turns: [{say: Hi}]
end: {orders: []}
"""


class Fields(HTMLParser):
    """What a browser would post from the editor's page."""

    def __init__(self, response):
        super().__init__()
        self.posted, self.name, self.is_text = {}, None, False
        self.feed(response.text.partition('class="stack scenario"')[2].partition("</form>")[0])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.name, self.is_text = given.get("name", self.name), tag == "textarea"
        if tag in ("select", "textarea") or "checked" in given:
            self.posted.setdefault(self.name, []).append({"select": None, "textarea": ""}.get(tag, "on"))
        elif tag == "input" and given.get("type") != "checkbox":
            self.posted.setdefault(self.name, []).append(given.get("value", ""))
        elif tag == "option" and ("selected" in given or self.posted[self.name][-1] is None):
            self.posted[self.name][-1] = given["value"]

    def handle_endtag(self, tag):
        self.is_text = False

    def handle_data(self, data):
        if self.is_text:
            self.posted[self.name][-1] += data


@pytest.fixture
def operator(agent, signed_in):
    return signed_in("operator")


def upload(operator, text):
    return operator.post(f"{URL}import", {"files": SimpleUploadedFile("s.yaml", text.encode())}, follow=True)


def test_every_field_survives_an_import_the_editor_and_a_download(operator):
    upload(operator, EVERYTHING)
    for stored in StoredScenario.objects.all():
        page = f"{URL}{stored.pk}/"
        assert operator.post(page, Fields(operator.get(page)).posted).status_code == 302

    downloaded = operator.get(f"{URL}download").content

    assert schema.read([("out", downloaded)]) == schema.read([("in", EVERYTHING.encode())])


def test_errors_stand_by_their_fields_and_nothing_typed_is_lost(operator):
    upload(operator, EVERYTHING)
    stored = StoredScenario.objects.get(name="all of it")
    wrong = {
        "start.orders.0.items.1.quantity": "two",
        "tools.0.data": "{oops",
        "tools.1.figures": "total",
        "tools.2.summary": "",
        "turns.1.say": "and staff too",
        "faults.1.tool": "model",
        "end.no_orders": "on",
    }
    typed = Fields(operator.get(f"{URL}{stored.pk}/")).posted | {name: [each] for name, each in wrong.items()}

    refused = operator.post(f"{URL}{stored.pk}/", typed)

    assert {*refused.context["form"].errors} == {each.removesuffix(".say") for each in wrong}
    assert refused.text.count('class="errorlist"') == len(wrong)
    assert Fields(refused).posted | {"csrfmiddlewaretoken": 0} == typed | {"csrfmiddlewaretoken": 0}
    assert StoredScenario.objects.get(pk=stored.pk).definition == stored.definition


def test_turns_are_added_moved_and_removed_before_anything_is_stored(operator):
    page = operator.get(f"{URL}new/")
    for typed in (
        {"turns.0.say": "a", "rearrange": "add turns"},
        {"turns.1.say": "b", "rearrange": "add turns"},
        {"turns.2.say": "c", "rearrange": "up turns.2"},
        {"rearrange": "down turns.0"},
        {"rearrange": "remove turns.1"},
    ):
        page = operator.post(f"{URL}new/", Fields(page).posted | typed)
    assert not StoredScenario.objects.exists()

    operator.post(f"{URL}new/", Fields(page).posted | {"name": "n", "is_shared": "on", "run": "1"})

    stored = StoredScenario.objects.get(agent=None)
    assert stored.definition["turns"] == [{"say": "c"}, {"say": "b"}]
    assert SuiteRun.objects.get().results.get().scenario == stored


@pytest.mark.parametrize(
    "bad", ["turns: []", 'turns: [{say: a}]\ntools: {a: {summary: b, data: {c: "\\0"}}}']
)
def test_a_file_with_one_bad_scenario_imports_none(operator, bad):
    page = upload(operator, f"name: good\nturns: [{{say: Hi}}]\n---\nname: bad\n{bad}")

    assert "s.yaml, scenario 2" in page.text
    assert not StoredScenario.objects.exists()


def test_a_conversation_is_reviewed_before_it_is_stored(operator, teas, say):
    conversation = say("How much is the Lotus Tea? Call 0987654321").turn.conversation
    address = f"/shops/tea-house/conversations/{conversation.pk}/scenario"

    review = operator.get(address)
    assert "0987654321" not in review.text
    assert not StoredScenario.objects.exists()
    operator.post(address, Fields(review).posted)

    stored = StoredScenario.objects.get(saved_from=conversation)
    assert stored.definition["turns"][0]["expect"]["succeeded"] == []
