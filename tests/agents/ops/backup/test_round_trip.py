"""Backups that are made and restored, with real servers."""

import os
import stat
import subprocess
import zipfile
from decimal import Decimal

import pytest
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from agents.llm.ceilings import set_ceiling
from agents.models import Rating, Reservation, Turn
from agents.models.budgets import Scope
from agents.ops.backup import create, restore
from agents.policy.presets import CUSTOMER_SERVICE
from agents.reports import counting
from agents.runtime import handoffs, profiles
from agents.runtime.agent_settings import Profile
from agents.sandbox import backends, lifecycle
from agents.sandbox.requests import Fetch
from agents.scenarios import comparing, suite
from agents.scenarios.schema import Scenario
from audit import inspection, ledger
from audit.models import Receipt
from audit.signer import local
from console import secrets
from console.alerts.models import Event
from console.changes import SYSTEM
from console.errors import Refusal
from console.home import Home
from console.models import Installation
from console.shared_keys import agree_on_secret_key
from tests.agents.drafts import save_draft
from tests.agents.ops.backup.test_workspaces import entry
from tests.servers.models import call
from tests.stack import KEEPWORD

pytestmark = pytest.mark.slow  # Each test restores a whole installation, from its first migration on.

FIRST_RELEASE = [
    ("agents", "0001_initial"),
    ("audit", "0002_append_only"),
    ("console", "0001_initial"),
    ("knowledge", "0001_initial"),
]


def rows():
    with connection.cursor() as cursor:
        tables = sorted(set(connection.introspection.table_names()) - {"django_migrations"})
        return {t: sorted(cursor.execute(f"SELECT t::text FROM {t} t").fetchall()) for t in tables}


def keepword(home, *arguments):
    environment = {**os.environ, "KEEPWORD_HOME": str(home.root)}
    return subprocess.run([*KEEPWORD, *arguments], env=environment, capture_output=True, text=True)


def test_everything_comes_back_and_goes_on(
    home, empty_installation, teas, shop, agent, rule, say, signed_in, settings, tmp_path
):
    settings.SECRET_KEY = settings.GIVEN_SECRET_KEY = "kept in a variable"
    merchant, sealed = signed_in("merchant"), secrets.seal("a token", bound_to="there")
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    say("How much is the Lotus Tea?").turn.photos.create(number=0, data=bytes(range(256)))
    say("I'll take two")
    local.rotate_key()
    workspace = home.workspaces / agent.full_name
    workspace.mkdir(parents=True)
    (workspace / "notes.txt").write_text("ghi chú")
    Installation.get()
    agree_on_secret_key()
    before, keys, said = rows(), ledger.public_keys(), []

    create.create_backup(tmp_path / "backup", said.append)

    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o600
    settings.GIVEN_SECRET_KEY = "another"
    with pytest.raises(Refusal, match="KEEPWORD_SECRET_KEY is not the key"):
        restore.restore_backup(tmp_path / "backup", print)
    settings.GIVEN_SECRET_KEY = ""
    with pytest.raises(Refusal, match="a secret key that is not here"):
        create.create_backup(tmp_path / "without", print)
    with empty_installation() as new:
        restore.restore_backup(tmp_path / "backup", said.append)
        settings.SECRET_KEY = new.secret_key()

        changed = [table for table, held in rows().items() if held != before[table]]
        assert changed == ["audit_custody", "console_installation"]  # The first notes that it was verified.
        assert "Every chain verifies." in "".join(said)
        assert (ledger.public_keys(), len(keys)) == (keys, 2)
        assert secrets.unseal(sealed, bound_to="there") == "a token"
        assert (new.workspaces / agent.full_name / "notes.txt").read_text() == "ghi chú"
        assert merchant.get("/shops/tea-house/overview/").status_code == 200
        assert ("create_order", "succeeded") in say("yes").calls
        assert inspection.inspect(shop).findings == {}
        with pytest.raises(DatabaseError, match="audit_receipt"), transaction.atomic():
            Receipt.objects.update(sequence=0)
        with pytest.raises(Refusal, match="already has tables"):
            restore.restore_backup(tmp_path / "backup", print)


def test_suites_drafts_budgets_reports_and_the_inbox_come_back(
    home, empty_installation, teas, shop, agent, rule, say, model, signed_in, tmp_path
):
    operator = signed_in("operator")
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    model.script = [call("create_order", items=[{"product": "Lotus Tea", "quantity": 1}])]
    say("One Lotus Tea")
    turn = say("yes").turn
    conversation = turn.conversation
    model.script = [call("transfer_to_human")]
    say("I want to talk to a person", customer="bob")
    Rating.objects.create(conversation=conversation, turn=turn, is_good=True, is_of_staff=False)
    handoffs.take_over(SYSTEM, conversation)
    set_ceiling(SYSTEM, shop, Scope.SHOP, Decimal(0))
    say("Hello", customer="cy")
    Reservation.objects.create(spends=[1, 2], dollars=1, tokens=1, is_priced=True, expires_at=timezone.now())
    save_draft(agent, Profile(name="Support", soul="Be brief."))
    suite.save(SYSTEM, shop, agent, Scenario(name="greets", turns=[{"say": "Hi"}]))
    comparing.start(profiles.candidate_of(profiles.draft_of(agent)))
    counting.count_changed()
    before = rows()
    new = "ceiling spend reservation rating storedscenario suiterun runresult comparison"
    new += " profiledraft countedconversation visit sale incident searchentry"
    tables = [*(f"agents_{name}" for name in new.split()), Event._meta.db_table]
    assert [table for table in tables if not before[table]] == []

    create.create_backup(tmp_path / "backup", print)
    with empty_installation():
        restore.restore_backup(tmp_path / "backup", print)

        changed = {table for table, held in rows().items() if held != before[table]}
        assert changed <= {"audit_custody", "console_installation"}
        assert counting.count_changed() == 0
        for page in ("overview", "inbox", "settings/budgets", "agents/support/draft"):
            assert operator.get(f"/shops/tea-house/{page}/").status_code == 200
        set_ceiling(SYSTEM, shop, Scope.SHOP, None)
        assert say("Hello", customer="di").reply == "I see."


def test_a_changed_receipt_leaves_nothing_behind_unless_it_is_accepted(
    home, empty_installation, edit_backup, say, tmp_path
):
    say("Hello")
    create.create_backup(tmp_path / "backup", print)
    held = zipfile.ZipFile(tmp_path / "backup").read("database/audit_receipt")
    changed = held.replace(b"success".hex().encode(), b"failure".hex().encode(), 1)
    forged, said = edit_backup(tmp_path / "backup", {"database/audit_receipt": changed}), []

    with empty_installation() as new:
        with pytest.raises(Refusal, match=r"Nothing was restored.*do not verify: 1"):
            restore.restore_backup(forged, print)
        assert (connection.introspection.table_names(), [*new.keys.iterdir()]) == ([], [])

        restore.restore_backup(forged, said.append, accept_broken_chains=True)
        assert ("Faulty chains: 1" in "".join(said), Turn.objects.count()) == (True, 1)


def test_the_first_releases_tables_are_migrated_and_its_waiting_order_goes_on(
    home, empty_installation, teas, shop, rule, say, tmp_path
):
    rule(**CUSTOMER_SERVICE.rules.model_dump())
    say("How much is the Lotus Tea?")
    assert say("I'll take two").calls == [("create_order", "pending")]
    said, executor = [], MigrationExecutor(connection)
    executor.migrate(FIRST_RELEASE)
    try:
        create.create_backup(tmp_path / "backup", print)
    finally:
        MigrationExecutor(connection).migrate(latest := executor.loader.graph.leaf_nodes())

    with empty_installation():
        restore.restore_backup(tmp_path / "backup", said.append)

        assert "Updated the tables to this release" in "".join(said)
        assert MigrationExecutor(connection).migration_plan(latest) == []
        assert ("create_order", "succeeded") in say("yes").calls
        assert inspection.inspect(shop).findings == {}


def test_a_docker_volume_is_restored_as_a_new_one(home, empty_installation, docker, agent, tmp_path):
    docker.write_workspace(
        agent.full_name, [entry("in", "dir"), entry("in/a.txt"), entry("b", "hard", "in/a.txt")]
    )
    create.create_backup(tmp_path / "backup", print)

    with empty_installation():
        restore.restore_backup(tmp_path / "backup", print)
        docker.discard(agent.full_name)

        assert lifecycle.send_request(agent, Fetch(path="b", root="/workspace", start=0)).data == b"data"
        owners = {info.uid for info, _ in backends.get_backend().read_workspace(agent.full_name, print)}
        assert owners == {1000}


def test_the_commands_take_a_home_to_an_embedded_database_and_back(home, say, tmp_path):
    say("Hello")
    create.create_backup(tmp_path / "first", print)
    new = Home(tmp_path / "new")
    new.keys.mkdir(parents=True)
    new.signing_key_file.write_text("left by a restore that was killed")
    new.restoring_mark.touch()

    restored = keepword(new, "restore", tmp_path / "first")
    saved = keepword(new, "backup", tmp_path / "second")

    assert "Every chain verifies." in restored.stdout, restored.stderr
    assert saved.returncode == 0, saved.stderr
    first, second = zipfile.ZipFile(tmp_path / "first"), zipfile.ZipFile(tmp_path / "second")
    for name in ("database/audit_receipt", "keys/signing.pem"):
        assert second.read(name) == first.read(name) != b""
