"""Counters for metrics. They live in PostgreSQL, so every process sees the same, and restarts reset none."""

from collections import Counter

from django.db import connection

from console.models import StoredCounter

Key = tuple[str, ...]
"""A counter's name, followed by its labels' values."""

ADD = """
    INSERT INTO console_tally (key, value) VALUES (%s, %s)
    ON CONFLICT (key) DO UPDATE SET value = console_tally.value + excluded.value
"""


def increment(*key: str) -> None:
    add(Counter([key]))


def add(counts: Counter[Key]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(ADD, [([*key], value) for key, value in counts.items()])


def read() -> Counter[Key]:
    return Counter({(*key,): value for key, value in StoredCounter.objects.values_list("key", "value")})
