"""Scores the guard on a labelled file, and times a check: `python -m benchmarks.guard FILE`.

Lines are as for `keepword guard check`, with a `label` of "grounded" or "ungrounded", and perhaps a `lang`.
"""

import argparse
import json
import statistics
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from agents.grounding import check
from agents.grounding.cases import Case
from agents.grounding.transcripts import numbered_lines, parse_line

HOSTILE = (
    "I have cancelled ",
    "đã hủy và ",
    "a",
    "1.",
    "(",
    '"',
    "$1 ",
    "Done. ",
    "da ",
    "x_1(",
    "order 1042, ",
)
LENGTHS = (5_000, 20_000)


def score(path: Path, *, show: bool) -> list[Case]:
    counts: dict[str, Counter[tuple[bool, bool]]] = {"all": Counter()}
    cases, times = [], []
    check(Case((), (), "", (), ""))  # Loads the languages.
    with path.open("rb") as file:
        for _, raw in numbered_lines(file):
            labels, case = json.loads(raw), parse_line(raw).case()
            started = time.process_time()
            finding = check(case)
            times.append((time.process_time() - started) * 1000)
            cases.append(case)
            false = labels["label"] == "ungrounded"
            for group in ("all", labels.get("lang", "?").partition("-")[0]):
                counts.setdefault(group, Counter())[false, bool(finding)] += 1
            if show and false != bool(finding):
                print(labels.get("id"), f"blocked: {finding.reason}" if finding else "missed")
    print(f"{'':6}{'false claims caught':>24}{'good replies blocked':>24}")
    for group, count in counts.items():
        print(f"{group:6}{_share(count, false=True):>24}{_share(count, false=False):>24}")
    p95 = sorted(times)[int(len(times) * 0.95)]
    print(f"\nProcessor time of a check: median {statistics.median(times):.2f} ms, p95 {p95:.2f} ms.")
    return cases


def growth(case: Case) -> None:
    """Four times the text should take about four times as long."""
    worst = []
    for length in LENGTHS:
        times = []
        for unit in HOSTILE:
            text = (unit * length)[:length]
            started = time.process_time()
            check(replace(case, user=text + "?", reply=text))
            times.append((time.process_time() - started) * 1000)
        print(f"Worst hostile request and reply, each of {length:,} characters: {max(times):.0f} ms.")
        worst.append(max(times))
    print(f"{LENGTHS[1] // LENGTHS[0]} times the text takes {worst[1] / worst[0]:.1f} times as long.")


def _share(count: Counter[tuple[bool, bool]], *, false: bool) -> str:
    flagged, total = count[false, True], count[false, True] + count[false, False]
    return f"{flagged} of {total} ({flagged / total:.1%})" if total else "none"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--show", action="store_true", help="list the wrong verdicts")
    options = parser.parse_args()
    growth(score(options.file, show=options.show)[0])
