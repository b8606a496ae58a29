from collections import Counter
from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from django.db import migrations, models
from django.db.models.functions import Cast

TOKENS_PER_DOLLAR = 200_000


def count_spending(apps: Any, schema_editor: Any) -> None:
    """Start the totals from this month's steps, and drop the problems of the earlier cap on tokens."""
    apps.get_model("console", "Problem").objects.filter(key__regex=r"^agent-\d+-tokens$").delete()
    spend = apps.get_model("agents", "Spend")
    for shop in apps.get_model("console", "Shop").objects.all():
        spent, unpriced = Counter[Any](), Counter[Any]()
        for agent in apps.get_model("agents", "Agent").objects.filter(shop=shop):
            for key, amount, tokens in _amounts(apps, shop, agent):
                spent[key] += amount
                unpriced[key] += tokens
        spend.objects.bulk_create(
            spend(
                shop=shop,
                scope=key[0],
                subject=key[1],
                period=key[2],
                spent=spent[key],
                unpriced_tokens=unpriced[key],
            )
            for key in spent
        )


def _amounts(apps: Any, shop: Any, agent: Any) -> Iterator[tuple[Any, Any, int]]:
    """Yield what an agent's steps add to each total. Which key was used is told from its models of today."""
    zone = ZoneInfo(shop.time_zone)
    midnight = datetime.combine(datetime.now(zone), time.min, zone)
    today, month = midnight.date(), midnight.replace(day=1)
    choices = [agent, *apps.get_model("agents", "FallbackModel").objects.filter(agent=agent)]
    own = {f"{each.provider}:{each.model_name}" for each in choices}
    steps = apps.get_model("agents", "Step").objects.filter(
        turn__conversation__agent=agent, turn__received_at__gte=month, input_tokens__gt=0
    )
    tokens = Cast("input_tokens", models.BigIntegerField()) + models.F("output_tokens")
    sums = (
        steps.annotate(is_today=models.Q(turn__received_at__gte=midnight))
        .values_list(
            "model", "is_today", "turn__conversation__principal", "turn__conversation__principal__is_staff"
        )
        .annotate(
            dollars=models.Sum("cost", default=0),
            tokens=models.Sum(tokens),
            unpriced=models.Sum(tokens, filter=models.Q(cost=None), default=0),
        )
        .order_by()
    )
    for model, is_today, principal, is_staff, dollars, total, unpriced in sums:
        keys = [("shop", 0, month.date()), ("agent", agent.pk, month.date())]
        if model not in own and not all(each.provider for each in choices):
            keys.append(("shared", 0, month.date()))
        if is_today:
            yield ("tokens", agent.pk, today), total, unpriced
            keys += [] if is_staff else [("customer", principal, today)]
        yield from ((key, dollars + Decimal(unpriced) / TOKENS_PER_DOLLAR, unpriced) for key in keys)


class Migration(migrations.Migration):
    dependencies = [("agents", "0026_budgets")]

    operations = [migrations.RunPython(count_spending, migrations.RunPython.noop)]
