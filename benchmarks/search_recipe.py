"""The usual hybrid search on PostgreSQL: full text and pgvector, joined by reciprocal-rank fusion."""

from collections.abc import Sequence

from django.db import connection

from knowledge.embedding.base import Vectors
from knowledge.search.vectors import vector_literal

_SEARCH = """
WITH full_text AS (
    SELECT id, row_number() OVER (ORDER BY ts_rank_cd(fts, query) DESC) AS place
    FROM {table}, websearch_to_tsquery('english', %(query)s) query WHERE fts @@ query ORDER BY place LIMIT 20
), semantic AS (
    SELECT id, row_number() OVER () AS place
    FROM (SELECT id FROM {table} ORDER BY embedding <#> %(vector)s::vector LIMIT 20) nearest
)
SELECT key, content FROM full_text FULL JOIN semantic USING (id) JOIN {table} USING (id)
ORDER BY coalesce(1.0 / (50 + full_text.place), 0) + coalesce(1.0 / (50 + semantic.place), 0) DESC LIMIT 10
"""


class Recipe:
    """One table for one shop, with a GIN index, and exact vector search until `add_hnsw`."""

    def __init__(self, name: str, keys: Sequence[str], texts: Sequence[str], vectors: Vectors) -> None:
        self.table = connection.ops.quote_name(f"recipe-{name}")
        with connection.cursor() as cursor:
            cursor.execute(
                f"""CREATE TABLE {self.table} (
                    id serial PRIMARY KEY, key text, content text, embedding vector({vectors.shape[1]}),
                    fts tsvector GENERATED ALWAYS AS (to_tsvector('english', content)) STORED)"""
            )
            # Left to the default, long rows would move their vectors out of line and slow the exact scan.
            cursor.execute(f"ALTER TABLE {self.table} ALTER embedding SET STORAGE MAIN")
            with cursor.copy(f"COPY {self.table} (key, content, embedding) FROM STDIN") as copy:
                for key, text, vector in zip(keys, texts, vectors, strict=True):
                    copy.write_row((key, text, vector_literal(vector.tolist())))
            cursor.execute(f"CREATE INDEX ON {self.table} USING gin (fts)")
            cursor.execute(f"ANALYZE {self.table}")

    def add_hnsw(self) -> None:
        with connection.cursor() as cursor:
            cursor.execute(f"CREATE INDEX ON {self.table} USING hnsw (embedding vector_ip_ops)")

    def search(self, query: str, vector: Sequence[float]) -> list[str]:
        with connection.cursor() as cursor:
            cursor.execute(
                _SEARCH.format(table=self.table), {"query": query, "vector": vector_literal(vector)}
            )
            return [key for key, _ in cursor.fetchall()]
