"""Runs every benchmark, one after another and each in its own process."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

# With the labelled data that each reads, which is not in this repository.
BENCHMARKS = {
    "turns": None,
    "verify": None,
    "guard": "grounding/replies.jsonl",
    "browse": None,
    "reports": None,
    "products": None,
    "scenarios": None,
    "search": "retrieval",
}


def main() -> None:
    parser = argparse.ArgumentParser("make bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; all by default")
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled data")
    given = parser.parse_args()
    if unknown := set(given.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(unknown)}. Choose from {', '.join(BENCHMARKS)}.")
    if failed := [name for name in given.names or BENCHMARKS if not run(name, given.data)]:
        sys.exit(f"\nFailed: {', '.join(failed)}")


def run(name: str, data: Path) -> bool:
    """False if it broke. A missed target is a figure like any other."""
    print(f"\n== {name}", flush=True)
    inputs = [data / needed] if (needed := BENCHMARKS[name]) else []
    if inputs and not inputs[0].exists():
        print(f"Skipped: it reads {inputs[0]}. See docs/benchmarks.md, and name another folder with DATA=.")
        return True
    began = time.monotonic()
    done = subprocess.run([sys.executable, "-u", "-m", f"benchmarks.{name}", *inputs])
    print(f"({time.monotonic() - began:.0f} s)")
    return done.returncode == 0


if __name__ == "__main__":
    main()
