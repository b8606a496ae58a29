"""Checks each part of an installation, using this process's settings. It changes nothing."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from urllib.parse import unquote

from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from agents.llm.base import ModelError
from agents.llm.choice import default_endpoint
from agents.sandbox import backends
from audit import ledger
from audit.models import Chain
from audit.protocol.keys import fingerprint
from audit.signer import keyring
from console import startup, status
from console.database import require_database
from console.errors import Refusal
from console.shared_keys import check_secret_key
from console.status import Service
from knowledge import embedding

Check = Callable[[], Iterable[Service]]
"""A check of one part. It fails by raising `Refusal`."""

CHECK_SECONDS = 30
EMBED_SECONDS = 20
TRIAL_SECONDS = 90  # Models think, and a local one may have to be loaded first.
PGVECTOR = "SELECT installed_version FROM pg_available_extensions WHERE name = 'vector'"
PASSWORD = re.compile(r"://[^:/]*:(.+)@|password=([^\s&]+)")
MIN_SECRET = 4  # Redacting a shorter one would reveal it, through the gaps left in ordinary words.


def run_checks() -> Iterator[Service]:
    """Check the database, and then the other parts in parallel, since some of them use it."""
    found = [*_run_with_timeout(Database=database)]
    yield from found
    has_tables = all(each.tone != "bad" for each in found)
    yield from _run_with_timeout(
        Broker=broker,
        Sandbox=lambda: sandbox(has_tables),
        Model=lambda: model(has_tables),
        Embedder=embedder,
        Signer=lambda: signer(has_tables),
    )


def database() -> Iterator[Service]:
    require_database()
    with connection.cursor() as cursor:
        cursor.execute(PGVECTOR)
        vector = cursor.fetchone()
    update = startup.SET_UP if settings.DATABASE_URL else "Run `keepword migrate`"
    if vector is None:
        raise Refusal(f"It has no pgvector. Install that extension on its server. {update}.")
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys():
        raise Refusal("A later release has updated its tables. Install that release of Keepword.")
    if pending := executor.migration_plan(executor.loader.graph.leaf_nodes()):
        first = " If its role is no superuser, have one run `CREATE EXTENSION vector` first."
        raise Refusal(f"Migrations not applied: {len(pending)}. {update}.{'' if vector[0] else first}")
    check_secret_key()
    for found in status.database():
        yield replace(found, facts={**found.facts, "pgvector": vector[0], "Migrations": "all applied"})


def broker() -> Iterator[Service]:
    for found in status.broker():
        if found.name == "Broker" and found.tone == "bad":
            own = "Start it, or write KEEPWORD_BROKER_URL as redis://HOST:PORT/0."
            embedded = "`keepword up` starts it. If that is running, read logs/broker.log, and restart it."
            found = replace(found, advice=own if settings.BROKER_URL else embedded)
        yield found


def sandbox(has_tables: bool) -> Iterator[Service]:
    if settings.DOCKER_URL and not has_tables:
        from agents.sandbox.docker.engine import Engine

        with Engine(settings.DOCKER_URL, settings.DOCKER_CERTS).client():
            advice = "Mend the database, which a trial container needs."
            yield Service("Sandbox", "warn", "The engine answers", advice=advice)
        return
    probed = backends.probe()
    facts: dict[str, object] = {"Back end": backends.get_backend().label, "Shell": probed.shell}
    if unenforced := [limit for limit, how in vars(probed.enforced).items() if how is None]:
        facts["Not limited"] = ", ".join(unenforced)
    yield Service("Sandbox", "good", "A trial container ran", facts)


def model(has_tables: bool) -> Iterator[Service]:
    if not (settings.MODEL or has_tables):
        advice = "Mend the database, which says whether one is set."
        yield Service("Model", "warn", "Not tried", advice=advice)
        return
    endpoint = default_endpoint()
    if endpoint is None:
        advice = "For a language model, choose one under System, Model, or set KEEPWORD_MODEL."
        yield Service("Model", "good", "None is set, so the built-in router answers", advice=advice)
        return
    from agents.llm.trial import try_model

    try:
        trial = try_model(endpoint, TRIAL_SECONDS)
    except ModelError as error:
        variables = "KEEPWORD_MODEL, KEEPWORD_MODEL_URL and KEEPWORD_MODEL_KEY"
        raise Refusal(f"{error} See {variables if settings.MODEL else 'System, Model'}.") from None
    tone, state = "warn" if trial.warnings else "good", "It called a tool and answered after its result"
    yield Service("Model", tone, state, {"Name": endpoint.label}, " ".join(trial.warnings))


def embedder() -> Iterator[Service]:
    facts: dict[str, object] = {"Name": settings.EMBEDDER}
    if not embedding.is_ready():
        advice = (
            "Search goes by keywords until the ingest worker has fetched it. If this lasts, check "
            "KEEPWORD_EMBEDDER, the connection to huggingface.co, and that worker's log."
        )
        yield Service("Embedder", "bad", "Not downloaded", facts, advice)
        return
    vectors = embedding.current().embed(["A trial"], EMBED_SECONDS)
    yield Service("Embedder", "good", "It embedded a text", {**facts, "Dimensions": vectors.shape[1]})


def signer(has_tables: bool) -> Iterator[Service]:
    signed = Chain.objects.exclude(key="")
    used = set(signed.values_list("key", flat=True).distinct()) if has_tables else set()
    if not (settings.SIGNER_SOCKET or keyring.exists() or used):  # Reading the key would create it.
        advice = "The first `keepword up` makes one. If there was one, check KEEPWORD_HOME, or restore it."
        yield Service("Signer", "warn", f"No key in {settings.HOME.keys}", advice=advice)
        return
    fingerprints = [*map(fingerprint, ledger.public_keys())]
    if missing := used - set(fingerprints):
        raise Refusal(
            f"It lacks the key {min(missing)}, which chains are signed with. "
            "Restore every keys/signing*.pem to the home of whoever signs."
        )
    where = "daemon" if settings.SIGNER_SOCKET else "in process"
    yield Service("Signer", "good", "It has its keys", {"Runs": where, "Keys": len(fingerprints)})


def redact_secrets(text: str) -> str:
    """Remove the keys and passwords in KEEPWORD_* variables from a text.

    No message should hold one, but a key may have been pasted into the wrong variable.
    """
    ours = {name: value.strip() for name, value in os.environ.items() if name.startswith("KEEPWORD_")}
    secrets = {value for name, value in ours.items() if name.endswith(("_KEY", "_TOKEN"))}
    for value in ours.values():
        secrets |= {each for found in PASSWORD.findall(value) for each in (*found, *map(unquote, found))}
    for secret in sorted(secrets, key=len, reverse=True):
        # A password of "keepword" would otherwise show in the gaps that it left in the advice.
        if len(secret) >= MIN_SECRET and secret != "keepword":
            text = text.replace(secret, "…")
    return text


def _run_with_timeout(**checks: Check) -> Iterator[Service]:
    results: dict[str, list[Service]] = {}

    def run(name: str) -> None:
        try:
            results[name] = [*checks[name]()]
        except Refusal as refusal:
            results[name] = [Service(name, "bad", str(refusal))]
        except Exception as error:  # Its message may quote a password, so only its type is shown.
            state = f"It could not be tried ({type(error).__name__})"
            advice = "Check the KEEPWORD_* variables that name it, and that this user may reach it."
            results[name] = [Service(name, "bad", state, advice=advice)]
        connection.close()

    threads = {name: threading.Thread(target=run, args=[name], daemon=True) for name in checks}
    began = time.monotonic()
    for thread in threads.values():
        thread.start()
    for name, thread in threads.items():
        seconds = CHECK_SECONDS + TRIAL_SECONDS * (name == "Model")
        thread.join(max(0, began + seconds - time.monotonic()))
        advice = "If this machine is busy, try again. Otherwise restart that part, and check the way to it."
        yield from results.get(name) or [Service(name, "bad", f"No answer in {seconds} s", advice=advice)]
