import json
from itertools import takewhile

import django.db.models.deletion
from django.db import migrations, models
from django.db.migrations.state import StateApps


def count_what_has_sold(apps: StateApps, _: object) -> None:
    """Each sold product's count dates from the first of the versions in a row that state today's number."""
    records, counts = apps.get_model("knowledge", "Record").objects, apps.get_model("agents", "StockCount")
    lines = apps.get_model("agents", "OrderLine").objects.exclude(record=None)
    for source, key in lines.order_by().values_list("record__source", "record__key").distinct():
        published = records.filter(source=source, key=key, added_in__version__published_at__isnull=False)
        if not (live := published.filter(live=True).first()):
            continue
        history = published.filter(pk__lte=live.pk).order_by("-pk")
        past = [
            ({each["key"]: each["stock"] for each in json.loads(data)["variants"]}, at)
            for data, at in history.values_list("data", "added_in__version__published_at")
        ]
        for variant, stated in past[0][0].items():
            *_, (_, at) = takewhile(lambda each: each[0].get(variant, -1) == stated, past)  # noqa: B023
            counts.objects.create(
                source_id=source, key=key, variant_key=variant, stated=stated, units=stated, at=at
            )


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0005_archived_agents_and_earlier_imports"),
        ("knowledge", "0002_records_by_key"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="orderline",
            name="stock",
        ),
        migrations.CreateModel(
            name="StockCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("variant_key", models.TextField()),
                ("stated", models.BigIntegerField(null=True)),
                ("units", models.BigIntegerField(null=True)),
                ("at", models.DateTimeField()),
                ("by", models.TextField(blank=True)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stock_counts",
                        to="knowledge.source",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["source", "key"], name="stock_count_by_record")],
            },
        ),
        migrations.RunPython(count_what_has_sold, migrations.RunPython.noop),
        migrations.RunSQL("SET CONSTRAINTS ALL IMMEDIATE", migrations.RunSQL.noop),
    ]
