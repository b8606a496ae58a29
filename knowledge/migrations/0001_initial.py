import django.db.models.deletion
import pgvector.django
import pgvector.django.halfvec
from django.db import migrations, models

import knowledge.models.index


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("console", "0001_initial"),
    ]

    operations = [
        pgvector.django.VectorExtension(),
        migrations.CreateModel(
            name="Corpus",
            fields=[
                (
                    "shop",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="console.shop",
                    ),
                ),
                ("live", knowledge.models.index.IdRangesField()),
                ("size", models.IntegerField()),
                ("average_length", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="EmbeddingModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(unique=True)),
                ("dimensions", models.IntegerField()),
                ("baseline", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Indexed",
            fields=[
                ("record_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("length", models.IntegerField()),
                (
                    "shop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="console.shop"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "shop",
                        "term",
                        "record_id",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("term", models.BigIntegerField()),
                ("record_id", models.BigIntegerField()),
                ("count", models.IntegerField()),
                ("length", models.IntegerField()),
                (
                    "shop",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="console.shop",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "shop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="console.shop"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField()),
                ("kind", models.CharField(max_length=16)),
                ("title", models.TextField()),
                ("body", models.TextField()),
                ("data", models.TextField()),
                ("text_hash", models.CharField(max_length=32)),
                ("live", models.BooleanField(default=False)),
                (
                    "shop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="records", to="console.shop"
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="records",
                        to="knowledge.source",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["text_hash", "live"], name="record_by_text")],
            },
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("live", models.BooleanField(default=True)),
                ("text_hash", models.CharField(max_length=32)),
                ("embedding", pgvector.django.halfvec.HalfVectorField()),
                (
                    "model",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.embeddingmodel",
                    ),
                ),
                (
                    "shop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="console.shop"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("text_hash"), models.F("shop"), models.F("model"), name="one_vector_per_text"
                    )
                ],
            },
        ),
    ]
