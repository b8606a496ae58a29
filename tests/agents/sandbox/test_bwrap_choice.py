"""Which bubblewrap starts a sandbox. Scripts stand in for those that are denied or too old."""

import os

import pytest

from agents.sandbox.base import ContainerSpec, Limits, Unavailable
from agents.sandbox.bubblewrap.sandbox import Sandbox
from console.embedded import programs

SPEC = ContainerSpec("keepword_choice", Limits(cpus=1, memory_mb=512, processes=64), persistent=False)
DENIED = "echo 'bwrap: setting up uid map: Permission denied'; exit 1"


def bwrap_in(folder, script):
    (folder / "bin").mkdir(parents=True)
    (folder / "bin" / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bin" / "bwrap").chmod(0o755)
    return folder


@pytest.fixture
def system_has(servers, tmp_path, monkeypatch):
    def install(script):
        monkeypatch.setenv("PATH", f"{bwrap_in(tmp_path / 'system', script)}/bin:{os.environ['PATH']}")

    return install


def starts(home, bundle):
    sandbox = Sandbox(home, bundle, SPEC)
    is_running = sandbox.reading({}) is not None
    sandbox.stop()
    return is_running


def test_the_systems_bubblewrap_is_used_where_ours_is_denied(system_has, settings, tmp_path):
    system_has(f'exec {programs.binary("bwrap")} "$@"')

    assert starts(settings.HOME, bwrap_in(tmp_path / "ours", DENIED))


def test_ours_is_used_where_the_systems_is_too_old(system_has, settings):
    system_has("echo 'bwrap: Unknown option --disable-userns'; exit 1")

    assert starts(settings.HOME, programs.folder())


@pytest.mark.parametrize(
    ("said", "names_the_profile"),
    [
        ("setting up uid map: Permission denied", True),
        ("loopback: Failed RTM_NEWADDR: Operation not permitted", True),
        ("No permissions to create a new namespace", False),
    ],
)
def test_a_denial_by_apparmor_names_the_fix(system_has, settings, tmp_path, said, names_the_profile):
    system_has(script := f"echo 'bwrap: {said}'; exit 1")

    with pytest.raises(Unavailable, match=said) as refusal:
        starts(settings.HOME, bwrap_in(tmp_path / "ours", script))

    assert (
        "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict" in str(refusal.value)
    ) == names_the_profile
