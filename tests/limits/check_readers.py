"""Every other reader of files and typed text, on both sides of each limit and on its slowest input."""

import io
import json
import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from django.forms import ValidationError
from PIL import Image

from agents.connectors import schemas
from agents.connectors.devices import owners
from agents.connectors.mcp.forms import PairsField
from agents.connectors.mcp.limits import VARIABLES
from agents.grounding import transcripts
from agents.openclaw.config.reader import read_config
from agents.openclaw.policy_check import check_batch
from agents.policy.commands.evaluation import judge_command
from agents.policy.rules import Policy, Rules
from agents.sandbox.base import File
from agents.sandbox.skill_import.folders import FolderReader
from agents.sandbox.skills import packages
from agents.tools import pictures
from agents.tools.reminders import times
from agents.web.pages import clean_text
from audit.imports.parsing import chains_in, keys_in
from audit.protocol import bundle, checkpoints
from audit.protocol.keys import public_pem
from audit.protocol.parsing import parse
from console.errors import Refusal
from console.html_text import page_markdown
from knowledge.search.terms import record_terms
from tests.agents.sandbox.skills.samples import manifest
from tests.audit.receipt_files import KEY, lines_of, signed
from tests.limits.inputs import MB, archive, crowded, flood, quickly, refused, table, understated

NOW, POLICY = datetime(2026, 3, 3, tzinfo=UTC), Policy(Rules())
CHECKPOINT = checkpoints.write(checkpoints.Head("chain_a", 1, "sha256:0"), KEY, NOW).encode()
PEM, (RECEIPT,) = public_pem(KEY.verify_key).encode(), lines_of(signed(1))
PILE = "\u0301\u0323"  # Two accents in the order that normalising has to swap.
REFUSALS = (Refusal, ValidationError, ValueError)


def raise_if(fault):
    if fault:
        raise Refusal(fault)


def command(text):
    judged = judge_command(text, POLICY)
    raise_if(judged.rule == "invalid" and judged.reason)


def config(value):
    read_config(json.dumps(value).encode())


def names(count):
    return [f"tool{number}" for number in range(count)]


def lists(size):
    whole, rest = divmod(size, 500)
    blocks = [{"deny": names(count)} for count in [*[500] * whole, rest]]
    config({"agents": {"list": [{"id": f"a{at}", "tools": block} for at, block in enumerate(blocks)]}})


def servers(count):
    listed = {name: {"url": "https://a.test"} for name in names(count)}
    read = read_config(json.dumps({"mcp": {"servers": listed}}).encode())
    raise_if(len(read.servers) < count and str(read.findings))


def skill(text):
    raise_if(packages.build_package([File("SKILL.md", text.encode())], "a", "A test").manifest.fault)


def frontmatter(size):
    skill("---\n" + "description: a\nmore:".ljust(size - 1) + "\n---\n")


def entry(chain="a", size=0):
    receipt = {"credentialSubject": {"chain": {"chain_id": chain, "sequence": 1}}}
    return json.dumps(receipt).encode()[:-1].ljust(size - 1) + b"}\n"


def padded(data, size):
    return (data + b"\n".rjust(1000) * (size // 1000 - 1)).ljust(size)


def picture(width, height):
    Image.new("1", (width, height)).save(saved := io.BytesIO(), "PNG")
    pictures.prepare(saved.getvalue())


def schema(size):
    empty = {"type": "object", "description": ""}
    raise_if(schemas.schema_error({**empty, "description": "a" * (size - len(json.dumps(empty)))}))


def unpack(data):
    bundle.unpack(io.BytesIO(data))


def bundle_of(size):
    unpack(archive({"a": flood(b"\0", size // MB), "b": bytes(size % MB)}))


def page(html):
    clean_text(page_markdown(html, "https://shop.test", time.monotonic() + 2).text)


EDGES = {
    "command, characters": (20_000, lambda n: command("ls ".ljust(n, "a")), "20,000 characters"),
    "command, words": (5000, lambda n: command("ls" + " a" * (n - 1)), "5,000 words"),
    "command, braces": (200, lambda n: command(f"ls {{1..{n}}}"), "200 words"),
    "command, wildcard": (300, lambda n: command("ls " + "a?".ljust(n, "a")), "300 characters"),
    "command, depth": (8, lambda n: command("nice " * n + "ls"), "8 programs deep"),
    "command, folders": (
        5,
        lambda n: command("".join(f"cd {name}; " for name in names(n)) + "ls"),
        "one change of folder too many",
    ),
    "openclaw, bytes": (MB, lambda n: read_config(b"{}".ljust(n)), r"1 MB\. Check"),
    "openclaw, depth": (64, lambda n: read_config(b"{a:" * n + b"1" + b"}" * n), "64"),
    "openclaw, agents": (
        200,
        lambda n: config({"agents": {"list": [{"id": name} for name in names(n)]}}),
        r"200 agents\. Split it",
    ),
    "openclaw, a list": (500, lambda n: config({"tools": {"deny": names(n)}}), "500"),
    "openclaw, all lists": (10_000, lists, "10,000"),
    "openclaw, servers": (100, servers, "100 servers"),
    "policy batch": (50 * MB, lambda n: [*check_batch(b"//".ljust(n), POLICY)], r"50 MB\. Split it"),
    "guard line": (2 * MB, lambda n: transcripts.parse_line(b'{"reply": ""}'.ljust(n)), "2 MB"),
    "skill, SKILL.md": (256_000, lambda n: skill(manifest("a").ljust(n)), "256,000 bytes"),
    "skill, frontmatter": (20_000, frontmatter, r"20,000 characters\. Move"),
    "skill, description": (1024, lambda n: skill(manifest("a", description="a" * n)), "1,024 characters"),
    "skill, name": (64, lambda n: skill(manifest("a" * n)), "up to 64"),
    "picture, pixels": (8000, lambda n: picture(8000, n), r"64 million pixels\. Scale"),
    "schema": (20_000, schema, "20,000 bytes"),
    "variables": (50, lambda n: PairsField(VARIABLES).clean("=1\n".join([*names(n), ""])), "50 at most"),
    "devices": (10_000, lambda n: owners.parse(",secret\n".join([*names(n), ""])), "10,000 devices"),
    "a device's codes": (5, lambda n: owners.parse("a" + ",secret" * n), "1 to 5 codes"),
    "a device's code": (250, lambda n: owners.parse("a," + "b" * n), "6 to 250 characters"),
    "reminder, days": (5 * 366, lambda n: times.moment(f"in {n} days", ZoneInfo("UTC"), NOW), "5 years"),
    "reminder, interval": (45, lambda n: times.checked_cron(f"0,{n} * * * *", NOW), "15 minutes"),
    "import, bytes": (100 * MB, lambda n: chains_in(padded(entry(), n)), r"100 MB\. Import fewer"),
    "import, receipts": (50_000, lambda n: chains_in(entry() * n), "50,000 receipts"),
    "import, a receipt": (MB, lambda n: chains_in(entry() + entry(size=n)), r"1 MB\. Check"),
    "import, chains": (1000, lambda n: chains_in(b"".join(map(entry, names(n)))), "1,000 chains"),
    "import, key": (4000, lambda n: keys_in(PEM.ljust(n)), "4,000 bytes"),
    "verify, a receipt": (16 * MB, lambda n: parse(RECEIPT.ljust(n)), "too long"),
    "checkpoint": (128 * MB, lambda n: checkpoints.read_all(CHECKPOINT.ljust(n), [KEY.verify_key]), "128 MB"),
    "bundle, bytes": (256 * MB, bundle_of, "256 MB"),
    "bundle, files": (1000, lambda n: unpack(archive(dict.fromkeys(names(n), b""))), "1,000 files"),
}
FOLDERS = {
    "bytes": (5 * MB, lambda n: {"a": bytes(n)}, "5 MB"),
    "files": (500, lambda n: dict.fromkeys(names(n), b""), "500 files"),
}
ALIASES = "".join(f"\n  a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]" for n in range(30))
BOMBS = {
    "checkpoint of lists": (lambda: checkpoints.read_all(b"[" + b"[]," * (42 * MB), []), "4,000,000 values"),
    "checkpoint of numbers": (lambda: checkpoints.read_all(b"0 " * (64 * MB), []), "not a checkpoint"),
    "bundle of entries": (lambda: unpack(crowded(200)), "1,000 files"),
    "bundle of a false size": (lambda: unpack(understated(archive({"a": flood(b"\0", 600)}))), "damaged"),
    "import of lists": (lambda: chains_in(b"[[" + b"[]," * (33 * MB)), "No receipt"),
    "import of brackets": (lambda: chains_in(b"[" * (100 * MB)), "No receipt"),
    "import of lines": (lambda: chains_in(entry() + b"0\n" * (49 * MB)), "50,000 receipts"),
    "import of one line": (lambda: chains_in(entry() + b"0" * (99 * MB)), "over 1 MB"),
    "JSON5 brackets": (lambda: read_config(b"[" * MB), "64"),
    "YAML brackets": (lambda: skill(manifest("a", "metadata: " + "[" * 19_000)), "cannot be read"),
    "YAML aliases": (
        lambda: skill(manifest("a", f"metadata:\n  a0: &a0 x{ALIASES}\n  openclaw: {{os: *a30}}")),
        "metadata.openclaw.os",
    ),
    "a picture's header": (lambda: picture(20_000, 20_000), "64 million pixels"),
    "accents in a device list": (lambda: owners.parse("a,b" + PILE * 349_000), "250 characters"),
}
SLOWEST = {
    "a page of one tag": lambda: page("<a " * (5 * MB // 3)),
    "a page of open tags": lambda: page("<div>" * MB),
    "a page of preformatted spaces": lambda: page("<pre>a" + " " * MB + "b"),
    "a page of accents": lambda: page("a" + PILE * MB),
    "half-width accents to index": lambda: record_terms("a", "a" + "\uff9e\u0323" * 150_000, []),
    "a batch of short lines": lambda: next(check_batch(b"ab\n" * (16 * MB), POLICY)),
    "a dense JSON5 list": lambda: read_config(b"{a:[" + b"0," * (MB // 2 - 4) + b"]}"),
}


@table(("most", "attempt", "saying"), EDGES)
def test_an_input_is_taken_up_to_its_limit_and_refused_past_it(most, attempt, saying):
    attempt(most)
    with refused(REFUSALS, saying):
        attempt(most + 1)


@table(("most", "make", "saying"), FOLDERS)
def test_so_is_a_skills_folder(tmp_path, most, make, saying):
    def gather(size):
        for name, data in make(size).items():
            (tmp_path / name).write_bytes(data)
        return FolderReader(str(tmp_path)).files(str(tmp_path))

    assert gather(most)
    with refused(Refusal, saying):
        gather(most + 1)


@table(("attempt", "saying"), BOMBS)
def test_a_bomb_is_refused(attempt, saying):
    with refused(REFUSALS, saying):
        attempt()


@table("attempt", SLOWEST)
def test_the_slowest_input_that_is_known_is_read_quickly(attempt):
    with quickly():
        attempt()
