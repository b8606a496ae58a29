from typing import Any

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models

from knowledge.layouts.entries import Entry, Kind
from knowledge.search.listings import write_listings

BATCH = 500


def list_indexed_products(apps: Any, schema_editor: Any) -> None:
    indexed = apps.get_model("knowledge", "Indexed").objects.values("pk")
    products = apps.get_model("knowledge", "Record").objects.filter(kind=Kind.PRODUCT, pk__in=indexed)
    ids = list(products.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        batch = products.filter(pk__in=ids[start : start + BATCH]).values_list("shop", "pk", "data")
        entries = [(shop, pk, Entry.model_validate_json(data)) for shop, pk, data in batch]
        with schema_editor.connection.cursor() as cursor:
            write_listings(cursor, entries)


class Migration(migrations.Migration):
    dependencies = [
        ("console", "0007_shop_currency"),
        ("knowledge", "0003_question_product"),
    ]

    operations = [
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("record_id", models.BigIntegerField(db_index=True)),
                ("position", models.IntegerField()),
                ("title_length", models.IntegerField()),
                ("is_stocked", models.BooleanField()),
                ("sale_starts", models.DateField(null=True)),
                ("sale_ends", models.DateField(null=True)),
                ("price", models.DecimalField(decimal_places=4, max_digits=16, null=True)),
                ("sale_price", models.DecimalField(decimal_places=4, max_digits=16, null=True)),
                ("currency", models.TextField()),
                (
                    "terms",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None),
                ),
                ("category", models.TextField()),
                ("variant_key", models.TextField()),
                ("stock_pool", models.TextField()),
                (
                    "shop",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="console.shop",
                    ),
                ),
            ],
        ),
        migrations.RunPython(list_indexed_products, migrations.RunPython.noop),
    ]
