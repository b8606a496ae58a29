"""Sends messages to Keepword while its parts are killed, and exits with 1 if it broke a promise."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from random import Random, randrange

from console.errors import Refusal
from tests.chaos import chat_checks, chats, checks, records
from tests.chaos.cluster import TARGETS, WORKERS, Cluster
from tests.chaos.customers import PATIENCE_SECONDS, Customers, Message, plan
from tests.chaos.shop import SERVICES
from tests.chaos.unreliable import Bank, Model, Store, messaging

MAX_AWAY_SECONDS = 2
CHAT_SHARE = 0.25  # So many messages and presses come by webhook, for each that comes through the API.


def schedule(seed, messages, kills):
    """Plans each kill just after a random message is sent, so that all fall under load on any machine."""
    random = Random(f"{seed} kills")
    targets = random.sample([*islice(cycle(TARGETS), kills)], kills)
    moments = sorted(random.randint(1, messages) for _ in targets)
    return [
        (
            sent,
            random.uniform(0, 0.3),
            target,
            random.choice(TARGETS[target]),
            random.uniform(0, MAX_AWAY_SECONDS),
        )
        for sent, target in zip(moments, targets, strict=True)
    ]


def run_kills(cluster, customers, kills, *others):
    for number, (sent, delay, _, name, away) in enumerate(kills, 1):
        while len(customers.sent) < sent:
            cluster.restart_due()
        time.sleep(delay)
        cluster.kill(name, away)
        print(
            f"{time.strftime('%T')} kill {number}: {name}, after {len(customers.sent)} messages", flush=True
        )
    while not (all(each.are_done for each in (customers, *others)) and cluster.is_ready()):
        cluster.restart_due()


def find_stuck(cluster, customers, model):
    """Asks questions until the model has heard from each worker. Returns those that it has not."""
    began = time.monotonic()
    while stuck := [name for name in WORKERS if model.heard_at.get(name, 0) < began]:
        if time.monotonic() > began + PATIENCE_SECONDS:
            break
        name = f"probe{len(customers.sent)}"
        customers.begin([[[Message(name, name, "builtin", "ask")]]], at_once=1)
        run_kills(cluster, customers, [])
    return stuck


def run(folder, seed, messages, kills):
    with ExitStack() as stack:
        model, store, bank, *services = map(
            stack.enter_context,
            [Model(seed, messages), Store(seed, messages), Bank(seed)]
            + [messaging(each, seed, messages) for each in SERVICES],
        )
        cluster = stack.enter_context(Cluster(folder, model.url, services))
        key, password, paths = cluster.open(store.url, bank.url)
        bank.notice_url = cluster.url + paths["bank"]
        chatting = chats.Chats(seed, cluster, services, paths)
        customers, probes = Customers(cluster.url, key, bank), Customers(cluster.url, key, bank)
        stuck = find_stuck(cluster, probes, model)  # So that the first kills find the workers at work.
        planned, began = schedule(seed, messages, kills), time.monotonic()
        customers.begin(plan(seed, messages))
        chatting.begin(chats.plan(seed, messages * CHAT_SHARE))
        run_kills(cluster, customers, planned, chatting)
        seconds = time.monotonic() - began
        stuck += find_stuck(cluster, probes, model)
        found = records.read(cluster, password, customers.sent, model, store, bank, stuck)
        in_chats = records.read_chats(cluster, password, chatting.written, services)
    waits = sorted(each.answered_at - each.sent_at for each in found.messages if each.replies) or [0]
    print(f"\nSeed {seed}: {len(found.messages)} messages and {len(planned)} kills in {seconds:.0f} s")
    print(f"Wait for a reply: median {waits[len(waits) // 2]:.1f} s, longest {waits[-1]:.0f} s")
    _tally("Kills", Counter(target for _, _, target, _, _ in planned))
    _tally("Requests to the model", model.moods)
    _tally("Requests sent again after", customers.setbacks)
    _tally("Replies", checks.endings(found))
    _tally("Apologies", Counter(turn.trouble[:40] for turn in found.turns if turn.trouble))
    _tally("Orders", Counter(order.store for order in found.orders))
    _tally("Cancellations", Counter(order.store for order in found.orders if order.cancellations))
    print(f"Transfers: {len(found.transfers)}")
    _tally("Notices of them answered with", bank.notices)
    print(f"Unknown calls: {len([*checks.unknown_calls(found)])}")
    print(f"Receipts: {sum(map(len, found.chains.values()))} in {len(found.chains)} chains")
    _describe_chats(chatting, in_chats)
    faults = checks.faults(found) | chat_checks.faults(in_chats)
    for name, breaches in faults.items():
        print(f"{len(breaches):5} {name}  {', '.join(breaches[:10])}".rstrip())
    return not any(faults.values())


def _describe_chats(chatting, found):
    print(f"In chats: {len(found.written)} messages and {len(found.orders)} orders")
    _tally("Presses", chatting.presses)
    _tally("Webhooks", chatting.webhooks)
    unsent = sum(each.is_shown_unsent for each in found.turns)
    print(f"Replies in chats: {len(found.turns)}, of which {unsent} are shown as unsent\n")


def _tally(title, counts):
    print(f"{title}: {', '.join(f'{name} {number}' for name, number in counts.most_common()) or 'none'}")


def main():
    parser = argparse.ArgumentParser("make chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=randrange(10**6))
    parser.add_argument("--messages", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=100)
    given = parser.parse_args()
    if not (1 <= given.messages <= 100_000 and 0 <= given.kills <= 10_000):
        parser.error("MESSAGES is 1 to 100,000, and KILLS 0 to 10,000.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="keepword-chaos-")).resolve()
    print(f"Seed {given.seed}, in {folder}", flush=True)
    try:
        if not run(folder, given.seed, given.messages, given.kills):
            sys.exit(f"\nFailed. The logs and the database are kept in {folder}")
    except Refusal as refusal:
        sys.exit(str(refusal))
    except KeyboardInterrupt:
        shutil.rmtree(folder)
        sys.exit(128 + signal.SIGINT)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
