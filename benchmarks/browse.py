"""Times the audit pages over ten thousand receipts and over a million, each in a temporary home of its own.

python -m benchmarks.browse [SMALL LARGE]

Each size has its own process and PostgreSQL, so the small one's tables and indexes really are small. They
take turns at each request, so that other load on the machine hits both alike.
"""

import argparse
import multiprocessing
import statistics
import time
from multiprocessing.connection import Connection
from unittest.mock import patch

from benchmarks.installation import temporary_installation

ROUNDS = 9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 1_000_000])
    sizes = parser.parse_args().sizes
    if len(sizes) != 2 or min(sizes) < 1_000:
        parser.error("give two sizes of at least 1000, or none")
    pipes = [multiprocessing.Pipe() for _ in sizes]
    for size, (_, theirs) in zip(sizes, pipes, strict=True):
        multiprocessing.get_context("spawn").Process(target=_serve, args=(size, theirs)).start()
        theirs.close()
    servers = [ours for ours, _ in pipes]
    try:
        _report(sizes, servers)
    finally:
        for server in servers:
            server.close()


def _report(sizes: list[int], servers: list[Connection]) -> None:
    cases, _ = (server.recv() for server in servers)  # Each answers once it is filled.
    print(f"Median of {ROUNDS} in ms, with the rows shown and the queries made\n")
    print(f"{'':38}{sizes[0]:>20,}{sizes[1]:>20,}{'ratio':>8}")
    for case in cases:
        rounds = [[_ask(server, case) for server in servers] for _ in range(ROUNDS + 1)][1:]
        small, large = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
        cells = [
            f"{ms:.0f} ({rows}, {queries})"
            for ms, (_, rows, queries) in zip((small, large), rounds[0], strict=True)
        ]
        print(f"{case:38}{cells[0]:>20}{cells[1]:>20}{large / small:8.1f}", flush=True)


def _ask(server: Connection, case: str) -> tuple[float, int, int]:
    server.send(case)
    answer: tuple[float, int, int] = server.recv()
    return answer


def _serve(size: int, asker: Connection) -> None:
    with temporary_installation():
        from django.db import connection
        from django.test import Client
        from django.test.utils import CaptureQueriesContext

        from audit import verification
        from benchmarks import browse_rows

        # Each row has a copy of one receipt's bytes, so its signature holds but its columns never match.
        patch.object(verification, "_differs", return_value=None).start()
        shop, auditor = browse_rows.fill(size)
        client, cases = Client(headers={"host": "localhost"}), browse_rows.cases(shop, size)
        client.force_login(auditor)
        asker.send([*cases])
        while True:
            try:
                address = cases[asker.recv()]
            except EOFError:
                return
            with CaptureQueriesContext(connection) as queries:
                start = time.perf_counter()
                response = client.get(address)
                milliseconds = (time.perf_counter() - start) * 1000
            if response.status_code != 200:
                raise RuntimeError(f"{address} answered {response.status_code}")
            rows = response.content.count(b'class="row-link') + response.content.count(b'<li id="receipt-')
            asker.send((milliseconds, rows, len(queries)))


if __name__ == "__main__":
    main()
