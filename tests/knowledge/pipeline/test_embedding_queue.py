import pytest
from django.utils import timezone

from console.changes import SYSTEM
from console.models import Problem
from knowledge.models import Backlog, Posting, Vector
from knowledge.pipeline import embedding_queue, publishing
from knowledge.search import search
from knowledge.search.index import delete_unused
from knowledge.search.vectors import Coverage, coverage
from tests.catalogues import publish
from tests.knowledge.workers import table


def let_time_pass():
    Backlog.objects.update(due_at=timezone.now())


def test_only_changed_text_is_embedded_again(shop, work, embedder):
    publish(shop, table(embedding_queue.BATCH + 5))
    work()
    assert coverage(shop) == Coverage(embedding_queue.BATCH + 5, embedding_queue.BATCH + 5)
    embedder.requests.clear()
    publish(shop, table(embedding_queue.BATCH + 5, price=11).replace("Tea number 3,", "Oolong,"))
    work()
    assert {text.split()[0].lower() for text in embedder.texts} == {"oolong"}
    assert not embedding_queue.due_backlogs().exists()


def test_a_small_shop_does_not_wait_for_a_large_one(shop, other_shop, embedder):
    publish(other_shop, table(embedding_queue.BATCH * 3))
    publish(shop, table(2))
    assert embedding_queue.run_next_batch()
    assert embedding_queue.run_next_batch()
    assert (coverage(shop).embedded, coverage(other_shop).embedded) == (2, embedding_queue.BATCH)


def test_a_publish_during_the_last_batch_is_not_marked_done(shop, embedder, monkeypatch):
    publish(shop, table(1))
    monkeypatch.setattr(embedding_queue, "delete_unused", lambda shop: publish(shop, table(2)))
    assert embedding_queue.run_next_batch()


def test_a_change_of_model_embeds_everything_again(shop, work, settings):
    publish(shop, table(3))
    work()
    settings.EMBEDDER = "another"
    work()
    assert (
        list(Vector.objects.values_list("model__name", flat=True))
        == [embedding_queue.embedding.current().model] * 3
    )
    assert "another" in embedding_queue.embedding.current().model


def meanings(shop, query):
    return {hit.record.title: hit.meaning for hit in search(shop, query, limit=100).hits}


def test_search_keeps_the_old_model_until_the_new_vectors_are_complete(shop, work, settings, embedder):
    publish(shop, table(embedding_queue.BATCH + 5))
    work()
    before = meanings(shop, "tea number 3")
    settings.EMBEDDER = "another"

    assert embedding_queue.run_next_batch()
    delete_unused(shop)
    assert meanings(shop, "tea number 3") == before
    assert embedder.requests[-1][1]["model"] == "stand-in"

    work()
    assert meanings(shop, "tea number 3") == before
    assert embedder.requests[-1][1]["model"] == "another"
    assert Vector.objects.count() == len(before)


def test_a_record_published_during_a_change_of_model_is_found_by_meaning(shop, work, settings):
    publish(shop, table(2))
    work()
    settings.EMBEDDER = "another"
    publish(shop, table(3))
    assert embedding_queue.run_next_batch()
    assert (coverage(shop).embedded, meanings(shop, "Tea number 2")["Tea number 2"] > 0.5) == (0, True)


def test_a_local_model_serves_while_its_successor_fails(shop, work, settings, embedder):
    endpoint, settings.EMBEDDER_URL = settings.EMBEDDER_URL, ""
    settings.EMBEDDER = "Xenova/all-MiniLM-L6-v2"
    publish(shop, table(3))
    work()
    before = meanings(shop, "a hot drink")
    settings.EMBEDDER, settings.EMBEDDER_URL, embedder.reply = "another", endpoint, (400, b"{}")
    work()
    assert meanings(shop, "a hot drink") == before != {}
    assert "uses the earlier model" in Problem.objects.get(shop=shop).detail


@pytest.mark.parametrize("earlier", ["small@0123abcd", "deleted/model"])
def test_an_earlier_model_that_is_out_of_reach_gives_way_at_once(shop, embedder, earlier):
    publish(shop, table(embedding_queue.BATCH + 5))
    Backlog.objects.update(finished_with=earlier, searched_with=earlier)
    assert embedding_queue.run_next_batch()
    assert meanings(shop, "Tea number 2")["Tea number 2"] > 0.5


def test_a_failing_model_is_a_problem_until_it_works_and_is_asked_ever_less(shop, work, embedder):
    embedder.reply = (400, b"{}")
    publish(shop, table(3))
    pauses = []
    for _ in range(2):
        let_time_pass()
        work()
        pauses.append(Backlog.objects.get().due_at - timezone.now())
    assert pauses[1] > pauses[0] * 1.5 > embedding_queue.FIRST_PAUSE
    assert "by their words alone" in Problem.objects.get(shop=shop).detail

    embedder.reply = None
    let_time_pass()
    work()
    assert (coverage(shop).embedded, Problem.objects.count()) == (3, 0)


def test_a_model_that_keeps_killing_its_worker_is_a_problem(shop, work):
    publish(shop, table(3))
    Backlog.objects.update(tries=embedding_queue.MAX_CRASHES)
    work()
    assert "keeps stopping" in Problem.objects.get(shop=shop).detail


def test_the_keyword_index_does_not_grow_with_versions_and_any_of_them_can_still_be_restored(shop, work):
    first, sizes = publish(shop, table(5, price=1)), []
    for price in range(2, 6):
        publish(shop, table(5, price=price))
        work()
        sizes.append(Posting.objects.count())
    assert len(set(sizes)) == 1

    publishing.restore(SYSTEM, first)

    found = search(shop, "TEA-3", embed=lambda _: None).hits[0]
    assert (found.exact_code, found.record.entry.variants[0].price) == (True, 1)
