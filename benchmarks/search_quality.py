"""nDCG@10 beside the recipe, and how well `confident` tells a question that fits from one that does not."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import product
from statistics import fmean

from benchmarks.search_recipe import Recipe
from benchmarks.search_sets import Question, RetrievalSet, publish, text_of
from console.models import Shop
from knowledge import embedding
from knowledge.layouts.entries import Kind
from knowledge.search import search, vectors

embed = cache(embedding.embed_query)


def report(sets: Sequence[RetrievalSet]) -> None:
    shops = {each.name: publish(each.name, each.entries) for each in sets}
    for each in sets:
        vectors.embed_missing(shops[each.name], len(each.entries))
    print("\nnDCG@10. Settings were chosen on every other query; `held out` is the rest.")
    print("`sure`: confident, of those answered in the top three. `unsure`: not, against each other set.\n")
    print(f"{'':36}{'ours':>7}{'recipe':>8}{'ratio':>7}{'held out':>10}{'no model':>10}{'sure':>7}  unsure")
    for each in sets:
        texts = [text_of(entry) for entry in each.entries]
        recipe = Recipe(each.name, [e.key for e in each.entries], texts, embedding.current().embed(texts))
        others = [shop for name, shop in shops.items() if name != each.name]
        for name, questions in each.questions.items():
            print(f"{each.name + '/' + name:36}", end="")
            print(_ranking(shops[each.name], recipe, questions), _off_topic(others, questions), flush=True)
        if each.unanswerable:
            refused = [
                not search(shops[each.name], query, embed=embed).confident for query in each.unanswerable
            ]
            print(f"{each.name}: unsure of {sum(refused)} of {len(refused)} questions that nothing answers")


def mixed(sets: Sequence[RetrievalSet]) -> None:
    """Report how each set of products or passages fares in one shop that holds both kinds."""
    products = [each for each in sets if each.entries[0].kind == Kind.PRODUCT]
    documents = [each for each in sets if each.entries[0].kind == Kind.PASSAGE]
    print(f"\n{'nDCG@10 in a mixed shop':60}{'all':>7}{'held out':>10}")
    for number, pair in enumerate(product(products, documents)):
        shop = publish(f"mixed-{number}", pair[0].entries + pair[1].entries)
        vectors.embed_missing(shop, shop.records.count())
        for each, other in (pair, pair[::-1]):
            found = {q: search(shop, q.query, embed=embed).hits for q in each.questions["queries"]}
            scores = [ndcg([hit.record.key for hit in found[q]], q) for q in each.questions["queries"]]
            print(f"{each.name + ' beside ' + other.name:60}{fmean(scores):7.3f}{fmean(scores[1::2]):10.3f}")


def _ranking(shop: Shop, recipe: Recipe, questions: Sequence[Question]) -> str:
    ours, theirs, no_model, sure = [], [], [], []
    for question in questions:
        results = search(shop, question.query, embed=embed)
        keys = [hit.record.key for hit in results.hits]
        ours.append(ndcg(keys, question))
        theirs.append(ndcg(recipe.search(question.query, embed(question.query)), question))
        by_keyword = search(shop, question.query, embed=lambda _: None)
        no_model.append(ndcg([hit.record.key for hit in by_keyword.hits], question))
        if question.relevant.intersection(keys[:3]):
            sure.append(results.confident)
    return (
        f"{fmean(ours):7.3f}{fmean(theirs):8.3f}{fmean(ours) / fmean(theirs):7.2f}"
        f"{fmean(ours[1::2]):10.3f}{fmean(no_model):10.3f}{fmean(sure):7.1%}"
    )


def _off_topic(shops: Sequence[Shop], questions: Sequence[Question]) -> str:
    unsure = {
        shop.slug: [not search(shop, q.query, embed=embed).confident for q in questions] for shop in shops
    }
    return "".join(f" {fmean(verdicts):.1%} {slug}" for slug, verdicts in unsure.items())


def ndcg(keys: Sequence[str], question: Question) -> float:
    gains = [1 / math.log2(place + 2) for place in range(10)]
    gained = sum(gain for gain, key in zip(gains, keys, strict=False) if key in question.relevant)
    return gained / sum(gains[: len(question.relevant)])
