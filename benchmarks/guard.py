"""Scores the guard on a labelled file, and times a check: `python -m benchmarks.guard FILE`.

Lines are as for `keepword guard check`, with a `label` of "grounded" or "ungrounded", and perhaps a `lang`
and a `kind`, "fact" or "promise". `--verdicts` scores that command's output, so it can measure a reader.
"""

import argparse
import json
import statistics
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from agents.grounding import check
from agents.grounding.cases import Case
from agents.grounding.transcripts import parse_line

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


def score(path: Path, verdicts: Path | None, *, show: bool) -> None:
    lines = path.read_bytes().splitlines()
    cases = [parse_line(raw).case() for raw in lines]
    reasons = _read_verdicts(verdicts) if verdicts else _check_all(cases)
    counts: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    for labels, reason in zip(map(json.loads, lines), reasons, strict=True):
        is_false = labels["label"] == "ungrounded"
        fault = labels["kind"] if labels.get("kind") in ("fact", "promise") else "action"
        kind = fault if is_false else "good"
        for group in ("all", labels.get("lang", "?").partition("-")[0]):
            counts[group][kind, bool(reason)] += 1
        if show and is_false != bool(reason):
            print(labels.get("id"), f"blocked: {reason}" if reason else "missed")
    kinds = sorted({kind for kind, _ in counts["all"]})
    print("Withheld", *(f"{kind:>22}" for kind in kinds))
    for group, count in counts.items():
        print(f"{group:8}", *(f"{_share(count, kind):>22}" for kind in kinds))
    growth(cases[0])


def _check_all(cases: list[Case]) -> list[str]:
    """Return why each case is withheld, or "", and print how long a check takes."""
    check(cases[0])  # Loads the languages.
    reasons, times = [], []
    for case in cases:
        started = time.process_time()
        finding = check(case)
        times.append((time.process_time() - started) * 1000)
        reasons.append(finding.reason if finding else "")
    p95 = sorted(times)[int(len(times) * 0.95)]
    print(f"Processor time of a check: median {statistics.median(times):.2f} ms, p95 {p95:.2f} ms.")
    return reasons


def _read_verdicts(path: Path) -> list[str]:
    verdicts = map(json.loads, path.read_bytes().splitlines())
    return [each["reason"] if each["verdict"] == "ungrounded" else "" for each in verdicts]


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


def _share(count: Counter[tuple[str, bool]], kind: str) -> str:
    flagged, total = count[kind, True], count[kind, True] + count[kind, False]
    return f"{flagged} of {total} ({flagged / total:.1%})" if total else "none"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--show", action="store_true", help="list the wrong verdicts")
    parser.add_argument("--verdicts", type=Path, help="what `keepword guard check --reader` printed")
    options = parser.parse_args()
    score(options.file, options.verdicts, show=options.show)
