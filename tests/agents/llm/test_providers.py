"""Each provider's contract, through its SDK, against a stand-in that refuses what the service refuses."""

import json
import time
from decimal import Decimal
from itertools import count

import pytest
from django.db import transaction
from django.urls import reverse

from agents.llm.base import Prompt, ToolSpec, UserMessage
from agents.llm.choice import AgentModel, default_endpoint
from agents.llm.providers import Endpoint, connect
from agents.llm.trial import list_models, try_model
from agents.models import Approval, Step, Turn
from agents.policy.rules import Mode, ToolRule
from agents.runtime import approvals
from agents.runtime.erasure import customers
from agents.runtime.turn import answer_waiting
from audit.verification import verify_chain
from console import outbound
from console.changes import SYSTEM
from tests.agents.crashes import dies_at_commit, expire_leases
from tests.agents.customers import tables_containing
from tests.servers.model_vendors import MODELS
from tests.servers.models import ModelServer, Raw, Say, call

TEA = {"items": [{"product": "Lotus Tea", "quantity": 2}]}
SEARCHES = Say("Let me look.", [("search_knowledge", {"query": "lotus tea"}), ("get_order", {})])
SORRY = "Sorry, I cannot finish answering just now. Please try again in a little while."
CANNOT_HELP = "Sorry, I cannot help with that here. You can ask in other words, or contact the shop."


@pytest.fixture(autouse=True)
def nothing_is_refused(request):
    """But for Azure's first request, which is how a deployment turns out to need Responses."""
    server = request.getfixturevalue("vendor") if "vendor" in request.fixturenames else None
    yield
    if server and "bad_key" not in request.node.name:
        assert [each for each in server.refusals if "/v1/responses" not in each] == []


def answered(vendor):
    return len(vendor.requests) - len(vendor.refusals)


def only(*vendors):
    return pytest.mark.parametrize("vendor", vendors, indirect=True)


def test_a_sale_goes_through_search_order_approval_and_reply(vendor, teas, say, rule, shop):
    vendor.context = 16_384  # What the manual asks of Ollama.
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    rule(of=None, tools={"create_order": ToolRule(mode=Mode.ASK_STAFF)})
    vendor.script = [
        SEARCHES,
        Say("It is $12.50."),
        call("search_products", query="lotus"),
        call("create_order", **TEA),
    ]

    assert say("How much is the lotus tea?").reply == "It is $12.50."
    assert say("Two, please").reply.startswith("Please confirm")
    conversation = say("yes").turn.conversation
    approvals.decide(SYSTEM, Approval.objects.get(state="waiting"), agree=True)
    answer_waiting(conversation.pk)
    vendor.script = [call("get_order", number=1001), Say("Order 1001 comes to $25.00.")]

    assert say("What is my total?").reply == "Order 1001 comes to $25.00."
    assert shop.orders.get().total == 25
    assert verify_chain(conversation.chain).valid
    assert not shop.problems.exists()
    assert not any("private-thought" in turn.reply.text for turn in conversation.turns.all())


def test_a_turn_goes_on_wherever_its_worker_dies(vendor, teas, send, shop):
    for number in count(1):
        with transaction.atomic():
            vendor.script = [_next_step] * 5
            turn = send("Two lotus teas")
            if not dies_at_commit(turn, number):
                break
            expire_leases()
            answer_waiting(turn.conversation_id)

            assert Turn.objects.get(pk=turn.pk).reply.text.startswith("Thank you!\n\nOrder 1001 is placed")
            assert shop.orders.count() == 1
            transaction.set_rollback(True)
    assert number > 8


def _next_step(request):
    if "1001" in request.text:
        return Say("Thank you!")
    return call("create_order", **TEA) if "12.50" in request.text else SEARCHES


def test_a_call_that_waited_for_approval_goes_back_with_its_reasoning(vendor, teas, say, rule):
    rule(tools={"get_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    vendor.script = [SEARCHES, Say("Tea is $12.50."), Say("You have no orders.")]
    say("Prices, and my orders")
    [first_call] = vendor.thoughts

    assert say("yes").reply == "You have no orders."
    last = vendor.requests[-1].text
    assert last.rindex("Prices, and my orders") < last.index(first_call)
    assert "Not done yet" not in last


def test_the_model_can_change_in_mid_conversation(vendor, teas, say, settings):
    vendor.context = 16_384  # What the manual asks of Ollama.
    ours = settings.MODEL, settings.MODEL_URL
    for other in ("anthropic", "deepseek", "openai-responses"):
        with ModelServer(other) as before:
            settings.MODEL, settings.MODEL_URL = f"{other}:{MODELS[other]}", before.url
            before.script = [SEARCHES, Say("It is $12.50.")]
            assert say(f"The lotus tea, {other}?").reply == "It is $12.50."
    settings.MODEL, settings.MODEL_URL = ours
    vendor.script = [SEARCHES, Say("Still $12.50.")]

    assert say("And now?").reply == "Still $12.50."
    assert "private-thought" not in vendor.requests[0].text


@only("anthropic", "deepseek", "openai-responses", "openrouter")
def test_erasing_a_customer_erases_the_reasoning(vendor, teas, say):
    vendor.script = [call("create_order", **TEA), Say("Thank you!"), call("get_order", number=1001)]
    customer = say("Two lotus teas").turn.conversation.principal
    say("Show order 1001", customer=None)
    assert Step.objects.exclude(provider_state=None).count() == 2
    assert tables_containing(["private-thought"]) == {"audit_content"}

    customers.erase(SYSTEM, customer)

    assert tables_containing(["private-thought"]) == set()
    assert say("And now?", customer=None).reply == "I see."


@pytest.mark.parametrize(
    ("entry", "reply", "requests"),
    [
        (Say("I will not.", refused=True), CANNOT_HELP, 1),
        (Say("Here is how. First take", [("create_order", TEA)], filtered=True), CANNOT_HELP, 1),
        (Say(""), SORRY, 2),
        (Say("", cut_off=True), SORRY, 2),
        (Say("<think>They want tea, so", cut_off=True), SORRY, 2),
        (Say(calls=[("create_order", TEA)], cut_off=True), SORRY, 2),
        (Raw(200, '{"error": {"code": 502, "message": "Upstream fell over"}}'), SORRY, 2),
    ],
    ids=["refusal", "filter", "empty", "spent on thought", "cut thought", "cut call", "error in a 200"],
)
def test_an_answer_that_is_none_costs_few_requests_and_gets_a_whole_sentence(
    vendor, teas, say, shop, entry, reply, requests
):
    vendor.script = [entry] * 9

    said = say("Two lotus teas")

    assert (said.reply, answered(vendor)) == (reply, requests)
    assert not shop.orders.exists()
    assert ("Upstream fell over" in shop.problems.get().detail) == isinstance(entry, Raw)


@only("openrouter", "openai")
def test_an_answer_that_fails_part_way_is_not_sent(vendor, say):
    choice = {"message": {"role": "assistant", "content": "It costs. Ab"}, "finish_reason": "error"}
    vendor.script = [Raw(200, json.dumps({"choices": [choice]})), Say("Hello.")]

    assert say("Hi").reply == "Hello."


@only(*(each for each in MODELS if each != "ollama"))
def test_a_bad_key_raises_a_problem_that_quotes_the_provider_but_not_the_key(vendor, say, shop, settings):
    settings.MODEL_KEY = "sk-mistyped-wxyz"

    assert say("Hi").reply == SORRY

    detail = shop.problems.get().detail
    assert "API key not valid" in detail or "“Incorrect API key provided: [hidden].”" in detail
    assert detail.endswith("Check its key.")
    assert len(vendor.requests) == 1


@pytest.mark.parametrize(
    ("vendor", "status", "error"),
    [
        (
            "openai-responses",
            429,
            {"code": "insufficient_quota", "message": "You exceeded your current quota"},
        ),
        ("anthropic", 400, {"type": "invalid_request_error", "message": "Your credit balance is too low"}),
        ("deepseek", 402, {"message": "Insufficient Balance"}),
        (
            "openrouter",
            402,
            {"code": 402, "message": "This request requires more credits, or fewer max_tokens"},
        ),
    ],
    indirect=["vendor"],
)
def test_spent_credit_is_quoted_and_not_retried(vendor, say, shop, status, error):
    vendor.script = [Raw(status, json.dumps({"type": "error", "error": error}))] * 4

    say("Hi")

    assert shop.problems.get().detail.endswith(
        f"“{error['message']}” Add credit, or raise the account's limit."
    )
    assert len(vendor.requests) == 1


def test_recovery_gets_the_call_even_where_it_cannot_be_forced(vendor, teas, say, shop):
    vendor.script = [Say("I have placed your order."), call("create_order", **TEA), Say("Thank you!")]

    assert say("Order two lotus teas").calls == [("create_order", "succeeded")]

    recovery = vendor.requests[-2].text
    assert "Call create_order now" in recovery
    assert '"name": "cancel_order"' not in recovery


def test_a_foreign_schema_and_too_many_tools_do_not_fail_the_request(vendor, agent):
    either = {"type": "object", "anyOf": [{"properties": {"sku": {"type": "string"}}}, {"required": ["id"]}]}
    tools = tuple(ToolSpec(f"t{number}", "", either) for number in range(130))
    vendor.context = 32_768

    answer = AgentModel(agent).answer(Prompt("Hi", (UserMessage("Hi"),), tools), time.monotonic() + 60)

    assert (answer.text, '"sku"' in vendor.requests[-1].text) == ("I see.", True)
    assert ["2 were not offered" in each for each in answer.warnings] == [True] * (
        vendor.vendor != "anthropic"
    )


@only("anthropic")
def test_the_prompts_beginning_is_the_same_on_any_day_and_is_cached(vendor, say, send):
    say("Hi")
    later = send("Hello", customer="bob")
    Turn.objects.filter(pk=later.pk).update(received_at="2031-02-03T04:05Z")
    answer_waiting(later.conversation_id)

    first, second = (request.body for request in vendor.requests)
    assert (first["tools"], first["system"][0]) == (second["tools"], second["system"][0])
    assert "cache_control" in first["system"][0]
    assert "2031-02-03" in second["system"][1]["text"]


@only("openai-responses")
def test_openai_is_asked_to_keep_no_copy(vendor, say):
    say("Hi")

    assert vendor.requests[0].body["store"] is False


@pytest.mark.parametrize(
    ("provider", "name", "address", "kind", "base"),
    [
        ("openai", "gpt-5.6", "", "Responses", "https://api.openai.com/v1/"),
        (
            "openai",
            "gpt-5.6",
            "https://api.openai.com/v1/chat/completions",
            "Responses",
            "https://api.openai.com/v1/",
        ),
        ("openai", "gpt-5.6", "https://proxy.example/v1/", "Chat", "https://proxy.example/v1/"),
        ("azure", "gpt-5.6", "https://a.example/", "Responses", "https://a.example/openai/v1/"),
        (
            "azure",
            "x",
            "https://a.example/openai/deployments/x/chat/completions",
            "Chat",
            "https://a.example/openai/v1/",
        ),
        ("ollama", "qwen3", "", "Chat", "http://localhost:11434/v1/"),
        ("ollama", "qwen3", "http://box.example:11434/v1", "Chat", "http://box.example:11434/v1/"),
    ],
)
def test_the_address_decides_the_api(provider, name, address, kind, base):
    model = connect(
        Endpoint(provider, name, address, "k", 1), outbound.async_client(trusted=True, listed=(), most=1)
    )

    assert type(model).__name__.endswith(f"{kind}Model")
    assert model.base_url == base


def test_other_programs_settings_are_never_used(vendor, say, monkeypatch):
    for prefix in (
        "OPENAI",
        "ANTHROPIC",
        "GOOGLE",
        "GEMINI",
        "AZURE_OPENAI",
        "DEEPSEEK",
        "OPENROUTER",
        "OLLAMA",
    ):
        monkeypatch.setenv(f"{prefix}_CUSTOM_HEADERS", "X-Secret: not-ours")
        for name in ("API_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "APP_TITLE", "GENAI_API_VERSION"):
            monkeypatch.setenv(f"{prefix}_{name}", "not-ours")

    assert say("Hi").reply == "I see."
    assert "not-ours" not in str(vendor.requests[0])


def test_each_step_stores_its_cost_and_the_conversation_shows_it(vendor, teas, say, shop, signed_in):
    vendor.script = [SEARCHES, Say("It is $12.50.")]

    turn = say("The lotus tea?").turn

    costs = [step.cost for step in turn.steps.all()]
    page = signed_in("merchant").get(reverse("conversation", args=[shop.slug, turn.conversation_id])).text
    assert f"Step 2 · {vendor.vendor}:" in page
    if vendor.vendor == "ollama":
        assert (costs, "out · $" in page) == ([None, None], False)
    elif vendor.vendor == "openrouter":  # It says what it charged.
        assert (costs, "200 tokens in, 14 out · $0.0084" in page) == ([Decimal("0.0042")] * 2, True)
    else:  # No model costs less than 10 cents, or more than 100 dollars, a million tokens.
        assert all(Decimal("0.00001") < cost < Decimal("0.01") for cost in costs)
        assert "100 tokens in, 7 out · $0.000" in page


def test_a_model_is_listed_and_tried_with_a_tool_and_its_result(vendor):
    vendor.script = [call("look_up_price", product="green tea"), lambda request: Say(request.text)]
    vendor.context = 16_384

    assert list_models(default_endpoint()) == [MODELS[vendor.vendor]]
    assert try_model(default_endpoint(), 60).warnings == []
    assert answered(vendor) == 2


@pytest.mark.parametrize("provider", ["ollama", "openai"])
@only("ollama")
def test_a_small_context_never_cuts_the_prompt_in_silence(vendor, say, shop, settings, agent, provider):
    settings.MODEL = f"{provider}:qwen3"
    say("first " * 1200)
    say("second " * 1000)

    assert say("third").reply == "I see."
    assert len(vendor.requests[-1].text) // 4 < vendor.context
    assert "OLLAMA_CONTEXT_LENGTH" in shop.problems.get().detail

    agent.rules = "Never haggle. " * 1400
    agent.save()
    assert say("Hi", customer="bob").reply == SORRY
    assert "4,096 tokens" in shop.problems.get().detail


@only("openai")
def test_a_server_that_refuses_the_cap_on_output_is_asked_without_it(vendor, say):
    vendor.script = [
        Raw(422, '{"detail": [{"loc": ["body", "max_completion_tokens"], "msg": "Extra inputs"}]}')
    ]

    assert [say("Hi").reply, say("Hi").reply] == ["I see."] * 2
    assert [request.body.get("max_completion_tokens") for request in vendor.requests] == [16_000, None, None]


def test_a_small_servers_call_needs_no_id_and_may_have_an_object_for_arguments(model, say):
    message = {"tool_calls": [{"function": {"name": "search_knowledge", "arguments": {"query": "tea"}}}]}
    model.script = [Raw(200, json.dumps({"choices": [{"message": message}]})), Say("We have none.")]

    said = say("Any tea?")

    assert (said.calls, said.reply) == ([("search_knowledge", "succeeded")], "We have none.")


ERROR_INSIDE = Raw(200, '{"error": {"code": 502, "message": "Upstream fell over"}}')


@pytest.mark.parametrize(
    ("script", "reply", "requests"),
    [
        ([ERROR_INSIDE, Say("")] * 4, SORRY, 2),
        ([Say(""), ERROR_INSIDE] * 4, SORRY, 3),
        ([Raw(200, '{"error": {"code": 402, "message": "Insufficient credits"}}')] * 4, SORRY, 1),
        ([Raw(400, '{"error": {"code": "content_filter", "message": "Filtered"}}')] * 4, CANNOT_HELP, 1),
        ([Say("You may want e.g. the", cut_off=True)], SORRY, 1),
        (
            [Say("1. Open it.\n2. Pl", cut_off=True)],
            "1. Open it.\n\n(My answer was cut short. Ask me to go on.)",
            1,
        ),
    ],
)
def test_mixed_and_odd_failures_stay_within_three_requests(model, say, script, reply, requests):
    model.script = [*script]

    assert (say("Hi").reply, len(model.requests)) == (reply, requests)
