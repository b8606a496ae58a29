"""Checks the queries against the schema that Shopify publishes in an npm package, and runs them under it."""

import gzip
import json
import shutil
import subprocess
import tarfile
from uuid import uuid4

import pytest
from django.utils import timezone
from graphql import build_client_schema, parse, validate

from agents.connectors.commerce.shopify import queries
from agents.connectors.commerce.shopify.api import VERSION
from agents.connectors.registry import connector_for
from agents.store.terms import Terms, save_terms
from console.changes import SYSTEM
from console.home import cache_folder
from tests.agents.connectors.cases.shopify import CASE
from tests.servers.shopify import ORDER, Shopify
from tests.servers.stores import Product

PACKAGE = "@shopify/dev-mcp@1.16.0"
QUERIES = {name: text for name, text in vars(queries).items() if name[0] != "_" and isinstance(text, str)}


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    kept = cache_folder() / "tests" / f"shopify-{PACKAGE.rpartition('@')[2]}-{VERSION}.json.gz"
    if not kept.exists():
        if not shutil.which("npm"):
            pytest.skip(f"npm is needed to fetch {PACKAGE}, which holds Shopify's schema.")
        folder = tmp_path_factory.mktemp("npm")
        command = ["npm", "pack", PACKAGE, "--ignore-scripts", "--fetch-retries=0", "--fetch-timeout=60000"]
        if (packed := subprocess.run(command, cwd=folder, capture_output=True, text=True)).returncode:
            pytest.skip(f"npm could not fetch {PACKAGE}: {packed.stderr[:200]}")
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            data = archive.extractfile(f"package/dist/data/admin_{VERSION}.json.gz").read()
        kept.parent.mkdir(parents=True, exist_ok=True)
        (partial := kept.with_name(folder.parent.name)).write_bytes(data)
        partial.replace(kept)
    published = json.loads(gzip.decompress(kept.read_bytes()))
    return build_client_schema(published.get("data", published), assume_valid=True)


def test_every_query_is_valid(schema):
    assert {name: validate(schema, parse(text)) for name, text in QUERIES.items()} == {
        name: [] for name in QUERIES
    }


def test_every_query_runs_under_the_schema_with_the_variables_that_are_sent(
    schema, connect, call, shop, monkeypatch
):
    monkeypatch.setattr("agents.connectors.client.REQUEST_SECONDS", 15)
    order = {"sku": "007", "quantity": 1, "name": "Lê Mai", "phone": "0987654321", "note": "Ring twice"}
    order |= {"address": "5 Lê Lợi, Huế 49000", "discount_code": "TEA10", "payment": "cod"}
    save_terms(SYSTEM, shop, Terms())
    with Shopify(schema) as server:
        server.products.append(Product(9, "Ring", [[900 + n, {"Size": str(n)}, "", 5, 1] for n in range(11)]))
        server.ship("DELIVERED")
        store = connector_for(
            connect("shopify", CASE.typed(server) | {"cash_on_delivery": True}, server.host)
        )
        assert (bool(store.test()), len(store.catalogue(9)), len([*store.public_pages()])) == (True, 3, 3)
        for tool, arguments in (
            ("create_order", order),
            ("change_order", {"number": "1002", "name": "An", "address": "7 Lê Lợi, Huế"}),
            ("cancel_order", {"number": "1002"}),
            ("request_return", {"number": ORDER}),
        ):
            assert (result := call(tool, arguments, by=None)).status == "succeeded", result.summary
        assert store.placed_by(uuid4(), timezone.now()) is None
    assert {each.json["query"] for each in server.seen("read") + server.seen("write")} == {*QUERIES.values()}
