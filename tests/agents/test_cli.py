"""What `keepword` says about itself."""

import os
import subprocess
import sys

import pytest
from django.core.management import get_commands

from agents import cli

COMMANDS = [name for group in cli.GROUPS.values() for name in group]


@pytest.fixture
def keepword(monkeypatch, capsys):
    def keepword(*arguments):
        monkeypatch.setattr(sys, "argv", ["keepword", *arguments])
        monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")  # So that it is put back.
        cli.main()
        return capsys.readouterr().out

    return keepword


def test_the_help_lists_each_of_our_commands():
    ours = {name for name, app in get_commands().items() if not app.startswith("django")}
    assert sorted(COMMANDS) == sorted({*ours, "migrate"})


@pytest.mark.parametrize("arguments", [[], ["help"], ["--help"], ["-h"]])
def test_the_help_has_none_of_djangos_clutter(keepword, arguments):
    printed = keepword(*arguments)
    assert ("  doctor " in printed, "makemigrations" in printed) == (True, False)


def test_no_command_of_ours_shows_djangos_flags(keepword):
    ours = [name for name in COMMANDS if name != "migrate"]
    assert [name for name in ours if "--pythonpath" in keepword("help", name)] == []


def test_the_version_is_keepwords_and_needs_no_django():
    script = "import sys, agents.cli; agents.cli.main(); assert 'django' not in sys.modules"
    printed = subprocess.check_output([sys.executable, "-c", script, "--version"], text=True)
    assert printed == f"keepword {cli.version()}\n"


def test_djangos_commands_still_work(keepword):
    assert "makemigrations" in keepword("help", "--all")
    assert "--fake" in keepword("help", "migrate")


def test_an_unknown_command_gets_a_guess(keepword):
    with pytest.raises(SystemExit, match="Did you mean `keepword backup`"):
        keepword("bakup")


def test_a_bad_setting_ends_a_process_with_the_status_that_is_not_restarted():
    environment = os.environ | {"KEEPWORD_URL": "keepword.example"}
    done = subprocess.run([sys.executable, "-m", "console", "web"], env=environment, capture_output=True)
    assert (done.returncode, done.stderr.startswith(b"Write KEEPWORD_URL")) == (2, True)
