"""The throwaway copy of a shop on which scenarios run.

It has the shop's settings, terms, policy and stock levels, and none of its customers, orders or credentials
for connections. The catalogue and documents are read where they are, since the copy cannot change them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import groupby
from uuid import uuid4

from django.apps import apps
from django.db.models import Model

from agents.models import (
    Agent,
    Connection,
    Container,
    DefaultModel,
    FallbackModel,
    Order,
    ReaderModel,
    Store,
    policies,
)
from agents.store import stock
from console import throwaway
from console.database import release_connection
from console.models import Installation, Shop
from knowledge.models import Question, Source

EARLIER_SALES = 0  # The id and number of the one order in the copy that stands for all the real ones.


@contextmanager
def copy_of(agent: Agent) -> Iterator[Callable[[], Agent]]:
    """Put this thread on a copy. Yields a function that resets the copy, and returns its agent."""
    rows, models = _rows_of(agent), _replaced_models()
    release_connection()

    def reset() -> Agent:
        throwaway.empty(models)
        for model, same in groupby(rows, lambda row: row.__class__):
            model._base_manager.bulk_create([*same])
        Agent.objects.update(paused=False)
        Store.objects.update(last_number=Store().last_number)
        return Agent.objects.select_related("shop").get()

    with throwaway.tables(models):
        yield reset


def _replaced_models() -> Sequence[type[Model]]:
    """Return every table that starts empty or as a copy. A new table is among them by default."""
    return [
        model
        for model in apps.get_models(include_auto_created=True)
        if model in (Source, Question)
        or not (model in (Installation, DefaultModel) or model._meta.app_label == "knowledge")
    ]


def _rows_of(agent: Agent) -> list[Model]:
    shop = Shop.objects.get(pk=agent.shop_id)
    connections = [*shop.connections.all()]
    for each in connections:
        each.secret = b""
    sold = Order(
        pk=EARLIER_SALES,
        shop=shop,
        number=EARLIER_SALES,
        principal_id=0,
        conversation_id=0,
        status=Order.Status.FULFILLED,
        is_test=True,
        placed_by=uuid4(),
        total=Decimal(0),
    )
    return [
        shop,
        Agent.objects.get(pk=agent.pk),
        *FallbackModel.objects.filter(agent=agent),
        *ReaderModel.objects.filter(agent=agent),
        *Container.objects.filter(agent=agent),
        *(version for of in (None, agent) if (version := policies.current(shop, of)).pk),
        *Store.objects.filter(shop=shop),
        *shop.sources.all(),
        *connections,
        *Connection.agents.through.objects.filter(agent=agent),
        sold,
        *stock.summed_up(shop, sold),
    ]
