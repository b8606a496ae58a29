"""Behaviour that only the Docker back end has. What both back ends share is in test_contract.py."""

import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from agents.sandbox import backends
from agents.sandbox.base import (
    MAX_REPLY_BYTES,
    ContainerSpec,
    EnforcedLimits,
    Limits,
    NoAnswer,
    NotRunning,
    Unavailable,
)
from agents.sandbox.docker import host_config
from agents.sandbox.docker.backend import EXPIRES, Docker
from agents.sandbox.docker.engine import CERTIFICATES, Engine
from agents.sandbox.guest import startup
from tests.engine import IMAGE, INSTALLATION, add_image, behind_tls
from tests.stack import eventually, free_port

SPEC = ContainerSpec("tea-house-spare", Limits(1.5, 1024, 128))


def evaluate(backend, expression, timeout=60):
    source = f"import os, time\ndef main(): return {expression}"
    request = json.dumps({"source": source, "function": "main", "arguments": {}})
    return json.loads(backend.exchange(SPEC.name, request.encode(), timeout))["value"]


def containers(engine):
    with engine.client() as client:
        return client.containers(all=True)


def test_another_installation_s_container_and_workspace_are_left_alone(docker, engine):
    docker.start(SPEC)
    evaluate(docker, "os.mkdir('ours')")
    other = Docker(engine, IMAGE, uuid4())

    other.stop(SPEC.name)
    assert other.readings([SPEC.name]) == {}
    for attempt in (lambda: other.start(SPEC), lambda: evaluate(other, "1")):
        with pytest.raises(Unavailable, match="named tea-house-spare that is not this installation's"):
            attempt()

    assert evaluate(docker, "os.listdir()") == ["ours"]
    docker.stop(SPEC.name)
    other.start(SPEC)
    assert evaluate(other, "os.listdir()") == []


def test_a_killed_container_takes_no_request_and_a_restart_unlocks_its_workspace(docker, engine):
    docker.start(SPEC)
    eventually(lambda: docker.readings([SPEC.name])[SPEC.name].processes == 1)  # Its first request exits.
    evaluate(docker, "os.mkdir('kept') or os.chmod('/workspace', 0)")

    with engine.client() as client:
        client.kill(SPEC.name)

    eventually(lambda: not docker.readings([SPEC.name]))
    with pytest.raises(NotRunning):
        evaluate(docker, "1")
    docker.start(SPEC)
    assert evaluate(docker, "os.listdir()") == ["kept"]


def test_each_of_32_threads_gets_its_own_answer(docker):
    docker.start(SPEC)

    with ThreadPoolExecutor(32) as threads:
        answers = [*threads.map(lambda number: evaluate(docker, f"'{number}' * 100_000"), range(32))]

    assert answers == [str(number) * 100_000 for number in range(32)]


def test_an_answer_that_is_too_long_or_too_late_is_given_up(docker):
    docker.start(SPEC)

    assert evaluate(docker, f"len('{'x' * 2**20}')") == 2**20
    with pytest.raises(NoAnswer, match="no whole answer"):
        evaluate(docker, f"'x' * {MAX_REPLY_BYTES + 2**20}")
    with pytest.raises(NoAnswer, match="in time"):
        evaluate(docker, "[os.write(1, b'.') and time.sleep(0.1) for _ in range(6000)]", timeout=2)


def test_a_probe_leaves_nothing_and_clears_away_an_abandoned_one(docker, engine, monkeypatch):
    docker.start(SPEC)
    with monkeypatch.context() as patch:
        patch.setattr("agents.sandbox.docker.backend.TEMPORARY_SECONDS", -1)
        docker.start(ContainerSpec("keepword_trial_abandoned", SPEC.limits, persistent=False))
    assert sum(EXPIRES in each["Labels"] for each in containers(engine)) == 1
    monkeypatch.setattr(backends, "_probes", {})

    assert backends.unavailable_reason() is None

    assert [each["Names"] for each in containers(engine)] == [[f"/{SPEC.name}"]]
    with engine.client() as client:
        assert len(client.volumes()["Volumes"]) == 2  # Its workspace and its skills.


def test_the_user_s_docker_settings_and_proxies_are_not_used(docker, engine, monkeypatch, tmp_path):
    nowhere = f"http://127.0.0.1:{free_port()}"
    (tmp_path / "config.json").write_text(json.dumps({"proxies": {"default": {"httpProxy": nowhere}}}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    for name in ("DOCKER_HOST", "ALL_PROXY", "HTTP_PROXY"):
        monkeypatch.setenv(name, nowhere)

    docker.start(SPEC)

    with engine.client() as client:
        assert nowhere not in str(client.inspect_container(SPEC.name))
    assert evaluate(docker, "sorted(os.environ)") == ["HOME", "LANG", "PATH", "TERM", "USER"]


def test_a_limit_that_the_engine_dropped_is_not_reported(docker, monkeypatch):
    asked = host_config.host_options
    monkeypatch.setattr(
        host_config, "host_options", lambda *each: asked(*each) | {"cpu_quota": None, "memswap_limit": -1}
    )

    assert docker.start(SPEC) == EnforcedLimits(None, "1,024 MB and any swap", "128")


@pytest.mark.parametrize(
    ("values", "enforced"),
    [
        (["150000 100000", 2**30, 0, 128], EnforcedLimits("1.5 CPU", "1,024 MB in all", "128")),
        (["max 100000", "max", "max", "max"], EnforcedLimits(None, None, None)),
    ],
)
def test_limits_are_read_from_version_2_control_groups(tmp_path, values, enforced):
    for name, value in zip(["cpu.max", "memory.max", "memory.swap.max", "pids.max"], values, strict=True):
        (tmp_path / name).write_text(f"{value}\n")

    assert host_config.CgroupLimits(**startup.limits(str(tmp_path))).enforced(SPEC.limits) == enforced


def test_an_image_that_is_missing_or_has_no_python_is_named(docker, engine, settings):
    settings.DOCKER_IMAGE = "bare"
    assert "no image named bare. Build Keepword's own" in backends.unavailable_reason()

    add_image(engine, "bare", ["env"])

    with pytest.raises(Unavailable, match=r"image bare .* need python3"):
        backends.get_backend().start(SPEC)
    assert containers(engine) == []


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("unix://{folder}/absent", "does not answer (No such file or directory). Start it"),
        ("tcp://127.0.0.1:{port}", "only over TLS"),
        ("{folder}/socket", "Give one like unix:///"),
    ],
)
def test_an_unusable_address_is_explained(db, settings, tmp_path, url, advice):
    settings.DOCKER_URL = url.format(folder=tmp_path, port=free_port())

    assert advice in backends.unavailable_reason()


def test_an_engine_is_reached_over_tls(docker, engine, tmp_path):
    docker.start(SPEC)

    with behind_tls(engine, tmp_path) as url:
        remote = Docker(Engine(url, str(tmp_path)), IMAGE, INSTALLATION)

        assert evaluate(remote, "'x' * 200_000") == "x" * 200_000


def test_unusable_certificates_are_explained(tmp_path):
    for name in CERTIFICATES:
        (tmp_path / name).write_text("not a certificate")

    with socket.create_server(("127.0.0.1", 0)) as server:
        engine = Engine(f"tcp://127.0.0.1:{server.getsockname()[1]}", str(tmp_path))
        with pytest.raises(Unavailable, match="Check the files in KEEPWORD_DOCKER_CERTS"):
            Docker(engine, IMAGE, uuid4()).stop(SPEC.name)


def test_a_socket_that_this_user_may_not_open_is_explained(tmp_path):
    path, user = tmp_path / "s", os.geteuid()
    with socket.create_server(str(path), family=socket.AF_UNIX):
        path.chmod(0)
        os.seteuid(user or 65534)
        try:
            with pytest.raises(Unavailable, match="Add the user to the group of that socket"):
                Docker(Engine(f"unix://{path}"), IMAGE, uuid4()).stop(SPEC.name)
        finally:
            os.seteuid(user)
