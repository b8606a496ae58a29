"""Measures search beside the usual recipe, with the same embedder, in a temporary home.

python -m benchmarks.search FOLDER [growth] [quality] [mixed] [answers] [speed]

FOLDER holds a folder for each set, with corpus.csv (its `id` column is the key) and queries*.jsonl, whose
lines are {"query": "...", "relevant": ["id", ...]}. `answers` reads the sample shops' files from
`catalogues`, a folder beside FOLDER.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

from benchmarks.installation import temporary_installation

PARTS = ("growth", "quality", "mixed", "answers", "speed")  # Growth reads the peak memory, so it goes first.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help="all of them by default")
    arguments = parser.parse_args()
    corpora = sorted(arguments.folder.glob("*/corpus.csv"))
    if not corpora:
        parser.error(f"{arguments.folder} has no folder with a corpus.csv")
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    with temporary_installation():
        _run(corpora, arguments.parts or PARTS)


def _run(corpora: list[Path], parts: list[str]) -> None:
    from django.conf import settings

    from benchmarks import search_answers, search_quality, search_speed
    from benchmarks.search_documents import as_document, read_policies
    from benchmarks.search_sets import read_set
    from knowledge import embedding

    sets = [read_set(corpus) for corpus in corpora]
    documents = [read_policies("en"), read_policies("vi")]
    documents += [as_document(each) for each in sets if each.name.startswith("xquad")]
    reports: dict[str, Callable[[], None]] = {
        "growth": lambda: search_speed.growth(sets),
        "quality": lambda: search_quality.report(sets + documents),
        "mixed": lambda: search_quality.mixed(sets + documents),
        "answers": lambda: search_answers.report(corpora[0].resolve().parents[2] / "catalogues"),
        "speed": lambda: search_speed.latency(sets),
    }
    embedding.prepare()
    print(f"Embedder: {settings.EMBEDDER}")
    for part in parts:
        reports[part]()


if __name__ == "__main__":
    main()
