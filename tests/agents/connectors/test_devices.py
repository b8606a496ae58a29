"""Resets, on a real Mosquitto and the example device."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from unittest.mock import patch
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from agents.base.voice import Voice
from agents.connectors import connections
from agents.connectors.devices import owners
from agents.connectors.devices.mqtt import MqttForm, answers_in
from agents.connectors.errors import Broken, Unreachable
from agents.connectors.registry import connector_for
from agents.models import Connection, UnknownOutcome
from agents.runtime import reconciliation
from agents.tools import all_tools
from agents.tools.reset_device import Reset
from console.changes import SYSTEM
from console.errors import Refusal
from deploy.device.device import Device, Memory
from tests.agents.connectors.replies import assert_guard_needs_success
from tests.servers import models
from tests.servers.mosquitto import PASSWORD, ROOT, mosquitto
from tests.stack import free_port

OWNERS = "SPK-1, 7KQ4XM, 0901234567\nSPK-2\t9ZZ8YY\tdiscord:8412\ntv-3; 5TT6UU"


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with mosquitto(tmp_path_factory.mktemp("mosquitto")) as broker:
        yield broker


@pytest.fixture
def join(broker, connect):
    def join(is_listed=True, **typed):
        usual = {"host": "127.0.0.1", "port": broker.port, "tls": False, "username": "keepword"}
        typed = usual | {"password": PASSWORD, "owners": OWNERS} | typed
        host = f"{typed['host']}:{typed['port']}" if is_listed else None
        return connect("mqtt", typed, host, is_new=not Connection.objects.exists())

    return join


def impatient(*waits):
    """Only around a call that is meant to run out of time."""
    return patch.multiple("agents.connectors.devices.mqtt", **dict.fromkeys(waits, 1.0))


@pytest.fixture
def switch_on(broker, tmp_path):
    """The example device, in this process. It keeps what it `received`, and counts its `resets`."""
    running = []

    def switch_on(name, reset=lambda: True, kind="speaker"):
        def counted():
            device.resets += 1
            return reset()

        device, ready = (
            Device(name, "keepword/devices", kind, Memory(tmp_path / name), counted),
            threading.Event(),
        )
        device.resets, device.received, on_message = 0, [], device.client.on_message
        device.client.on_message = lambda *each: (device.received.append(each[2]), on_message(*each))
        device.client.on_subscribe = lambda *_: ready.set()
        device.client.username_pw_set(name, PASSWORD)
        device.client.connect("127.0.0.1", broker.port)
        device.client.loop_start()
        running.append(device.client)
        assert ready.wait(20)
        return device

    yield switch_on
    for client in running:
        client.disconnect()
        client.loop_stop()


def test_the_example_device_runs_by_itself_and_is_reset_over_tls(broker, join, call, tmp_path):
    options = f"--host localhost --port {broker.tls_port} --authority {broker.certificate}".split()
    command = [
        sys.executable,
        "-I",
        ROOT / "deploy/device/device.py",
        "SPK-1",
        *options,
        "--",
        "touch",
        "reset",
    ]
    connection = join(
        host="localhost", port=broker.tls_port, tls=True, authority=broker.certificate.read_text()
    )
    assert "No device was asked. 3 devices are listed" in connections.test(connection)
    environment = {"PATH": os.environ["PATH"], "DEVICE_PASSWORD": PASSWORD}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as device:
        try:
            assert device.stdout.readline().startswith(b"Listening")
            arguments = {"device_id": "spk-1", "proof": "+84 90 123 4567"}
            result = call("reset_speaker", arguments)
        finally:
            device.terminate()
    assert (result.status, result.subjects) == ("succeeded", ("device:SPK-1",))
    assert (tmp_path / "reset").exists()
    english, vietnamese = "Please reset my speaker SPK-1", "Reset loa SPK-1 giúp mình"
    for name in ("reset_speaker", "reset_device"):
        own = [Voice(code).say(all_tools()[name].confirmation(result)) for code in ("en", "vi")]
        replies = ["I've restarted your speaker.", "Dạ, em đã reset loa SPK-1 cho anh rồi ạ.", *own]
        said = dict(zip(replies, [english, vietnamese] * 2, strict=True))
        assert_guard_needs_success(name, arguments, result, said)


def test_a_broker_that_cannot_be_used_is_named_with_the_next_step(broker, join):
    trusting = {"port": broker.tls_port, "tls": True, "authority": broker.certificate.read_text()}
    for typed, error, words in (
        ({"is_listed": False}, Broken, "is a private address"),
        ({"password": "another"}, Broken, "refused the sign-in"),
        ({"topic": "elsewhere"}, Broken, "Let this user write to elsewhere/"),
        (trusting, Broken, "certificate could not be verified"),  # It names localhost, and not the address.
        (trusting | {"host": "localhost", "authority": ""}, Broken, "certificate could not be verified"),
        ({"port": free_port()}, Unreachable, "could not be reached"),
        ({"port": broker.tls_port}, Unreachable, "whether it uses TLS"),
    ):
        with pytest.raises(error, match=words):
            connections.test(join(**typed))


def test_only_the_device_saying_done_is_success(join, switch_on, call):
    join()
    offline = call("reset_speaker", {"device_id": "SPK-1"}, by=None)
    assert (offline.status, "is offline" in offline.summary) == ("failed", True)
    finish = threading.Event()
    slow, _ = switch_on("SPK-1", lambda: finish.wait(20)), switch_on("tv-3", lambda: False, kind="device")
    assert not slow.received  # Nothing was retained for it.
    assert call("reset_device", {"device_id": "TV-3"}, by=None).status == "failed"
    with impatient("ANSWER_SECONDS"):
        assert call("reset_speaker", {"device_id": "SPK-1"}, by=None).status == "pending"
    finish.set()
    assert (slow.received[0].qos, slow.received[0].properties.MessageExpiryInterval) == (1, 1)
    assert UnknownOutcome.objects.get().call.result.status == "pending"
    assert not Connection.objects.get().is_failing


def test_a_reset_without_its_answer_is_unknown_until_the_device_is_asked(join, switch_on, call):
    connector, device = connector_for(join()), switch_on("SPK-1")
    answer = device.answer

    def garbled(asked, *said):
        asked.properties.CorrelationData = b"another request's"
        answer(asked, *said)

    device.answer = garbled
    with impatient("ANSWER_SECONDS", "STATUS_SECONDS"):
        twice = [call("reset_speaker", {"device_id": "SPK-1"}, by=None).status for _ in range(2)]
    assert twice == ["unknown", "denied"]
    device.answer, unknown_outcome = answer, UnknownOutcome.objects.get()
    assert "has been reset" in reconciliation.check_again(SYSTEM, unknown_outcome)
    assert connector.command("SPK-1", "reset_speaker", unknown_outcome.call.uid).result == "done"
    assert connector.command_status("SPK-1", uuid4()).result == "unseen"
    assert device.resets == 1


def test_a_customer_reaches_only_their_own_device(join, switch_on, call, shop, signed_in):
    join()
    first, second = switch_on("SPK-1"), switch_on("SPK-2")

    def reset(device, proof="", by="web:ann"):
        return call("reset_speaker", {"device_id": device, "proof": proof}, by=by)

    wrong, absent = reset("spk-2", "discord:8412"), reset("spk-9", "7KQ4XM")
    assert (wrong.status, wrong.summary.replace("2", "9"), second.received) == ("failed", absent.summary, [])
    assert reset("SPK-2", by="discord:8412").status == reset("SPK-1", "7kq4xm").status == "succeeded"
    join(owners=f"{OWNERS}\nSPK-4, 1AA2BB")
    assert reset("SPK-1").status == "succeeded"
    join(owners=OWNERS.replace("7KQ4XM", "3NN3WW"))  # It has been sold on.
    assert (reset("SPK-1").status, first.resets) == ("failed", 2)
    operator, page = signed_in("operator"), f"/shops/{shop.slug}/connections/mqtt/"
    refused = operator.post(page, {"owners": "SPK-1, 3NN3WW\nSPK 2, 9ZZ8YY"}).content.decode()
    assert "Line 2 does not begin" in refused
    shown = (
        refused + operator.get(page).content.decode() + str(Connection.objects.values("settings", "learned"))
    )
    assert not [code for code in ("3NN3WW", "9ZZ8YY", "5TT6UU") if code in shown]


def test_a_customer_confirms_a_device_reset_and_one_request_resets_once(join, switch_on, model, say):
    join()
    device, asked = switch_on("tv-3", kind="device"), {"device_id": "tv-3", "proof": "5TT6UU"}
    model.script = [models.call("reset_device", **asked)]
    assert (say("Reset tv-3, code 5TT6UU").calls, device.resets) == ([("reset_device", "pending")], 0)
    assert (say("yes").calls, device.resets) == ([("reset_device", "succeeded")], 1)
    join(customers_confirm=False)
    twice = [models.call("reset_device", **asked), models.call("reset_device", device_id="tv-3")]
    model.script = [*twice, models.Say("It has been reset.")]
    assert (len(say("Reset it again").calls), device.resets) == (2, 2)


def test_an_answer_counts_only_from_that_device_about_that_command():
    command = uuid4()
    right = {"id": str(command), "device": "SPK-1", "result": "done"}
    others = [{"id": str(uuid4())}, {"device": "SPK-2"}, {"result": "ok"}, {"result": True}]
    payloads = [b"", b"\xff", b"[]", *(json.dumps(right | each).encode() for each in [*others, {}])]
    assert [each.result for each in answers_in(payloads, "SPK-1", command)] == ["done"]


@pytest.mark.parametrize(
    "name", ["", "+", "#", "a/b", "a#", "$SYS", "a\nb", "a\0", "_test", "x" * 65, "１２"]
)
def test_nothing_that_could_alter_a_topic_is_an_id(name):
    with pytest.raises(ValidationError):
        Reset(device_id=name)


@pytest.mark.parametrize(
    ("field", "typed"),
    [
        *(("topic", each) for each in ("a/#", "a/+/b", "$SYS", "a//b")),
        ("host", "mqtt://broker"),
        ("authority", "not a certificate"),
        *(
            ("owners", each)
            for each in ("A", "A, 123", "A, ****4567", "A, 123456\na, 654321", "SPK-100, spk-100")
        ),
    ],
)
def test_the_form_refuses(field, typed):
    assert list(MqttForm({"host": "broker", "port": 1, "topic": "a", field: typed}).errors) == [field]


CELLS = st.sampled_from(["a", "A", "b-1", "a/b", "7KQ4XM", '"0901234567"', "api:é", "***123", "", "\0"])


@given(st.lists(st.lists(CELLS, max_size=4), max_size=3), st.sampled_from([",", " ; ", "\t"]))
def test_any_list_of_owners_is_refused_or_read_whole(rows, between):
    with suppress(Refusal):
        lines = owners.parse("\r\n".join(map(between.join, rows)))
        assert list(lines.values()) == [[cell.strip('"') for cell in row if cell] for row in rows if any(row)]
        assert all(owners.DEVICE_ID.fullmatch(owners.find(lines, key).id) for key in lines)
