from django.utils import timezone

from console.changes import SYSTEM
from console.models import Problem
from knowledge.models import Backlog, Posting, Vector
from knowledge.pipeline import embedding_queue, publishing
from knowledge.search import search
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
