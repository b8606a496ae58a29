"""The API and the commands against a real `keepword up`, with its broker and workers."""

import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx2
import obsigna
import pytest

from tests.paths import SHARED_DATA
from tests.servers.model_vendors import MODELS
from tests.servers.models import ModelServer, Say, call

DELIVERY = {"name": "Lan", "phone": "0912345678", "address": "12 Lê Lợi, Quận 1, TP.HCM"}
CATALOGUES = SHARED_DATA / "catalogues"


def post(stack, path, body):
    headers = {"Authorization": f"Bearer {stack.operator_key}"}
    response = httpx2.post(stack.url + path, json=body, headers=headers, timeout=90, trust_env=False)
    assert response.status_code == 200, response.text
    return response.json()


def talker(stack, agent="support"):
    def talk(conversation, text, id=None):
        body = {"conversation": conversation, "id": id or text, "text": text, "customer": conversation}
        return post(stack, f"/api/v1/agents/demo-{agent}/messages", body)

    return talk


def run(stack, *command, **options):
    return post(stack, "/containers/demo-assistant/exec", {"command": command, **options})


def accepted_by_the_reference_sdk(stack, chain_id):
    lines = stack.run("receipts", "export", chain_id).stdout.splitlines()
    key = stack.run("receipts", "pubkey").stdout
    verdict = obsigna.verify_chain([obsigna.AgentReceipt.model_validate_json(line) for line in lines], key)
    return verdict.valid and verdict.length == len(lines) > 0


def test_a_customer_orders_in_vietnamese_and_the_reference_sdk_accepts_the_export(stack):
    talk = talker(stack)

    assert "690.000 ₫" in talk("lan", "Loa Sapa Mini giá bao nhiêu?")["reply"]
    assert "số điện thoại" in talk("lan", "Cho mình đặt 2 loa Sapa Mini")["reply"]
    assert {"tool": "create_order", "status": "pending"} in talk("lan", ", ".join(DELIVERY.values()))["calls"]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: talk("lan", "Đồng ý"), range(4)))

    assert answers == [answers[0]] * 4
    assert {"tool": "create_order", "status": "succeeded"} in answers[0]["calls"]
    assert "1.380.000 ₫" in answers[0]["reply"]
    assert accepted_by_the_reference_sdk(stack, answers[0]["chain_id"])


@pytest.mark.skipif(not CATALOGUES.exists(), reason="the shared catalogues are not beside this checkout")
def test_the_agent_answers_from_a_shopify_export_and_an_faq(stack):
    for name in ("shopify-apparel.csv", "en-faq-fit.csv"):
        stack.run("knowledge", "import", CATALOGUES / name, "--shop", "demo", "--wait")
    talk = talker(stack)

    assert "36.00" in talk("sam", "How much is the Scout skincare kit?")["reply"]
    assert "normal during setup" in talk("sam", "why is my dashboard empty")["reply"]


def test_a_hung_command_and_endless_output_hold_up_nothing_else(stack):
    with ThreadPoolExecutor(3) as pool:
        hung = pool.submit(run, stack, "sleep", "600", timeout=2)
        flood = pool.submit(run, stack, "printf", "%999999999s", "x")

        assert run(stack, "echo", "well") == {"exitCode": 0, "stdout": "well\n", "stderr": ""}
    assert hung.result()["exitCode"] == 124
    assert "over 64 MB" in flood.result()["stderr"]
    assert httpx2.get(f"{stack.url}/healthz", trust_env=False).status_code == 200


def test_an_oversize_request_is_refused_before_it_is_read(stack):
    def endless():
        while True:
            yield b"x" * 2**20

    with httpx2.Client(trust_env=False) as client:
        response = client.post(f"{stack.url}/login/", content=endless())

    assert response.status_code == 413


def turn_worker(stack):
    children = Path(f"/proc/{stack.process.pid}/task").glob("*/children")
    pids = [int(pid) for each in children for pid in each.read_text().split()]
    return next(pid for pid in pids if b"turns" in Path(f"/proc/{pid}/cmdline").read_bytes())


def test_a_killed_workers_turn_is_finished_by_the_next_and_its_container_runs_on(stack):
    with ModelServer() as model:
        stack.add_agent("crashing", model, "personal_assistant")
        killed = threading.Event()

        def kill(_request):
            os.kill(turn_worker(stack), signal.SIGKILL)
            killed.set()
            return Say("Nobody hears this.")

        order = call("create_order", items=[{"product": "Delta Soundbar", "quantity": 1}], **DELIVERY)
        model.script = [order, kill, Say("Ordered."), call("get_order")]
        talk = talker(stack, "crashing")

        run(stack, "tmux", "new-session", "-d", "-s", "work")

        answer = talk("kim", "One soundbar")

        assert killed.is_set()
        assert run(stack, "tmux", "has-session", "-t", "work")["exitCode"] == 0
        assert answer["reply"].startswith("Ordered.")
        assert answer["calls"] == [{"tool": "create_order", "status": "succeeded"}]
        talk("kim", "My orders?")
        assert len(json.loads(model.requests[-1].body["messages"][-1]["content"])["orders"]) == 1
        assert accepted_by_the_reference_sdk(stack, answer["chain_id"])


def test_each_provider_finishes_a_sale_that_its_worker_died_in(stack):
    all_have_searched = threading.Barrier(len(MODELS), lambda: os.kill(turn_worker(stack), signal.SIGKILL))

    def die(_request):
        all_have_searched.wait(60)
        return Say("Nobody hears this.")

    def buy(slug):
        order = call("create_order", items=[{"product": "Braided Aux Cable", "quantity": 1}], **DELIVERY)
        search = call("search_products", query="aux cable")
        models[slug].script = [search, die, order, Say(), call("get_order")]
        talk = talker(stack, slug)
        return [talk(slug, text) for text in ("One aux cable, please", "yes", "My orders?")]

    with ExitStack() as servers, ThreadPoolExecutor(len(MODELS)) as pool:
        models = {name.replace("-", "_"): servers.enter_context(ModelServer(name)) for name in MODELS}
        stack.add_agents(models)

        for slug, (asked, placed, listed) in zip(models, pool.map(buy, models), strict=True):
            assert [each["status"] for each in asked["calls"]] == ["succeeded", "pending"], slug
            assert placed["calls"] == [{"tool": "create_order", "status": "succeeded"}], slug
            assert listed["reply"] == "I see.", slug
            assert [each for each in models[slug].refusals if "/v1/responses" not in each] == []
