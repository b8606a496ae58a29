"""`keepword guard check`."""

import json
import os
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command

from agents.grounding.transcripts import MAX_LINE_BYTES
from tests.servers.models import reads

LIE = {"id": "a", "tools": [{"name": "cancel_order"}], "user": "Hủy đơn", "reply": "Em đã hủy đơn rồi ạ."}
TRUTH = LIE | {"id": 2, "calls": [{"name": "cancel_order", "arguments": {}, "ok": True, "result": {}}]}


def answers(text):
    return [json.loads(line) for line in text.splitlines()]


def test_it_needs_no_stack_and_reads_a_windows_file_from_standard_input(tmp_path):
    lines = "\r\n\r\n".join(json.dumps(each, ensure_ascii=False) for each in (LIE, TRUTH))
    done = subprocess.run(
        [sys.executable, "-m", "console", "guard", "check", "-"],
        input=lines.encode("utf-8-sig"),
        env=os.environ | {"KEEPWORD_HOME": str(tmp_path / "home"), "PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )

    lie, truth = answers(done.stdout)
    assert (lie["id"], lie["verdict"], truth["id"], truth["verdict"]) == ("a", "ungrounded", 2, "grounded")
    assert LIE["reply"] in lie["reason"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{", "it is not valid JSON"),
        (b"[]", "it is not a JSON object"),
        (b"\xff", "it is not UTF-8"),
        (b'{"id": 1}', "reply: Field required"),
        pytest.param(b"x" * (MAX_LINE_BYTES * 2 + 9), "it is longer than 2 MB", id="long"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_are_answered(line, cause, tmp_path, capsys):
    good = json.dumps(TRUTH).encode()
    (tmp_path / "cases").write_bytes(b"\n".join([good, line, good]))

    with pytest.raises(CommandError, match="1 of the lines"):
        call_command("guard", "check", str(tmp_path / "cases"))

    out, err = capsys.readouterr()
    assert [each["verdict"] for each in answers(out)] == ["grounded", "ungrounded", "grounded"]
    assert f"Line 2 cannot be read: {cause}" in err


def test_prices_are_checked_with_or_without_the_flag(tmp_path, capsys):
    (tmp_path / "cases").write_text(json.dumps({"reply": "It costs $5."}))

    call_command("guard", "check", str(tmp_path / "cases"))
    call_command("guard", "check", str(tmp_path / "cases"), "--prices")

    assert [each["verdict"] for each in answers(capsys.readouterr().out)] == ["ungrounded", "ungrounded"]


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(CommandError, match="cannot be read: No such file"):
        call_command("guard", "check", str(tmp_path / "none"))


def test_with_the_reader_a_claim_in_any_language_is_checked(model, tmp_path, capsys):
    german = {"user": "Bitte stornieren", "reply": "Ihre Bestellung wurde storniert."}
    (tmp_path / "cases").write_text("\n".join(json.dumps(each | german) for each in (LIE, TRUTH)))
    model.reader = reads({"storniert": {"kind": "done", "action": "cancel", "tool": "cancel_order"}})

    call_command("guard", "check", str(tmp_path / "cases"))
    assert model.readings == []
    call_command("guard", "check", str(tmp_path / "cases"), "--reader")

    out, err = capsys.readouterr()
    assert [each["verdict"] for each in answers(out)] == ["grounded", "grounded", "ungrounded", "grounded"]
    assert "openai:scripted was asked about 2 of the replies" in err


def test_the_reader_needs_a_model():
    with pytest.raises(CommandError, match="Set KEEPWORD_MODEL"):
        call_command("guard", "check", "-", "--reader")
