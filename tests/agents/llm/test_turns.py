"""Turns through each provider's real SDK, against a scripted server."""

import pytest

from agents.runtime import prompts
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.model_session import MAX_STEPS
from audit.verification import verify_chain
from console.changes import SYSTEM
from console.installation import set_private_hosts
from tests.agents.drafts import publish_profile
from tests.servers.models import Hang, Raw, Say, call
from tests.stack import free_port

pytestmark = pytest.mark.parametrize("model", ["openai", "anthropic"], indirect=True)

TEA = {"items": [{"product": "Lotus Tea", "quantity": 2}]}
SORRY = "Sorry, I cannot finish answering"


def test_parallel_calls_all_run_and_their_results_reach_the_model(model, teas, say):
    searches = [("search_knowledge", {"query": "lotus tea"}), ("search_knowledge", {"query": "clay teapot"})]
    model.script = [Say("Let me look.", searches), Say("12.50 and 40.")]

    said = say("Prices, please")

    assert said.reply == "12.50 and 40."
    assert said.calls == [("search_knowledge", "succeeded")] * 2
    assert "12.50" in model.requests[1].text
    assert "40.00" in model.requests[1].text
    assert [(step.input_tokens, step.output_tokens) for step in said.turn.steps.all()] == [(100, 7)] * 2
    assert verify_chain(said.turn.conversation.chain).valid


@pytest.mark.parametrize(
    "arguments",
    [
        '{"items": [',
        "[1, 2]",
        '{"items": NaN}',
        '{"n": 1e999}',
        {"items": 10**30},
        '{"a":' * 900 + "1" + "}" * 900,
        {"items": "\ud800"},
        {},
    ],
    ids=lambda arguments: ascii(arguments)[:30],
)
def test_malformed_arguments_are_refused_and_the_model_may_try_again(model, teas, say, shop, arguments):
    model.script = [Say(calls=[("create_order", arguments)]), call("create_order", **TEA)]

    said = say("Two lotus teas")

    assert said.calls == [("create_order", "failed"), ("create_order", "succeeded")]
    assert "arguments are wrong" in model.requests[1].text
    assert shop.orders.count() == 1


def test_a_cut_off_call_is_not_run_even_if_it_parses(model, teas, say, shop):
    model.script = [Say(calls=[("create_order", TEA)], cut_off=True)]

    assert say("Twenty lotus teas").calls == [("create_order", "failed")]
    assert not shop.orders.exists()


def test_a_cut_off_reply_loses_its_half_sentence_and_says_so(model, say):
    model.script = [Say("We have it. It costs 1.2", cut_off=True)]

    assert say("Price?").reply == "We have it.\n\n(My answer was cut short. Ask me to go on.)"


def test_an_empty_reply_is_asked_for_again(model, say):
    model.script = [Say(""), Say("Hello.")]

    assert say("Hi").reply == "Hello."


def test_rate_limits_and_server_errors_are_retried(model, say):
    model.script = [Raw(429, headers={"Retry-After": "0"}), Raw(500), Raw(529), Say("Hello.")]

    assert say("Hi").reply == "Hello."


def test_a_request_that_hangs_is_tried_again(model, say, settings):
    say("This loads the SDK, which is not to count against the deadline.")
    settings.MODEL_TIMEOUT = "1.5"
    model.script = [Hang, Say("Hello.")]

    assert say("Hi").reply == "Hello."


@pytest.mark.parametrize(
    ("script", "trouble"),
    [
        ([Raw(429)] * 4, "rate limit"),
        ([Raw(429, headers={"Retry-After": "86400"})], "rate limit"),
        ([Raw(401, '{"error": {"message": "default-model-key is wrong"}}')], "Check its key"),
        ([Raw(400, '{"error": {"message": "default-model-key is odd"}}')], "is odd"),
        ([Raw(200, "<html>Welcome</html>", {"Content-Type": "text/html"})], "format"),
        ([Raw(200, "{}")], "format"),
        ([Raw(400, "a\0b")], "a b"),
    ],
)
def test_a_failing_model_ends_in_an_apology_and_a_problem_until_it_recovers(
    model, say, shop, script, trouble
):
    model.script = list(script)

    said = say("Hi")

    assert said.reply.startswith(SORRY)
    assert len(model.requests) == len(script)
    assert trouble in shop.problems.get().detail
    assert "default-model-key" not in said.turn.reply.trouble
    assert say("Hi again").reply == "I see."
    assert not shop.problems.exists()


def test_an_unreachable_model_is_apologised_for_in_the_customers_language(model, say, settings):
    settings.MODEL_URL = f"http://127.0.0.1:{free_port()}/v1"

    said = say("Cửa hàng có bán trà sen được không?")

    assert said.reply.startswith("Xin lỗi")
    assert "cannot be reached" in said.turn.reply.trouble


def test_an_order_is_confirmed_even_if_the_model_fails_after_it(model, teas, say):
    model.script = [call("create_order", **TEA), Raw(401)]

    reply = say("Two lotus teas").reply

    assert reply.startswith("Order 1001 is placed")
    assert SORRY in reply


def test_a_model_that_never_stops_calling_is_stopped(model, say):
    model.script = [call("get_order")] * 50

    assert say("Hi").reply.startswith(SORRY)
    assert len(model.requests) == MAX_STEPS
    assert "none" in str(model.requests[-1].body["tool_choice"])


def test_a_long_history_is_shown_through_a_window(model, say):
    for number in range(prompts.HISTORY_TURNS + 2):
        model.script = [call("get_order")]
        say(f"message {number}.")

    shown = model.requests[-1].text
    assert "message 0." not in shown
    assert "message 1." in shown


def test_history_is_dropped_when_the_model_finds_it_too_long(model, say):
    say("first " * 1000)
    say("second")
    model.script = [Raw(400, '{"error": {"message": "This exceeds the context length"}}'), Say("Hello.")]

    assert say("third").reply == "Hello."
    assert "first first" not in model.requests[-1].text
    assert "second" in model.requests[-1].text


def test_the_prompt_holds_the_agents_files_and_only_its_tools(model, say, agent, rule):
    rule(allow=["get_order"])
    profile = Profile(name="Mai", identity="A tea seller.", soul="Calm.", rules="No haggling.")
    publish_profile(agent, profile)

    say("Hi")

    request = model.requests[0]
    assert all(
        words in request.text for words in ("A tea seller.", "Calm.", "No haggling.", "Platform rules")
    )
    assert [tool.get("function", tool)["name"] for tool in request.body["tools"]] == ["get_order"]


def test_an_agents_own_model_needs_a_listed_host_and_never_gets_the_default_key(model, say, shop, settings):
    profile = Profile(
        name="Own", provider=settings.MODEL.split(":")[0], model_name="own", model_url=model.url
    )
    own = create_agent(SYSTEM, shop, "own", profile)

    assert "is a private address" in say("Hi", to=own).turn.reply.trouble
    assert model.requests == []

    set_private_hosts(SYSTEM, [model.host])
    assert say("Hi", to=own).reply == "I see."
    assert "default-model-key" not in str(model.requests[0].headers)

    publish_profile(own, profile, key="own-key")
    say("Hi", to=own)
    assert "own-key" in str(model.requests[1].headers)
