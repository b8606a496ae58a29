"""Runs the shipped retail scenarios four times each, and prints pass^1 and pass^4.

The built-in router answers, or the model that KEEPWORD_MODEL names. A trial stops at its first failed turn.
"""

import argparse
import random
from collections.abc import Sequence
from textwrap import indent
from typing import TYPE_CHECKING

from benchmarks.installation import temporary_installation

if TYPE_CHECKING:
    from agents.scenarios.results import ScenarioResult

SHOPS = ("demo", "clothes", "outdoor")
REPEATS = 4
TIMED_OUT = ("did not answer within", "ran out of time")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.scenarios", description=__doc__)
    parser.add_argument("--shop", choices=SHOPS, help="all of them by default")
    parser.add_argument(
        "--sample", type=int, metavar="N", help="the first N of each shop, shuffled with seed 0"
    )
    parser.add_argument("--transcripts", action="store_true", help="print every failed trial")
    given = parser.parse_args()
    with temporary_installation():
        from knowledge import embedding

        embedding.prepare()
        shops = [given.shop] if given.shop else SHOPS
        results = {shop: _run(shop, given.sample, given.transcripts) for shop in shops}
        print()
        results["all"] = [each for group in results.values() for each in group]
        for name, group in results.items():
            _summarize(name, group)


def _run(folder: str, sample: int | None, with_transcripts: bool) -> "list[ScenarioResult]":
    from agents.ops.demo import create_demo
    from agents.scenarios import junit, retail, runner
    from knowledge.search import vectors

    def report(result: "ScenarioResult") -> None:
        print(f"{result.passes}/{REPEATS} {folder}: {result.name}", flush=True)
        failed = [junit.transcript(each) for each in result.trials if with_transcripts and not each.passed]
        for transcript in dict.fromkeys(failed):
            print(indent(transcript, "    "), end="\n\n", flush=True)

    demo = create_demo() if folder == "demo" else None
    agent = demo.agents.get(slug="support") if demo else retail.open_shop(folder)
    vectors.embed_missing(agent.shop, agent.shop.records.count())
    scenarios = retail.scenarios_of(folder)
    if sample:
        random.Random(0).shuffle(scenarios)
    return runner.run(agent, scenarios[:sample], report, repeat=REPEATS, stops_at_failure=True)


def _summarize(name: str, results: "Sequence[ScenarioResult]") -> None:
    """Print the figures. A scenario with a timeout is left out of them, since that measures the machine."""
    from agents.scenarios.results import pass_at

    def timed_out(result: "ScenarioResult") -> bool:
        return any(words in why for each in result.trials for why in each.failures for words in TIMED_OUT)

    judged = [each for each in results if not timed_out(each)]
    figures = "".join(f"  pass^{k} {pass_at(k, judged):.1%}" for k in (1, REPEATS) if judged)
    print(f"{name:8}{len(judged):3} scenarios{figures}  ({len(results) - len(judged)} more timed out)")


if __name__ == "__main__":
    main()
