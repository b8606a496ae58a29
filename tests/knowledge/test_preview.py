import json
import os
import subprocess
import sys

import pytest

from tests.paths import CHECKOUT

MANAGE = CHECKOUT / "manage.py"


@pytest.fixture
def preview(tmp_path):
    """Runs the command in a home where nothing is running, under an ASCII locale."""

    def run(content):
        if content is not None:
            (tmp_path / "list.xlsx").write_bytes(content)
        kept = {name: value for name, value in os.environ.items() if not name.startswith("KEEPWORD_")}
        ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        return subprocess.run(
            [sys.executable, MANAGE, "knowledge", "preview", tmp_path / "list.xlsx"],
            env={**kept, **ascii_only, "KEEPWORD_HOME": str(tmp_path / "home")},
            capture_output=True,
            encoding="utf-8",
        )

    return run


def test_preview_prints_each_record_and_warns_on_stderr(preview):
    result = preview("id;Tên;Giá;Giá vốn\n01;Loa;199k;90k\n02;Mũ\u2028len;Liên hệ;1\n".encode())
    first, second = map(json.loads, result.stdout.splitlines())
    variant = {"price": "199k", "amount": "199000", "orderable": True}
    fields = {"id": "01", "Tên": "Loa", "Giá": "199k", "variants": [variant]}
    assert (result.returncode, first) == (0, {"key": "01", "title": "Loa", "fields": fields})
    assert second["fields"]["variants"] == [{"price": "Liên hệ", "orderable": False}]
    assert result.stderr.startswith("C3: ")


@pytest.mark.parametrize(("content", "cause"), [(b"%PDF-1.7", "is a PDF"), (None, "cannot be opened")])
def test_an_unreadable_file_exits_2_with_one_line(preview, content, cause):
    result = preview(content)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr
