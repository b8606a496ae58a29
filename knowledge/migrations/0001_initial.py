import django.db.models.deletion
import pgvector.django
import pgvector.django.halfvec
from django.db import migrations, models

import knowledge.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("console", "0001_initial"),
    ]

    operations = [
        pgvector.django.VectorExtension(),
        migrations.CreateModel(
            name="Backlog",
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
                ("revision", models.IntegerField(default=0)),
                ("finished_with", models.TextField(blank=True)),
                ("done", models.IntegerField(default=0)),
                ("total", models.IntegerField(null=True)),
                ("due_at", models.DateTimeField()),
                ("tries", models.IntegerField(default=0)),
                ("error", models.TextField(blank=True)),
            ],
        ),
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
                ("live", knowledge.models.IdRangesField()),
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
                ("kind", models.CharField(default="upload", max_length=40)),
                ("settings", models.JSONField(default=dict)),
                ("checked_at", models.DateTimeField(null=True)),
                ("changed_at", models.DateTimeField(null=True)),
                ("removed_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("fetched_digest", models.CharField(blank=True, max_length=64)),
                ("fetch_note", models.TextField(blank=True)),
                ("fetch_error", models.TextField(blank=True)),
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
                ("digest", models.CharField(max_length=32)),
                ("edited", models.BooleanField(default=False)),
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
        ),
        migrations.CreateModel(
            name="File",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="knowledge.source",
                    ),
                ),
            ],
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
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("reading", "Reading"),
                            ("indexing", "Indexing"),
                            ("review", "Review"),
                            ("failed", "Failed"),
                            ("discarded", "Discarded"),
                            ("published", "Published"),
                            ("retired", "Retired"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("actor_id", models.TextField()),
                ("actor_label", models.TextField()),
                ("file_name", models.CharField(blank=True, max_length=200)),
                ("note", models.TextField(blank=True)),
                ("unattended", models.BooleanField(default=False)),
                ("key_column", models.TextField(blank=True)),
                ("mapping_json", models.JSONField(default=dict)),
                ("report_json", models.JSONField(default=dict)),
                ("attempt", models.IntegerField(default=0)),
                ("done", models.IntegerField(default=0)),
                ("obstacle", models.TextField(blank=True)),
                ("size", models.IntegerField(default=0)),
                ("added", models.IntegerField(default=0)),
                ("changed", models.IntegerField(default=0)),
                ("removed", models.IntegerField(default=0)),
                ("number", models.IntegerField(null=True)),
                ("published_at", models.DateTimeField(null=True)),
                ("members", knowledge.models.IdRangesField(null=True)),
                (
                    "file",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="versions",
                        to="knowledge.file",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="knowledge.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "after",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="added_in",
                        to="knowledge.record",
                    ),
                ),
                (
                    "before",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replaced_in",
                        to="knowledge.record",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="knowledge.version",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("folded", models.CharField(max_length=32)),
                ("count", models.IntegerField(default=1)),
                ("asked_at", models.DateTimeField()),
                (
                    "shop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="console.shop",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("shop", "folded"), name="one_row_per_question")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["text_hash", "live"], name="record_by_text"),
        ),
        migrations.AddConstraint(
            model_name="vector",
            constraint=models.UniqueConstraint(
                models.F("text_hash"), models.F("shop"), models.F("model"), name="one_vector_per_text"
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ("waiting", "reading", "indexing", "review", "failed"))),
                fields=("source",),
                name="one_draft",
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "published")), fields=("source",), name="one_published_version"
            ),
        ),
    ]
