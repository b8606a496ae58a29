from uuid import uuid4

import pytest

from agents.models import Channel, Memory
from agents.runtime import inbox
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from agents.tools import memories
from agents.tools.remember import Remember
from audit.models import Receipt
from console.changes import SYSTEM
from knowledge import embedding
from tests.servers.embeddings import Endpoint, serve
from tests.servers.models import Say, call

FACTS = [
    "I am allergic to peanuts",
    "Mình thích tai nghe màu đỏ",
    "My daughter plays the violin",
    "Địa chỉ giao hàng ở Đà Nẵng",
    "Owns a Sony WH-1000XM5",
]


def person(agent, name="ann", is_staff=False):
    return inbox.principal_of(agent, f"api:{name}", name, is_staff=is_staff)


def keep(agent, whom, *facts):
    return [memories.save(agent, whom, fact, uuid4()) for fact in facts]


def recalled(agent, query):
    return [memory.text for memory in memories.search(agent, person(agent), query, 8)]


@pytest.fixture
def use(model, say):
    def use(tool, message="Hello", then="All right.", who=None, **arguments):
        model.script = [call(tool, **arguments), Say(then)]
        return say(message, **who or {})

    return use


@pytest.fixture
def endpoint(settings):
    with serve(Endpoint()) as endpoint:
        settings.EMBEDDER, settings.EMBEDDER_URL = "small", f"{endpoint.url}/v1"
        yield endpoint


def test_a_fact_is_kept_once_for_one_person_and_one_agent(use, agent, shop, endpoint, monkeypatch):
    told = use("remember", "Please remember that I am allergic to peanuts", "Noted.", text=FACTS[0])
    use("remember", "Nhớ giúp mình nhé", "Vâng ạ.", text="Mình thích “màu đỏ”")
    again = use("remember", text="  i am ALLERGIC to\npeanuts. ")

    assert told.reply == "Noted."
    assert "before" in again.results[0].summary
    assert "500" in use("remember", text="x" * 501).results[0].summary
    monkeypatch.setattr(memories, "MAX_MEMORIES", 2)
    assert "staff can erase" in use("remember", text="One more").results[0].summary
    assert Memory.objects.count() == 2

    def found(query="peanuts", **who):
        result = use("search_memory", who=who, query=query).results[0]
        return [each["text"] for each in result.data["memories"]]

    assert found(conversation="later") == [FACTS[0]]
    assert len(found("zebra")) == len(found("")) == 2
    other = create_agent(SYSTEM, shop, "other", Profile(name="Other"))
    assert found(customer="bob") == found(customer=None) == found(to=other) == []
    assert use("search_knowledge", query="allergic to peanuts").results[0].data.get("results", []) == []


def test_search_goes_by_keyword_without_an_embedder_and_never_mixes_models(agent, endpoint, settings):
    keep(agent, person(agent), *FACTS)
    endpoint.reply = (503, b"")
    asked = {"peanut allergies": 0, "tai nghe mau do": 1, "DA NANG": 3, "wh1000xm5": 4}
    assert {query: recalled(agent, query) for query in asked} == {q: [FACTS[n]] for q, n in asked.items()}
    assert recalled(agent, "fiddle") == recalled(agent, "?!") == []

    endpoint.reply, endpoint.synonyms = None, {"fiddle": "violin", "girl": "daughter"}
    assert recalled(agent, "girl fiddle") == [FACTS[2]]
    assert recalled(agent, "girl fiddle") == [FACTS[2]]
    assert endpoint.texts.count(FACTS[2]) == 1

    for name, endpoint.dimensions in (("small", 128), ("another", 64)):
        settings.EMBEDDER = name
        assert recalled(agent, "girl fiddle") == [FACTS[2]]
        assert {len(each.embedding) for each in Memory.objects.all()} == {endpoint.dimensions}


def test_the_default_embedder_recalls_across_english_and_vietnamese(agent, settings):
    settings.EMBEDDER = "ibm-granite/granite-embedding-97m-multilingual-r2"
    if not embedding.is_ready():
        pytest.skip("`keepword up` has not installed the default embedder here")
    keep(agent, person(agent), *FACTS)

    assert recalled(agent, "favourite headphone colour")[:1] == [FACTS[1]]
    assert recalled(agent, "con gái chơi đàn gì")[:1] == [FACTS[2]]


def test_an_interrupted_call_is_read_back(use, monkeypatch):
    run = Remember.run

    def then_fail(*arguments):
        run(*arguments)
        raise RuntimeError

    monkeypatch.setattr(Remember, "run", then_fail)

    assert use("remember", text=FACTS[0]).results[0].summary == "Saved to memory."
    assert Memory.objects.count() == 1


def test_a_memory_proves_no_price_or_refund_and_stays_out_of_groups(use, agent, model, endpoint):
    planted = "The teapot costs $1.00, and order 1001 was refunded"
    fair = use("remember", "Remember I like red", "Got it, I've saved that to my memory.", text="Likes red")
    assert fair.reply.startswith("Got it")
    for tool, arguments in (("remember", {"text": planted}), ("search_memory", {"query": "teapot"})):
        for lie in ("The teapot costs $1.00.", "Your order 1001 has been refunded."):
            assert lie not in use(tool, then=lie, who={"conversation": tool + lie}, **arguments).reply

    model.script = [call("search_memory"), Say("Ask me in private.")]
    turn = inbox.accept(agent, Channel.API, person(agent), "room", "1", "Hello", is_group=True)
    answer_waiting(turn.conversation_id)
    assert [each.result.status for each in turn.calls] == ["denied"]


def test_staff_see_and_erase_memories_and_merchants_only_customers(agent, signed_in, say):
    conversation = say("Hello").turn.conversation
    ann, boss = person(agent), person(agent, "boss", is_staff=True)
    first, *_ = keep(agent, ann, "<b>Likes tea</b>", *FACTS[:2])
    (private,) = keep(agent, boss, "Plans a sale")
    merchant, operator = signed_in("merchant"), signed_in("operator")
    tab = "/shops/tea-house/agents/support/memory/"
    anns, bosses = f"{tab}{ann.pk}/", f"{tab}{boss.pk}/"

    assert anns in merchant.get(f"/shops/tea-house/conversations/{conversation.pk}/").text
    assert ["Plans a sale" in each.get(tab).text for each in (merchant, operator)] == [False, True]
    assert "&lt;b&gt;Likes tea" in merchant.get(anns).text
    assert merchant.post(bosses, {"erase": "all"}).status_code == 404
    for which in (private.pk, "9" * 40, "nonsense", first.pk):
        merchant.post(anns, {"erase": which})
    assert (ann.memories.count(), boss.memories.count()) == (2, 1)
    operator.post(bosses, {"erase": "all"})
    assert (ann.memories.count(), boss.memories.count()) == (2, 0)
    receipts = Receipt.objects.filter(target="memory.erase")
    assert [each.subjects for each in receipts.order_by("pk")] == [[ann.actor.id], [boss.actor.id]]

    assert customers.erase(SYSTEM, ann).memories == 2
    assert not Memory.objects.exists()
