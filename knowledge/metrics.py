"""The metrics of failed fetches, imports and embeddings."""

from collections.abc import Iterator

from django.db.models import Count

from console import counters
from console.counters import Key
from console.metrics import Metric, counter, gauge
from console.models import Shop
from knowledge.models import Source

STAGES = ("fetch", "read", "embed")


def read() -> Iterator[Metric]:
    counts, shops = counters.read(), [*Shop.objects.values_list("slug", flat=True)]
    failures: dict[Key, float] = {
        (shop, stage): counts["sync failures", shop, stage] for shop in shops for stage in STAGES
    }
    yield counter("sync_failures", "Failures to fetch, read or embed knowledge.", "shop stage", failures)
    failing = Source.objects.filter(removed_at=None).exclude(fetch_error="")
    found = dict(failing.values_list("shop__slug").annotate(Count("pk")))
    by_shop: dict[Key, float] = {(shop,): found.get(shop, 0) for shop in shops}
    yield gauge("failing_sources", "Sources whose last fetch failed.", "shop", by_shop)
