from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.db import connection, connections

from console.errors import Refusal
from knowledge import embedding
from knowledge.layouts.entries import Entry, Kind, Variant
from knowledge.models import Posting, Record, Source, Vector
from knowledge.search import MAX_QUERY_LENGTH, search
from knowledge.search.index import delete_unused, index_records, refresh, reindex_restored
from knowledge.search.vectors import Coverage, coverage, embed_missing
from tests.servers.embeddings import Endpoint, serve


def entry(key, title, body="", sku="", price=10):
    variant = Variant(key="only", sku=sku, price=Decimal(price))
    return Entry(key=key, kind=Kind.PRODUCT, title=title, body=body, fields={}, variants=(variant,))


CATALOGUE = [
    entry("sony", "Tai nghe Sony WH-1000XM5", "Chống ồn chủ động, pin 30 giờ"),
    entry("older", "Tai nghe Sony WH-1000XM4", "Chống ồn, pin 30 giờ"),
    entry("pods", "Tai nghe AirPods Pro", "Không dây"),
    entry("deck", "Mâm đĩa than - PSLX350H", "Truyền động dây curoa"),
    entry("shirt", "Harbour Chambray", "A washed cotton shirt. Size: S, M, L", sku="harb-blue"),
    entry("card", "Memory card 128GB", "For cameras", sku="MC-12"),
    entry("case", "Memory card case", "Holds six", sku="MC-12-X"),
    entry("returns", "What is your return policy?", "Unused items are refunded within 30 days."),
    entry("shipping", "How long does shipping take?", "Orders arrive in three days."),
]


def stage(shop, entries):
    source = Source.objects.create(shop=shop, name="Catalogue")
    records = Record.objects.bulk_create(Record.of(source, each) for each in entries)
    index_records(records)
    return source


def set_live(source, live=True):
    source.records.update(live=live)
    refresh(source.shop)
    return source


def publish(shop, entries):
    return set_live(stage(shop, entries))


def keys(hits):
    return [hit.record.key for hit in hits]


def by_keyword(shop, query, **options):
    return search(shop, query, embed=lambda _: None, **options)


@pytest.fixture
def endpoint(settings):
    with serve(Endpoint()) as endpoint:
        settings.EMBEDDER, settings.EMBEDDER_URL = "small", f"{endpoint.url}/v1"
        yield endpoint


@pytest.mark.parametrize("embedded", [0, 4, 100])
def test_good_keyword_matches_win_however_many_records_have_vectors(shop, embedded):
    embedding.prepare()
    publish(shop, CATALOGUE)
    embed_missing(shop, embedded)
    answers = {
        "hi, how much is the Harbour Chambray in size M?": "shirt",
        "mam dia than gia bao nhieu vay shop": "deck",
        "MÂM ĐĨA": "deck",
        "Turntable - PSLX350H": "deck",
        "ps-lx350h": "deck",
        "do you have the wh 1000 xm4 in stock?": "older",
        "shop ơi mã wh1000xm5 còn hàng không": "sony",
        "1000xm5": "sony",
        "HARBBLUE": "shirt",
        "mc12": "card",
        "mc 12 x": "case",
        "air pods": "pods",
        "chambrey": "shirt",
        "returns": "returns",
    }
    assert {query: keys(search(shop, query).good[:1]) for query in answers} == {
        query: [key] for query, key in answers.items()
    }


def test_a_paraphrase_is_found_by_meaning_and_an_unrelated_question_is_not(shop):
    embedding.prepare()
    publish(shop, CATALOGUE)
    embed_missing(shop, 100)

    [best, *_] = search(shop, "when will my parcel be delivered").good
    assert (best.record.key, best.keyword, best.matched_words) == ("shipping", 0, ())
    for query in ("who won the world cup", "shop co ban may giat khong", "WH-2000ZZ9", "hello"):
        results = search(shop, query)
        assert results.hits
        assert not results.confident


def test_a_word_that_every_record_of_a_small_shop_has_still_counts(shop):
    publish(shop, CATALOGUE[:3])
    assert len(by_keyword(shop, "tai nghe nay gia bao nhieu vay shop").good) == 3


def test_a_long_message_that_names_a_product_finds_it(shop):
    publish(shop, CATALOGUE)
    message = (
        "Good evening! My brother turns forty next month and our whole family is planning a surprise party "
        "near Lisbon. A colleague recommended the Harbour Chambray, apparently her husband wears his daily."
    )
    assert keys(by_keyword(shop, message).good) == ["shirt"]


def test_scattered_vietnamese_syllables_are_not_a_match(shop):
    publish(shop, [entry("hours", "Giờ làm việc", "Thanh niên trực quầy đến tối. Kế toán nghỉ thứ bảy.")])
    for query in ("thanh toán", "thanh toan"):
        results = by_keyword(shop, query)
        assert (keys(results.hits), results.confident) == (["hours"], False)
    assert by_keyword(shop, "ke toan").confident


def test_a_hit_explains_its_rank(shop):
    publish(shop, CATALOGUE)
    hit = by_keyword(shop, "mam dia pslx350h xanh").hits[0]
    assert (hit.matched_words, hit.exact_code, hit.meaning) == (("mam", "dia", "pslx350h"), True, None)
    assert 0 < hit.keyword < 1 < hit.score


def test_a_size_is_not_taken_for_a_code(shop):
    publish(shop, CATALOGUE)
    assert [hit.exact_code for hit in by_keyword(shop, "iPhone 128GB").hits] == [False]


def test_only_this_shops_live_records_are_found_or_affect_scores(shop, other_shop, endpoint):
    publish(shop, [entry("ours", "Iron kettle")])
    embed_missing(shop, 10)
    [before] = search(shop, "kettle").hits
    kettles = [entry(str(n), "Kettle " + "kettle " * n) for n in range(60)]
    publish(other_shop, [entry("theirs", "Iron kettle"), *kettles])
    retired = publish(shop, kettles)
    for each in (shop, other_shop):
        embed_missing(each, 100)
    set_live(retired, False)
    stage(shop, kettles)

    assert search(shop, "kettle").hits == (before,)

    set_live(retired)
    assert len(search(shop, "kettle", limit=100).hits) == 61
    assert embed_missing(shop, 100) == 0


@pytest.mark.parametrize("query", ["", " ?! ", "\x00", "\ud83d zebra", "'); --", "%s %(shop)s", "a " * 1000])
def test_any_text_is_a_safe_query(shop, query):
    embedding.prepare()
    assert search(shop, query).hits == ()
    publish(shop, [entry("x", "Kettle")])
    embed_missing(shop, 10)
    assert not search(shop, query).confident


def test_an_overlong_query_is_refused(shop):
    with pytest.raises(Refusal, match="2,000 characters"):
        search(shop, "x" * (MAX_QUERY_LENGTH + 1))


def test_keywords_serve_while_the_model_is_absent(shop, settings):
    settings.EMBEDDER = "test/never-installed"
    publish(shop, CATALOGUE)
    assert not embedding.is_ready()
    assert keys(search(shop, "chambray").good) == ["shirt"]


def test_keywords_serve_while_the_endpoint_fails(shop, endpoint):
    publish(shop, CATALOGUE)
    embed_missing(shop, 4)
    endpoint.reply = (503, b"")
    with pytest.raises(Refusal, match="503"):
        embed_missing(shop, 100)
    assert coverage(shop) == Coverage(4, len(CATALOGUE))
    assert keys(search(shop, "chambray").good) == ["shirt"]


def test_a_new_price_embeds_nothing_and_new_text_only_itself(shop, endpoint):
    old = publish(shop, [entry("a", "Kettle"), entry("b", "Teapot"), entry("twin", "Teapot")])
    assert embed_missing(shop, 100) == 2
    set_live(old, False)
    publish(shop, [entry("a", "Kettle", price=99), entry("b", "Glass teapot")])
    endpoint.requests.clear()

    assert coverage(shop) == Coverage(1, 2)
    assert embed_missing(shop, 100) == 1
    assert endpoint.texts == ["Glass teapot"]
    assert search(shop, "kettle").hits[0].meaning == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("dimensions", [256, 4500])
def test_another_model_never_meets_the_old_vectors(shop, endpoint, settings, dimensions):
    endpoint.synonyms = {"boiler": "kettle"}
    publish(shop, [entry("a", "Kettle")])
    embed_missing(shop, 10)
    assert search(shop, "boiler").confident

    settings.EMBEDDER, endpoint.dimensions = "large", dimensions
    assert (coverage(shop), search(shop, "boiler").hits) == (Coverage(0, 1), ())

    embed_missing(shop, 10)
    delete_unused(shop)
    assert search(shop, "boiler").confident
    assert Vector.objects.count() == 1


def test_a_model_swapped_behind_its_name_is_noticed_by_its_size(shop, endpoint):
    publish(shop, [entry("a", "Kettle")])
    embed_missing(shop, 10)
    endpoint.dimensions = 64
    assert search(shop, "kettle").hits[0].meaning is None

    publish(shop, [entry("b", "Teapot")])
    assert embed_missing(shop, 10) == 2
    assert search(shop, "kettle").hits[0].meaning > 0.9


def test_a_model_that_finds_everything_alike_does_not_make_everything_fit(shop, endpoint):
    endpoint.offset, endpoint.synonyms = 2, {"boiler": "kettle"}
    publish(shop, [entry("a", "Kettle")])
    embed_missing(shop, 10)
    assert search(shop, "boiler").confident
    assert not search(shop, "giraffe").confident


def test_a_retired_record_loses_its_postings_but_keeps_its_vector(shop, endpoint):
    retired, deleted = publish(shop, [entry("a", "Kettle")]), publish(shop, [entry("b", "Teapot")])
    embed_missing(shop, 10)
    set_live(retired, False)
    deleted.delete()

    delete_unused(shop)

    assert (Posting.objects.count(), Vector.objects.count()) == (0, 1)
    set_live(retired)
    reindex_restored(retired)
    assert search(shop, "kettle").hits[0].keyword > 0
    assert search(shop, "kettle").hits[0].meaning > 0.9


@pytest.mark.django_db(transaction=True)
def test_workers_may_index_the_same_records_at_once(shop):
    source = Source.objects.create(shop=shop, name="Catalogue")
    records = Record.objects.bulk_create(Record.of(source, each) for each in CATALOGUE)

    def work(_):
        index_records(records)
        connection.close()

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, range(4)))
    set_live(source)

    assert keys(by_keyword(shop, "chambray").hits) == ["shirt"]


@pytest.mark.django_db(transaction=True)
def test_no_connection_is_held_while_waiting_for_vectors(shop, endpoint):
    ours, held = connections["default"], []
    endpoint.on_request = lambda: held.append(ours.connection is not None)
    publish(shop, CATALOGUE)

    embed_missing(shop, 100)
    search(shop, "kettle")

    assert len(held) >= 3
    assert not any(held)
