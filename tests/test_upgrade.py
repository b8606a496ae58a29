"""Makes a home and a backup with the released Keepword, and opens both with this checkout."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest

from console.home import cache_folder
from tests.paths import CHECKOUT
from tests.stack import KEEPWORD, Stack, eventually

RELEASE = "de74c933ae8117c799129a92fef12043d24390ca"  # 0.1.0
MESSAGES = "/api/v1/agents/demo-support/messages"
CATALOGUE = "SKU,Name,Price,Stock\nTEA-1,Lotus Tea,$12.50,100\nPOT-1,Clay Teapot,$40.00,10\n"
STAFF_APPROVE_OVER_100 = {
    "mode": "ask_customer",
    "limits": [{"argument": "total", "comparison": "above", "value": "100", "then": "ask_staff"}],
}
PRICE = "name: price\nturns: [{say: How much is the Clay Teapot, expect: {reply_has: $40}}]"
COLUMNS = ("Order", "Status", "Customer", "SKU", "Quantity", "Unit price", "Line total", "Currency")
PLACED = ("1003", "placed", "ann", "TEA-1", "2", "12.5", "25", "$")  # The demo shop has 1001 and 1002.
APPROVED = ("1004", "placed", "bob", "POT-1", "3", "40", "120", "$")
CONFIRMED = ("1005", "placed", "cat", "TEA-1", "1", "12.5", "12.5", "$")


@dataclass(frozen=True)
class Released:
    """A stopped stack and its backup, with what the release itself showed of them."""

    stack: Stack
    backup: Path
    api_key: str
    password: str
    public_key: str
    chains: dict[str, bytes]
    orders: list[dict[str, str]]


class Operator:
    """The demo shop's operator, signed in to the console and holding an API key."""

    def __init__(self, web, api_key):
        self.web, self.authorization = web, {"Authorization": f"Bearer {api_key}"}

    def page(self, path):
        return self.web.get(path).raise_for_status().text

    def submit(self, path, **fields):
        """Posts a form, and returns the page that it leads to."""
        fields["csrfmiddlewaretoken"] = self.web.cookies["keepword_csrf"]
        return self.web.post(path, data=fields, follow_redirects=True).raise_for_status().text

    def relay(self, customer, *texts):
        """Sends a customer's messages, and returns the answer to the last."""
        for text in texts:
            body = {"conversation": customer, "customer": customer, "id": text, "text": text}
            answer = self.web.post(MESSAGES, json=body, headers=self.authorization).raise_for_status()
        return answer.json()

    def replies_to(self, customer):
        whose = {"conversation": customer, "customer": customer}
        return self.web.get(MESSAGES, params=whose, headers=self.authorization).raise_for_status().json()

    def orders(self):
        """The rows of the export, oldest first."""
        exported = self.page("/shops/demo/orders/export").removeprefix("\ufeff")
        return list(csv.DictReader(exported.splitlines()))[::-1]

    def reported(self):
        """The report's figures for its whole period."""
        exported = self.page("/shops/demo/overview/report.csv").removeprefix("\ufeff")
        return next(csv.DictReader(exported.splitlines()))

    def waiting_approvals(self):
        return re.findall(r'href="(/shops/demo/inbox/\d+/)"', self.page("/shops/demo/inbox/"))


@contextmanager
def operating(stack, password, api_key):
    with httpx2.Client(base_url=stack.url, timeout=90, trust_env=False) as web:
        operator = Operator(web, api_key)
        operator.page("/login/")
        operator.submit("/login/", username="operator@demo.test", password=password)
        yield operator


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, timeout=900, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def install_release():
    """Returns the release's `keepword` command. Its virtual environment is kept in the cache folder."""
    git = ["git", "-C", CHECKOUT]
    if subprocess.run([*git, "cat-file", "-e", RELEASE], capture_output=True).returncode:
        pytest.skip(f"This checkout's git history lacks the released commit, {RELEASE[:7]}.")
    venv = cache_folder() / f"release-{RELEASE[:7]}-{sys.implementation.cache_tag}"
    if not (venv / "complete").exists():
        shutil.rmtree(venv, ignore_errors=True)
        run(sys.executable, "-m", "venv", venv)
        with tempfile.TemporaryDirectory(prefix="keepword-release-") as source:
            run("tar", "-x", input=run(*git, "archive", RELEASE), cwd=source)
            pip = [venv / "bin/python", "-I", "-m", "pip"]
            run(*pip, "install", "--requirement", "requirements.txt", ".", cwd=source)
        (venv / "complete").touch()
    return [venv / "bin/keepword"]


def exported_chain(stack, chain_id):
    return stack.run("receipts", "export", chain_id, text=False).stdout


def order_values(rows):
    """Leaves out the demo shop's own two orders."""
    return [tuple(row[column] for column in COLUMNS) for row in rows[2:]]


def place_orders(operator):
    """Ann's order is placed, Bob's waits for staff, and Cat's for Cat. Returns their chains' ids."""
    policy = "/shops/demo/policy/agents/support/"
    version = re.search(r'name="based_on" value="(\d+)"', operator.page(policy))[1]
    draft = json.dumps({"tools": {"create_order": STAFF_APPROVE_OVER_100}})
    operator.submit(policy, do="publish", based_on=version, draft=draft, reason="Check large orders")
    answers = [
        operator.relay("ann", "How much is the Lotus Tea?", "I'll take two", "yes"),
        operator.relay("bob", "How much is the Clay Teapot?", "I'll take three", "yes"),
        operator.relay("cat", "How much is the Lotus Tea?", "I'll take one"),
    ]
    assert [answer["calls"][-1]["status"] for answer in answers] == ["succeeded", "pending", "pending"]
    assert len(operator.waiting_approvals()) == 1
    return [answer["chain_id"] for answer in answers]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder, stack = tmp_path_factory.mktemp("released"), Stack(command=install_release())
    stack.environment.pop("PYTHONPATH", None)  # It could put this checkout's code before the release's.
    (folder / "teas.csv").write_text(CATALOGUE)
    with stack:
        stack.run("knowledge", "import", folder / "teas.csv", "--shop", "demo", "--wait")
        password, api_key = stack.sign_ins["operator"].password, stack.operator_key
        with operating(stack, password, api_key) as operator:
            chains = {chain_id: exported_chain(stack, chain_id) for chain_id in place_orders(operator)}
            orders = operator.orders()
        public_key = stack.run("receipts", "pubkey").stdout
        stack.run("backup", folder / "backup.zip")
        stack.stop()
        yield Released(stack, folder / "backup.zip", api_key, password, public_key, chains, orders)


@pytest.fixture(params=["home", "backup"])
def upgraded(request, released):
    """This checkout, running on the release's home or on a new home with its backup restored."""
    if request.param == "home":
        stack = released.stack
        stack.command, stack.environment = KEEPWORD, os.environ | stack.environment
    else:
        stack = Stack()
        restored = stack.run("restore", released.backup).stdout
        assert "Updated the tables to this release" in restored
        assert "Every chain verifies." in restored
    with stack:
        yield stack


def test_orders_receipts_knowledge_and_waiting_requests_survive_an_upgrade(released, upgraded, tmp_path):
    assert upgraded.run("receipts", "pubkey").stdout == released.public_key
    assert {name: exported_chain(upgraded, name) for name in released.chains} == released.chains
    found = json.loads(upgraded.run("knowledge", "search", "clay teapot", "--shop", "demo").stdout)
    assert (found["ranked"][0], found["confident"]) == ("POT-1", True)

    with operating(upgraded, released.password, released.api_key) as operator:
        columns = released.orders[0].keys()  # Later ones come after them.
        assert [dict([*row.items()][: len(columns)]) for row in operator.orders()] == released.orders
        assert order_values(operator.orders()) == [PLACED]

        [approval] = operator.waiting_approvals()
        assert "Approved." in operator.submit(approval, decision="once")
        assert "Approved." not in operator.submit(approval, decision="once")
        outcome = eventually(lambda: [each for each in operator.replies_to("bob") if each["text"] is None])
        assert [each["calls"] for each in outcome] == [[{"tool": "create_order", "status": "succeeded"}]]
        assert operator.waiting_approvals() == []

        assert operator.relay("cat", "yes")["calls"] == [{"tool": "create_order", "status": "succeeded"}]
        assert order_values(operator.orders()) == [PLACED, APPROVED, CONFIRMED]

        assert "97" in operator.relay("dan", "Is the Lotus Tea in stock?")["reply"]
        terms = operator.page("/shops/demo/orders/settings")
        assert "Not set up yet: Currency, Delivery details, Shipping, Ways to pay, Returns" in terms

        assert "Version 1" in operator.page("/shops/demo/agents/support/history/")
        assert 'value="10' in operator.page("/shops/demo/settings/budgets/")
        eventually(lambda: operator.reported()["orders"] == "5", 150)

    (tmp_path / "price.yaml").write_text(PRICE)
    upgraded.run("scenarios", "run", tmp_path / "price.yaml", "--shop", "demo", "--agent", "support")

    (tmp_path / "key.pem").write_text(released.public_key)
    for name, signed in released.chains.items():
        continued = exported_chain(upgraded, name)
        assert continued.startswith(signed)
        (tmp_path / "chain.jsonl").write_bytes(continued)
        upgraded.run("receipts", "verify", tmp_path / "chain.jsonl", "--key", tmp_path / "key.pem")
    assert "Faulty chains: 0." in upgraded.run("receipts", "inspect", "--shop", "demo").stdout
