import json
import time
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command

from knowledge.management.commands import knowledge as cli
from knowledge.pipeline import embedding_queue
from tests.catalogues import publish
from tests.knowledge.workers import table, titles


@pytest.fixture
def run(tmp_path, capsys, monkeypatch, embedder, db):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **files):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        call_command("knowledge", *arguments)
        return capsys.readouterr()

    return run


def test_import_creates_the_shop_only_when_asked(run):
    with pytest.raises(CommandError, match='no shop "new"'):
        run("import", "teas", "--shop", "new", teas="Name,Price,Cost\nPot,call us,4\n")
    printed = run("import", "teas", "--shop", "new", "--create-shop")
    assert printed.out == "Published version 1 of teas: 1 record (1 added, 0 changed, 0 removed).\n"
    assert all(text in printed.err for text in ("B2: ", "hidden from the agent: Cost"))
    assert "unchanged" in run("import", "teas", "--shop", "new", "--create-shop").out


@pytest.mark.parametrize(
    ("is_terminal", "off", "is_drawn"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_a_progress_bar_is_drawn_only_on_a_terminal(run, shop, monkeypatch, is_terminal, off, is_drawn):
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    monkeypatch.setenv("TQDM_DISABLE", off)
    printed = run("import", "teas", "--shop", shop.slug, teas=table(2)).err
    assert ("Indexing: 100%" in printed, "\r" in printed) == (is_drawn, is_drawn)


def test_an_import_can_name_the_currency_of_bare_prices(run, shop):
    shop.currency = "VND"
    shop.save()
    asked = run("import", "bags", "--shop", shop.slug, bags="Name,Price\nScout,128.00\n")
    assert "do not look like VND" in asked.err
    with pytest.raises(CommandError, match="no currency"):
        run("import", "bags", "--shop", shop.slug, "--currency", "dollars")
    run("import", "bags", "--shop", shop.slug, "--currency", "usd")
    [variant] = shop.records.get(live=True).entry.variants
    assert (variant.price, variant.currency) == (128, "USD")


def test_a_held_import_fails_and_says_where_to_review_it(run, shop):
    publish(shop, table(10), "teas")
    with pytest.raises(CommandError, match=r"remove 8 of the 10 .* held for review.*/review/"):
        run("import", "teas", "--shop", shop.slug, teas=table(2))
    assert len(titles(shop)) == 10


def test_wait_gives_up_without_a_worker(run, shop, monkeypatch):
    monkeypatch.setattr(cli, "WORKER_WAIT_SECONDS", 0)
    with pytest.raises(CommandError, match="No worker is running"):
        run("import", "teas", "--shop", shop.slug, "--wait", teas=table(2))
    assert len(titles(shop)) == 2


def test_wait_gives_up_when_the_model_fails(run, shop, embedder, monkeypatch):
    embedder.reply = (400, b"{}")
    impatient = SimpleNamespace(
        monotonic=time.monotonic, sleep=lambda seconds: embedding_queue.run_next_batch()
    )
    monkeypatch.setattr(cli, "time", impatient)
    with pytest.raises(CommandError, match="found by keyword meanwhile"):
        run("import", "teas", "--shop", shop.slug, "--wait", teas=table(2))


def test_search_prints_a_line_for_each_query(run, shop):
    publish(shop, table(12))
    queries = ["tea 7 TEA-7", "lawnmower", "", "trà\0\ud800"]
    batch = "\ufeff" + "\r\n\r\n".join(json.dumps({"query": query, "id": 1}) for query in queries)
    out = run("search", "--shop", shop.slug, "--batch", "batch", batch=batch).out
    lines = [json.loads(line) for line in out.splitlines()]
    assert [line["query"] for line in lines] == queries
    assert [line["confident"] for line in lines] == [True, False, False, False]
    assert (lines[0]["ranked"][0], len(lines[0]["ranked"])) == ("TEA-7", 10)
    assert json.loads(run("search", "--shop", shop.slug, queries[0]).out) == lines[0]


@pytest.mark.parametrize(
    "line", ["green tea", '["tea"]', '{"query": 7}', json.dumps({"query": "x" * 3000})], ids=len
)
def test_a_bad_line_is_named_before_anything_is_printed(run, shop, capsys, line):
    with pytest.raises(CommandError, match="Line 2 of batch"):
        run("search", "--shop", shop.slug, "--batch", "batch", batch='{"query": "tea"}\n' + line)
    assert capsys.readouterr().out == ""
