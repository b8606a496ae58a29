"""Latency beside the recipe, and growth with the data, on made-up records with random vectors."""

import random
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from unittest.mock import patch

import numpy as np

from benchmarks.search_recipe import Recipe
from benchmarks.search_sets import RetrievalSet, publish, text_of
from console.models import Shop
from knowledge import embedding
from knowledge.embedding.base import Vectors, unit_vectors
from knowledge.layouts.entries import Entry
from knowledge.search import search, vectors

SMALL, LARGE = 10_000, 100_000
QUERIES = 200


def latency(sets: Sequence[RetrievalSet]) -> None:
    print(f"\np95 at {SMALL:,} records, query embedding included, straight after the import.\n")
    print(f"{'':12}{'ours':>10}{'recipe, exact':>22}{'recipe, HNSW':>22}")
    for each in sets:
        entries = list(_made_up([each], SMALL))
        keys, texts = [entry.key for entry in entries], [text_of(entry) for entry in entries]
        table = _random_embedder()(texts)
        exact, hnsw = (Recipe(f"{each.name}-{kind}", keys, texts, table) for kind in ("exact", "hnsw"))
        hnsw.add_hnsw()
        shop = _import(f"speed-{each.name}", iter(entries))
        ours, *theirs = _p95([partial(search, shop), partial(_ask, exact), partial(_ask, hnsw)], [each])
        columns = "".join(f"{p95:.1f} ms, ratio {ours / p95:.2f}".rjust(22) for p95 in theirs)
        print(f"{each.name:12}{ours:7.1f} ms{columns}", flush=True)


def growth(sets: Sequence[RetrievalSet]) -> None:
    shops, seconds, megabytes = [], [], []
    for size in (SMALL, LARGE):
        start = time.perf_counter()
        shops.append(_import(f"growth-{size}", _made_up(sets, size)))
        seconds.append(time.perf_counter() - start)
        megabytes.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)
    milliseconds = _p95([partial(search, shop) for shop in shops], sets)
    print(f"\n{'Records':26}{SMALL:10,}{LARGE:10,}{'ratio':>8}")
    rows = {"Indexing, s": seconds, "Peak memory so far, MB": megabytes, "Search p95, ms": milliseconds}
    for name, (small, large) in rows.items():
        print(f"{name:26}{small:10.1f}{large:10.1f}{large / small:8.1f}")


def _made_up(sets: Sequence[RetrievalSet], size: int) -> Iterator[Entry]:
    """Numbered copies, so that each word is as common as it is in the sets."""
    originals = cycle([entry for each in sets for entry in each.entries])
    for number, entry in enumerate(islice(originals, size)):
        yield entry.model_copy(update={"key": str(number), "title": f"{entry.title} N{number}"})


def _random_embedder() -> Callable[[Sequence[str]], Vectors]:
    generator = np.random.default_rng(0)
    dimensions = len(embedding.embed_query("size"))
    return lambda texts: unit_vectors(generator.standard_normal((len(texts), dimensions), dtype=np.float32))


def _import(slug: str, entries: Iterator[Entry]) -> Shop:
    shop = publish(slug, entries)
    with patch.object(embedding.current(), "embed", _random_embedder()):
        vectors.embed_missing(shop, LARGE)
    return shop


def _ask(recipe: Recipe, query: str) -> list[str]:
    return recipe.search(query, embedding.embed_query(query))


def _p95(contenders: Sequence[Callable[[str], object]], sets: Sequence[RetrievalSet]) -> list[float]:
    """In milliseconds. They take turns at each query, so that other load on the machine hits all alike."""
    queries = [q.query for each in sets for questions in each.questions.values() for q in questions]
    chance = random.Random(0)
    samples: list[list[float]] = [[] for _ in contenders]
    for query in chance.choices(queries, k=QUERIES):
        for turn in chance.sample(range(len(contenders)), len(contenders)):
            start = time.perf_counter()
            contenders[turn](query)
            samples[turn].append((time.perf_counter() - start) * 1000)
    return [float(np.percentile(each, 95)) for each in samples]
