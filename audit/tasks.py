"""Audit's scheduled tasks. It is safe to lose or repeat any of them."""

from contextlib import suppress

from audit import ledger, sealing
from console import problems
from console.celery import app
from console.errors import Outage, Refusal
from console.models import Shop

SEAL_SECONDS = 60
WATCH_SECONDS = 5


@app.task
def watch_signer() -> None:
    """Keep a problem on the Overview while the signer is down."""
    with problems.reporting(None, "signer", "No receipt can be signed, so no agent acts"):
        ledger.public_keys()


@app.task
def tend_all() -> None:
    """Queue sealing and inspection for every shop."""
    for shop_id in Shop.objects.values_list("pk", flat=True):
        seal.apply_async((shop_id,), expires=SEAL_SECONDS)
        inspect.apply_async((shop_id,), expires=SEAL_SECONDS)


@app.task
def seal(shop_id: int) -> None:
    shop = Shop.objects.get(pk=shop_id)
    try:
        sealing.seal_and_send(shop)
    except Outage:
        pass  # `watch_signer` reports it.
    except Refusal as refusal:
        problems.report(shop, "audit-seal", "Receipts could not be sealed", str(refusal))
    else:
        problems.resolve(shop, "audit-seal")


@app.task
def inspect(shop_id: int) -> None:
    with suppress(Outage):
        sealing.inspect_if_due(Shop.objects.get(pk=shop_id))


app.add_periodic_task(WATCH_SECONDS, watch_signer.s(), name="watch the signer", expires=WATCH_SECONDS)
app.add_periodic_task(SEAL_SECONDS, tend_all.s(), name="seal and inspect receipts", expires=SEAL_SECONDS)
