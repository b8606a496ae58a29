"""Times the report's pages over a million messages, against a plain count of the same messages.

python -m benchmarks.reports [MESSAGES]

The messages are spread over 180 days, so a report of 90 days and the period before it cover them all.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

import psutil

from benchmarks.installation import temporary_installation

ROUNDS = 5
# The least that a report without summary rows would do: four of its figures, by day.
PLAIN_COUNT = """
SELECT (received_at AT TIME ZONE 'Asia/Ho_Chi_Minh')::date, count(DISTINCT conversation_id), count(*),
    sum(input_tokens + output_tokens), sum(cost)
FROM agents_turn JOIN agents_step ON turn_id = agents_turn.id GROUP BY 1
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("messages", nargs="?", type=int, default=1_000_000)
    if (size := parser.parse_args().messages) < 1_000:
        parser.error("give at least 1000 messages")
    with temporary_installation():
        _run(size)


def _run(size: int) -> None:
    from django.db import connection
    from django.test import Client
    from django.utils import timezone

    from agents.models import Sale, Visit
    from agents.reports import counting
    from benchmarks import reports_rows
    from console.prepared import execute

    shop, owner = reports_rows.fill(size)
    began = _processor_time()
    while counting.count_changed(seconds=60):
        execute("ANALYZE agents_visit, agents_countedconversation")  # As autovacuum would by now.
    print(
        f"{size:,} messages became {Visit.objects.count():,} conversations and {Sale.objects.count():,} "
        f"orders, in {_processor_time() - began:.0f} s of processor time\n",
        flush=True,
    )
    connection.cursor().execute("VACUUM ANALYZE")
    client = Client(headers={"host": "localhost"})
    client.force_login(owner)

    def get(address: str, **headers: str) -> None:
        if (
            status := client.get(f"/shops/{shop.slug}/overview/{address}", headers=headers).status_code
        ) != 200:
            raise RuntimeError(f"{address} answered {status}")

    quarter = f"since={timezone.localdate(timezone=shop.zone) - timedelta(89)}"
    cases: dict[str, Callable[[], object]] = {
        "A plain count of the messages": partial(execute, PLAIN_COUNT),
        "Overview, 30 days": partial(get, ""),
        "Overview, 90 days": partial(get, f"?{quarter}"),
        "Overview, a live refresh": partial(get, "", x_live="true"),
        "A figure's list, 90 days": partial(get, f"figure?figure=conversations&{quarter}"),
        "CSV, 90 days": partial(get, f"report.csv?{quarter}"),
        "Finding that nothing has changed": counting.count_changed,
    }
    rounds = [{name: _time(case) for name, case in cases.items()} for _ in range(ROUNDS)]
    print(f"{f'Median of {ROUNDS}, in ms':36}{'elapsed':>10}{'processor':>10}{'ratio':>8}")
    plain = 0.0
    for name in cases:
        elapsed, processor = (statistics.median(each[name][part] for each in rounds) for part in (0, 1))
        plain = plain or processor
        print(f"{name:36}{elapsed * 1000:10.0f}{processor * 1000:10.0f}{processor / plain:8.2f}")


def _time(case: Callable[[], object]) -> tuple[float, float]:
    processor, start = _processor_time(), time.perf_counter()
    case()
    return time.perf_counter() - start, _processor_time() - processor


def _processor_time() -> float:
    """Return the seconds that this process and PostgreSQL have run, parallel workers included."""
    seconds = time.process_time()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:4])  # Its own, and those of its children that have ended.
    return seconds


if __name__ == "__main__":
    main()
