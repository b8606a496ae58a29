"""Turns whose receipts a real daemon writes, under a database role of its own."""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest
from django.conf import settings as configured
from django.db import ProgrammingError, connection, transaction

from agents import tasks
from agents.models import Turn
from agents.policy.presets import CUSTOMER_SERVICE
from agents.runtime.erasure import customers
from agents.runtime.turn import MAX_ATTEMPTS, answer_waiting
from agents.tools import all_tools
from agents.tools.base import Tool
from audit import evidence, inspection, ledger
from audit import tasks as audit_tasks
from audit.imports import importer
from audit.models import Receipt
from audit.protocol.bundle import verify_bundle
from audit.protocol.keys import public_pem
from audit.signer import RemoteSigner, keyring, roles
from audit.verification import verify_chain
from console import installation
from console.changes import SYSTEM
from console.errors import Refusal
from console.models import Problem
from tests.agents.crashes import Killed, expire_leases
from tests.agents.customers import AS_THUY, TRACES, create_customer_history, tables_containing
from tests.audit.chains import append, write_chain
from tests.servers.models import Raw, Say, call

pytestmark = pytest.mark.django_db(transaction=True)

ORDER = call("create_order", items=[{"product": "Lotus Tea", "quantity": 1}])
SIGNER, WORKER, STRANGER = 61001, 61002, 61003
# The checkout may lie where only root can read, so each program becomes its user once it has loaded.
AS_USER = """
import os, sys, django
django.setup()
import audit.management.commands.signer, audit.ledger, console.cli, encodings.utf_16_be
from django.db import connection
connection.ensure_connection()
connection.close()
user = int(sys.argv.pop(1))
if user != os.geteuid():
    os.setgroups([]), os.setgid(user), os.setuid(user)
"""
TRIES = """
for attempt in (
    lambda: open(sys.argv[1]).read(),
    lambda: connection.cursor().execute("INSERT INTO audit_receipt DEFAULT VALUES"),
    lambda: connection.cursor().execute("ALTER TABLE audit_receipt DISABLE TRIGGER never_changed"),
    lambda: len(audit.ledger.public_keys()),
):
    try:
        print(attempt())
    except Exception as error:
        print(str(error).splitlines()[0])
"""


class Daemon:
    def __init__(self, folder):
        self.home, self.socket = folder / "signer", str(folder / "signer" / "socket")
        self.user = SIGNER if os.geteuid() == 0 else os.geteuid()
        keyring.signing_keys()
        shutil.copytree(configured.HOME.signing_key_file.parent, self.home / "keys")
        for path in (self.home, *self.home.rglob("*")):
            os.chown(path, self.user, -1)

    def environment(self, role):
        database = f"host={configured.HOME.sockets} user={role} dbname={connection.settings_dict['NAME']}"
        ours = {"HOME": str(self.home), "SIGNER_SOCKET": self.socket, "DATABASE_URL": database}
        return {**os.environ, "DJANGO_SETTINGS_MODULE": "console.settings"} | {
            f"KEEPWORD_{name}": value for name, value in ours.items()
        }

    def start(self):
        allowed = ["--allow", str(os.geteuid()), "--allow", str(WORKER)]
        command = [sys.executable, "-c", f"{AS_USER}\nconsole.cli.main()", str(self.user), "signer", *allowed]
        self.process = subprocess.Popen(
            command, env=self.environment("signer"), stdout=subprocess.PIPE, text=True
        )
        assert "listens" in self.process.stdout.readline()

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture(scope="module")
def running(django_db_setup, django_db_blocker):
    folders = {configured.HOME.root, configured.HOME.sockets}
    with django_db_blocker.unblock(), tempfile.TemporaryDirectory() as folder:
        with suppress(ProgrammingError):
            connection.cursor().execute("CREATE ROLE workers LOGIN; CREATE ROLE signer LOGIN")
        roles.grant("workers", "signer")
        for each in (*folders, Path(folder)):
            each.chmod(0o711)  # So that other users reach the test's database.
        daemon = Daemon(Path(folder))
        daemon.start()
        yield daemon
        daemon.kill()
        for each in folders:
            each.chmod(0o700)


@pytest.fixture(autouse=True)
def daemon(running, settings, transactional_db):
    """This process is a worker: it has the workers' role, and forwards to the daemon."""
    settings.SIGNER_SOCKET = running.socket
    with as_role("workers"):
        yield running


@contextmanager
def as_role(role):
    options = connection.settings_dict["OPTIONS"]
    before = options["user"]
    for user in (role, before):
        connection.close()
        connection.close_pool()
        options["user"] = user
        if user == role:
            yield


def test_an_order_is_taken_with_receipts_that_only_the_daemon_can_write(
    rule, teas, model, say, shop, signed_in
):
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    model.script = [ORDER]
    say("One tea")

    placed = say("yes")
    audit_tasks.seal(shop.pk)

    assert placed.calls == [("create_order", "succeeded")]
    action = json.loads(bytes(placed.turn.reply.receipt.line))["credentialSubject"]["action"]
    assert (action["peer_credential"]["pid"], inspection.inspect(shop).findings) == (os.getpid(), {})
    assert "role can only read them" in signed_in("auditor").get("/shops/tea-house/audit/integrity/").text
    with pytest.raises(ProgrammingError, match="permission denied"):
        shop.chains.update(length=999)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start programs as two other users")
def test_a_worker_of_another_user_can_neither_read_the_key_nor_write_and_a_stranger_is_turned_away(daemon):
    def attempts(user):
        command = [sys.executable, "-c", AS_USER + TRIES, str(user), daemon.home / "keys" / "signing.pem"]
        done = subprocess.run(command, env=daemon.environment("workers"), capture_output=True, text=True)
        return done.stdout.splitlines() or pytest.fail(done.stderr)

    key, insert, trigger, served = attempts(WORKER)

    assert Path(f"/proc/{daemon.process.pid}/status").read_text().count(f"\t{SIGNER}") >= 8
    assert ("Permission denied" in key, "permission denied" in insert, "must be owner" in trigger) == (
        True,
    ) * 3
    assert served == "1"
    assert f"does not serve user {STRANGER}" in attempts(STRANGER)[-1]


def test_while_it_is_down_no_tool_runs_and_no_message_is_lost(
    daemon, teas, model, send, shop, signed_in, monkeypatch
):
    operator, ran = signed_in("operator"), []
    search = all_tools()["search_knowledge"]
    monkeypatch.setattr(search, "run", lambda *given: ran.append(1) or type(search).run(search, *given))
    both = Say(calls=[("search_knowledge", {"query": "tea"}), *ORDER.calls])
    model.script = [lambda _: daemon.kill() or both, Say("First."), Say("Second.")]
    first = send("One tea")
    tasks.answer(first.conversation_id)
    send("Thanks")

    for _ in range(MAX_ATTEMPTS + 1):
        tasks.answer(first.conversation_id)
    audit_tasks.watch_signer()

    assert (ran, shop.orders.count(), Turn.objects.filter(answered_at=None).count()) == ([], 0, 2)
    assert "The signer does not answer" in operator.get("/shops/tea-house/overview/").text
    refused = operator.post("/shops/tea-house/settings/keys/", {"name": "New", "role": "operator"})
    assert (refused.status_code, shop.api_keys.count()) == (503, 0)
    daemon.start()
    tasks.answer(first.conversation_id)
    audit_tasks.watch_signer()
    placed = "Order 1001 is placed: 1 × Lotus Tea. Total: $12.50."
    assert [turn.reply.text for turn in Turn.objects.order_by("pk")] == [f"First.\n\n{placed}", "Second."]
    assert (ran, shop.orders.count(), shop.problems.count()) == ([1], 1, 0)


def test_a_worker_killed_just_after_any_acknowledgement_neither_repeats_nor_misreports(
    rule, teas, model, send, shop, monkeypatch
):
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    real = RemoteSigner.append
    for fatal in range(1, 9):
        model.script, appended = [ORDER], count(1)

        def dying(self, entry, fatal=fatal, appended=appended):
            receipt = real(self, entry)
            if next(appended) == fatal:
                raise Killed
            return receipt

        monkeypatch.setattr(RemoteSigner, "append", dying)
        for text in ("One tea", "yes"):
            turn = send(text, conversation=str(fatal))
            with suppress(Killed):
                answer_waiting(turn.conversation_id)
            expire_leases()
            answer_waiting(turn.conversation_id)

        chain = Turn.objects.get(pk=turn.pk).conversation.chain
        assert (verify_chain(chain).valid, chain.length, shop.orders.count()) == (True, 8, fatal)
        assert f"Order {1000 + fatal} is placed" in Turn.objects.get(pk=turn.pk).reply.text


def die_once_signed(monkeypatch, turn, request):
    real = RemoteSigner.append

    def dying(self, entry):
        receipt = real(self, entry)
        if entry.request_id.endswith(request):
            raise Killed
        return receipt

    with monkeypatch.context() as patch:
        patch.setattr(RemoteSigner, "append", dying)
        with pytest.raises(Killed):
            answer_waiting(turn.conversation_id)
    expire_leases()


def test_nothing_is_done_behind_an_apology_that_is_signed_already(teas, model, send, shop, monkeypatch):
    model.script = [Raw(400), ORDER]
    turn = send("One tea")
    die_once_signed(monkeypatch, turn, "reply")

    answer_waiting(turn.conversation_id)

    assert (turn.reply.text.startswith("Sorry"), shop.orders.count()) == (True, 0)


def test_staff_learn_the_cause_of_an_apology_that_was_signed_as_its_worker_died(model, send, monkeypatch):
    model.script = [Raw(400)]
    turn = send("Hello")
    die_once_signed(monkeypatch, turn, "reply")

    answer_waiting(turn.conversation_id)

    assert turn.reply.trouble.startswith("The model answered 400")
    assert Problem.objects.filter(title__endswith="could not answer").exists()


def test_a_call_that_died_between_its_intent_and_its_start_is_run(teas, model, send, shop, monkeypatch):
    monkeypatch.setattr(type(all_tools()["create_order"]), "read_back", Tool.read_back)
    model.script = [ORDER]
    turn = send("One tea")
    die_once_signed(monkeypatch, turn, "intent")

    answer_waiting(turn.conversation_id)

    assert ([each.result.status for each in turn.calls], shop.orders.count()) == (["succeeded"], 1)


def test_eight_writers_never_fork_a_chain(shop):
    chain = write_chain(shop, 0)

    def write(number):
        append(chain, str(number // 2))
        connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(80)))

    chain.refresh_from_db()
    assert (verify_chain(chain).valid, chain.receipts.count()) == (True, 40)


def test_a_shop_whose_creation_was_rolled_back_can_be_created_again():
    with suppress(Killed), transaction.atomic():
        installation.create_shop(SYSTEM, "second-try", "Second", "UTC")
        raise Killed

    shop = installation.create_shop(SYSTEM, "second-try", "Second", "UTC")

    assert verify_chain(shop.chains.get()).valid


def test_the_daemon_refuses_what_it_does_not_understand_and_a_second_one_does_not_start(daemon, shop):
    before = Receipt.objects.count()
    for method, arguments in [
        ("rotate", {}),
        ("append", {"entry": {"chain": 1}}),
        ("seal", {"shop_id": "x"}),
    ]:
        with pytest.raises(Refusal, match="cannot do that"):
            RemoteSigner(daemon.socket)._call(method, **arguments)
    command = [sys.executable, "-m", "console", "signer"]
    second = subprocess.run(command, env=daemon.environment("signer"), capture_output=True, text=True)

    assert (second.returncode, "already listens" in second.stderr) == (2, True)
    assert (Receipt.objects.count(), len(ledger.public_keys())) == (before, 1)


def test_a_worker_erases_bundles_and_imports(rule, teas, model, say, send, shop):
    customer, keys = create_customer_history(rule, model, say), ledger.public_keys()
    chain = send("zebra, unanswered", **AS_THUY).conversation.chain

    customers.erase(SYSTEM, customer)
    made = evidence.bundle_order(SYSTEM, shop, 1001)
    imported = importer.import_file(
        SYSTEM, shop, b"\n".join(ledger.lines(chain)), public_pem(keys[0]).encode()
    )
    importer.remove(SYSTEM, imported.chains[0])

    assert tables_containing(TRACES) == set()
    assert inspection.inspect(shop).findings == {}
    assert verify_bundle(io.BytesIO(made.data), keys).valid
    assert not imported.broken
