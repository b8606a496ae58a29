"""Workbooks, skills, settings, transcripts and backups, damaged."""

import io
import json
import re
import tarfile
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import PurePosixPath

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from agents import grounding
from agents.grounding import transcripts
from agents.openclaw.config import edits, syntax
from agents.openclaw.config.reader import read_config
from agents.openclaw.policy_check import check_batch
from agents.ops.backup import archive
from agents.policy.rules import Policy, Rules
from agents.sandbox import workspace_archive
from agents.sandbox.skills import manifest
from agents.tools import pictures
from console.errors import Refusal
from knowledge.layouts.stock import NoCount, stock_count
from knowledge.tables.cells import clean
from knowledge.tables.workbooks.formats import format_number
from tests.agents.ops.backup.test_workspaces import entry
from tests.knowledge.spreadsheets import cells_of, ods, reading_of, unzipped, xlsx, zipped
from tests.parsers.damage import ODD_TEXT, altered, fewer_examples, phrases, places, spliced

MENU = [["Tên", "Giá"], ["Cà phê sữa đá", "29000"], ["Bánh mì", "35000"]]
ODS_ROW = """<table:table-row table:number-rows-repeated="1">
<table:table-cell table:number-rows-spanned="1"><text:p>Tea<text:s text:c="2"/></text:p></table:table-cell>
<table:table-cell office:value-type="currency" office:value="4" office:currency="USD"
  table:number-columns-repeated="1"><text:p>$4</text:p></table:table-cell>
<table:table-cell office:value-type="date" office:date-value="2026-03-03"/></table:table-row>"""
BOOKS = [
    unzipped(
        xlsx(
            {"Menu": [*MENU, ["Tea", 4.5, date(2026, 3, 3)]]},
            lambda book: book["Menu"].merge_cells("A2:A3"),
        )
    ),
    unzipped(ods(f'<table:table table:name="Menu">{ODS_ROW * 3}</table:table>')),
]
READ_PARTS = [
    (book, name) for book in BOOKS for name in book if re.search("sheet1|workbook|xl/s|content", name)
]
SKILL = b"""---
name: "tea"
description: >
  Brews tea.
metadata:
  openclaw: {os: [linux], requires: {bins: [curl]}}
  keepword: {tools: &a [exec]}
---
"""
CONFIG = {
    "tools": {"profile": "coding", "deny": ["exec"], "exec": {"safeBins": ["ls"], "ask": "always"}},
    "agents": {
        "list": [{"id": "a", "name": "A", "tools": {"alsoAllow": ["read"], "fs": {"workspaceOnly": True}}}]
    },
    "mcp": {"servers": {"notes": {"url": "https://notes.test/mcp", "headers": {"A": "b"}}}},
}
TRANSCRIPT = {
    "tools": [{"name": "cancel_order", "description": "Cancels an order."}],
    "history": [
        {"role": "user", "content": "Hi"},
        {"role": "tool", "name": "get_order", "result": {"total": 4}},
    ],
    "user": "Cancel order 1042",
    "calls": [{"name": "cancel_order", "arguments": {"number": 1042}, "result": {"id": 1042, "price": 4.5}}],
    "reply": "I have cancelled order 1042, and refunded $4.50.",
}


@given(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.lists(st.sampled_from(["", "Bảng giá tháng 3", "Tea House"]), max_size=3),
)
def test_a_table_is_found_under_its_titles_in_any_encoding_and_dialect(encoding, separator, end, titles):
    assert cells_of(end.join([*titles, *map(separator.join, MENU)]).encode(encoding)) == MENU


@given(
    st.sampled_from(READ_PARTS),
    places,
    st.sampled_from([*ODD_TEXT, "0", "A0", "A1:XFD9", "B3:A1", "e", "d", "b"]),
)
def test_a_workbook_with_any_attribute_or_value_is_read_or_refused(part, place, value):
    book, name = part
    spans = [each.span() for each in re.finditer(rb'(?<==")[^"]*|(?<=<v>)[^<]*', book[name])]
    start, end = spans[place % len(spans)]
    changed = book[name][:start] + value.encode(errors="ignore") + book[name][end:]
    with suppress(Refusal):
        assert "\\x00" not in repr(reading_of(zipped(book | {name: changed})).entries)


@given(
    st.floats(),
    phrases('0 # ? . , % ; " \\ [ ] [$₫-42A] [h] [Red] _ * E+ / yyyy mm d s General - ( ) @', "", 12),
)
def test_any_number_has_a_text_in_any_format(value, number_format):
    assert "\0" not in format_number(value, number_format)


@given(
    st.integers(-(10**12), 10**12), st.sampled_from(["0.00", "#,##0.00", "#,##0.00;(#,##0.00)", "General"])
)
def test_a_format_with_cents_loses_none(cents, number_format):
    assert Decimal(format_number(cents / 100, number_format)) * 100 == cents


@given(
    phrases(
        "<p> </p> <a href='https://a.test'> here</a> <script> <!-- &amp; &#0; &#xD800; &#9999999; =\" \"", ""
    )
)
def test_a_cell_can_always_be_stored(text):
    assert b"\0" not in clean(text).encode()


@given(phrases("1 000 . , ' - e E+9 k còn hết cái", ""), st.sampled_from(["", ".", ","]))
def test_a_stock_cell_with_a_figure_is_a_count_or_is_asked_about(text, mark):
    with suppress(NoCount):
        count = stock_count(text, mark)
        assert 0 <= count < 10**10 if count is not None else not any(map(str.isdigit, text))


@given(
    spliced(SKILL)
    | altered({"openclaw": {"os": ["linux"], "requires": {"env": ["A"]}}, "keepword": {"tools": []}}).map(
        b"---\ndescription: a\nmetadata: %s\n---\n".__mod__
    )
)
def test_any_frontmatter_gives_a_description_or_a_fault(data):
    read = manifest.read(data)
    assert bool(read.description) != bool(read.fault)
    assert read.model_dump_json()


@given(altered(CONFIG) | spliced(json.dumps(CONFIG).encode()))
def test_any_openclaw_file_is_refused_or_gives_rules_that_can_be_stored(data):
    with suppress(Refusal):
        read = read_config(data)
        for block in (read.shop, *(agent.block for agent in read.agents)):
            assert "\\u0000" not in block.rules.model_dump_json()


@fewer_examples(0.5)
@given(
    st.dictionaries(st.sampled_from("abcd"), st.sampled_from([None, True, "new"])),
    st.lists(st.sampled_from(["", " ", "\n", "\r\n  ", "/* , */", "// }\n"]), min_size=13, max_size=13),
    st.sampled_from(["", ","]),
)
def test_an_edit_of_json5_changes_what_it_names_and_keeps_every_comment(edit, gaps, comma):
    text = "".join(map(str.__add__, [*"{a:1,b:", "[2]", *",c:", f"3{comma}", "}"], gaps))
    result = edits.apply_edit(text, syntax.parse(text), edit)

    assert json5.loads(result) == {key: value for key, value in (json5.loads(text) | edit).items() if value}
    assert [result.count(mark) for mark in ("/* ,", "// }")] == [
        text.count(mark) for mark in ("/* ,", "// }")
    ]


@given(altered({"id": 1, "command": "ls", "tools": CONFIG["tools"], "agent_tools": CONFIG["tools"]}))
def test_any_case_in_a_batch_gets_one_answer(line):
    with suppress(Refusal):
        assert len([*check_batch(b'{"command": "ls"}\n' + line, Policy(Rules()))]) == 2


def finding_in(line):
    return grounding.check(transcripts.parse_line(line).case())


@given(altered(TRANSCRIPT))
def test_any_transcript_is_refused_passed_or_faulted_with_a_sentence(line):
    with suppress(transcripts.BadLine):
        finding = finding_in(line)
        assert finding is None or finding.reason.endswith(".")


@given(altered({name: each for name, each in TRANSCRIPT.items() if name in ("history", "user")}))
def test_a_claim_without_a_call_is_caught_whatever_came_before(line):
    before = json.loads(line)
    claim = {"tools": TRANSCRIPT["tools"], "calls": [], "reply": "I have cancelled order 1042."}
    with suppress(transcripts.BadLine):
        assert finding_in(json.dumps((before if isinstance(before, dict) else {}) | claim).encode())


def test_the_undamaged_transcript_is_read_and_passes_only_with_its_call():
    sound = TRANSCRIPT | {"reply": "I have cancelled order 1042."}

    assert finding_in(json.dumps(sound).encode()) is None
    assert finding_in(json.dumps(sound | {"calls": []}).encode()) is not None


def picture(kind):
    Image.new("RGB", (8, 8), "red").save(saved := io.BytesIO(), kind)
    return saved.getvalue()


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@given(spliced(*map(picture, ("PNG", "JPEG", "GIF", "WEBP"))))
def test_a_damaged_picture_is_refused_or_prepared(data):
    with suppress(Refusal):
        assert pictures.prepare(data)


@pytest.fixture
def backup(tmp_path):
    layout = archive.Layout(migrations=[], columns={}, sequences={})
    with archive.open_writer(tmp_path / "backup") as writer:
        writer.add("keys", "a", [b"key"])
        writer.finish(
            archive.Manifest(format=1, release="1", made_at=datetime(2026, 3, 3, tzinfo=UTC), layout=layout)
        )
    return (tmp_path / "backup").read_bytes()


@fewer_examples(1)
@given(st.data())
def test_a_damaged_backup_is_refused_or_holds_what_was_saved(backup, tmp_path, data):
    (tmp_path / "damaged").write_bytes(data.draw(spliced(backup)))
    with suppress(Refusal), archive.open_reader(tmp_path / "damaged") as reader:
        reader.check_hashes()
        assert [reader.open("keys", name).read() for name in reader.names("keys")] == [b"key"]


PATHS = st.lists(st.sampled_from(["a", "b", "..", ".", ""]), min_size=1, max_size=3).map("/".join)


@given(st.lists(st.tuples(PATHS, st.sampled_from(["file", "dir", "link", "hard"]), PATHS), max_size=4))
def test_no_workspace_in_a_backup_writes_through_a_link_or_above_itself(members):
    tar = io.BytesIO(b"".join(workspace_archive.stream_tar(entry(*each) for each in members)))
    links = set()
    with suppress(Refusal, tarfile.TarError):
        for info, _ in workspace_archive.sanitize(workspace_archive.read_tar(tar)):
            for path in map(PurePosixPath, [info.name, *[info.linkname] * info.islnk()]):
                assert not {"..", "/"} & {*path.parts}
                assert not links & {path, *path.parents}
            links |= {PurePosixPath(info.name)} if info.issym() else set()
