"""Keeps the keyword index in step with a shop's records."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from django.db import connection, transaction
from django.db.models import Exists, OuterRef

from console.models import Shop
from knowledge import embedding
from knowledge.layouts.entries import Kind
from knowledge.models import Corpus, Indexed, Listing, Posting, Record, Source, Vector
from knowledge.search.listings import write_listings
from knowledge.search.terms import record_terms, term_id
from knowledge.search.vectors import search_model

BATCH = 500

# In this package, `shop_id + 0` keeps the planner off a shop's index where a key is at hand. Right after an
# import it believes that the shop has one row, and would scan all of them for every lookup.
_HAS_RECORD = "SELECT FROM knowledge_record r WHERE r.text_hash = v.text_hash AND r.shop_id + 0 = %(shop)s"


def index_records(records: Iterable[Record]) -> None:
    """Write the postings of saved records that lack them. They are found after the next `refresh`."""
    remaining = iter(records)
    while batch := list(islice(remaining, BATCH)):
        ids = [record.pk for record in batch]
        done = set(Indexed.objects.filter(pk__in=ids).values_list("pk", flat=True))
        if new := [record for record in batch if record.pk not in done]:
            _write_postings(new)


def reindex_restored(
    source: Source, progress: Callable[[int, int], object] = lambda done, total: None
) -> None:
    """Index restored records whose postings were dropped. Call in the restoring transaction."""
    _lock(source.shop)
    unindexed = source.records.filter(~Exists(Indexed.objects.filter(pk=OuterRef("pk"))), live=True)
    ids = [*unindexed.order_by("pk").values_list("pk", flat=True)]
    for start in range(0, len(ids), BATCH):
        progress(start, len(ids))
        index_records(Record.objects.filter(pk__in=ids[start : start + BATCH]))


@transaction.atomic
def refresh(shop: Shop) -> None:
    """Update a shop's totals and live vectors. Call after any change of live records, in its transaction."""
    _lock(shop)  # First, so that the next statement sees what a concurrent publish committed.
    with connection.cursor() as cursor:
        cursor.execute(
            """UPDATE knowledge_corpus
            SET (live, size, average_length, passages, passage_count, passage_length) = (
                SELECT coalesce(range_agg(ids), '{}'), count(*) FILTER (WHERE NOT is_passage),
                    greatest(avg(length) FILTER (WHERE NOT is_passage), 1),
                    coalesce(range_agg(ids) FILTER (WHERE is_passage), '{}'),
                    count(*) FILTER (WHERE is_passage), greatest(avg(length) FILTER (WHERE is_passage), 1)
                FROM (
                    SELECT int8range(id, id + 1) AS ids, kind = %(passage)s AS is_passage,
                        (SELECT length FROM knowledge_indexed WHERE record_id = r.id)
                    FROM knowledge_record r WHERE shop_id = %(shop)s AND live OFFSET 0
                ) records
            ) WHERE shop_id = %(shop)s""",
            {"shop": shop.pk, "passage": Kind.PASSAGE.value},
        )
        cursor.execute(
            f"""UPDATE knowledge_vector v SET live = NOT live
            WHERE shop_id = %(shop)s AND live <> EXISTS ({_HAS_RECORD} AND r.live OFFSET 0)""",
            {"shop": shop.pk},
        )


@transaction.atomic
def delete_unused(shop: Shop) -> None:
    """Drop postings that every search would have to step over, and vectors that nothing will use again.

    Records keep their postings while they are live, in a draft, or one version old, so that going back
    one version is quick.
    """
    _lock(shop)
    with connection.cursor() as cursor:
        cursor.execute(
            """DELETE FROM knowledge_indexed i WHERE shop_id = %s
            AND NOT EXISTS (SELECT FROM knowledge_record WHERE id = i.record_id AND live OFFSET 0)
            AND NOT EXISTS (
                SELECT FROM knowledge_change c JOIN knowledge_version v ON v.id = c.version_id
                WHERE c.after_id = i.record_id AND v.number IS NULL
                    OR c.before_id = i.record_id AND v.state = 'published'
                OFFSET 0
            ) RETURNING record_id""",
            [shop.pk],
        )
        if gone := [record_id for (record_id,) in cursor.fetchall()]:
            Posting.objects.filter(shop=shop, record_id__in=gone).delete()
            Listing.objects.filter(record_id__in=gone).delete()
        cursor.execute(
            f"""DELETE FROM knowledge_vector v
            WHERE shop_id = %(shop)s AND NOT EXISTS ({_HAS_RECORD} OFFSET 0)""",
            {"shop": shop.pk},
        )
    in_use = (embedding.current().model, search_model(shop))
    Vector.objects.filter(shop=shop).exclude(model__name__in=in_use).delete()


def _lock(shop: Shop) -> None:
    """Lock the shop's index, so that records cannot become live while their postings are dropped."""
    Corpus.objects.select_for_update().get_or_create(
        shop=shop, defaults={"live": "{}", "size": 0, "average_length": 1}
    )


def _write_postings(records: Sequence[Record]) -> None:
    postings: list[tuple[int, int, int, int, int]] = []
    lengths = []
    for record in records:
        skus = [variant.sku for variant in record.entry.variants]
        counts, length = record_terms(record.title, record.body, skus)
        postings += [(record.shop_id, term_id(term), record.pk, n, length) for term, n in counts.items()]
        lengths.append(length)
    postings.sort()  # A term's postings then share pages, and a query reads fewer.
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            """INSERT INTO knowledge_indexed (record_id, shop_id, length)
            SELECT * FROM unnest(%s::bigint[], %s::bigint[], %s::integer[]) ORDER BY 1
            ON CONFLICT DO NOTHING RETURNING record_id""",
            [[record.pk for record in records], [record.shop_id for record in records], lengths],
        )
        ours = {record_id for (record_id,) in cursor.fetchall()}  # Another worker may have taken the rest.
        columns = "shop_id, term, record_id, count, length"
        with cursor.copy(f"COPY knowledge_posting ({columns}) FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int8", "int8", "int8", "int4", "int4"])
            for posting in postings:
                if posting[2] in ours:
                    copy.write_row(posting)
        write_listings(cursor, ((each.shop_id, each.pk, each.entry) for each in records if each.pk in ours))
