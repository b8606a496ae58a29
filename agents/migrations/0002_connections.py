import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0001_initial"),
        ("console", "0002_key_prints_and_tallies"),
    ]

    operations = [
        migrations.AddField(
            model_name="call",
            name="system",
            field=models.CharField(blank=True, default="", max_length=80),
        ),
        migrations.AlterField(
            model_name="conversation",
            name="channel",
            field=models.CharField(
                choices=[
                    ("api", "API"),
                    ("console", "Test chat"),
                    ("status", "Status API"),
                    ("web", "Web chat"),
                    ("discord", "Discord"),
                    ("mcp", "MCP"),
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("kind", models.CharField(max_length=30)),
                ("name", models.CharField(max_length=30)),
                ("enabled", models.BooleanField(default=True)),
                ("for_all_agents", models.BooleanField(default=True)),
                ("settings", models.JSONField(default=dict)),
                ("secret", models.BinaryField(default=b"")),
                ("learned", models.JSONField(default=dict)),
                ("error", models.TextField(blank=True)),
                ("error_at", models.DateTimeField(null=True)),
                ("worked_at", models.DateTimeField(null=True)),
                ("check_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("quiet_until", models.DateTimeField(null=True)),
                ("agents", models.ManyToManyField(related_name="connections", to="agents.agent")),
                (
                    "shop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="connections",
                        to="console.shop",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Doubt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("raised_at", models.DateTimeField(auto_now_add=True)),
                ("took_effect", models.BooleanField(null=True)),
                ("settled_by", models.CharField(blank=True, max_length=254)),
                ("settled_at", models.DateTimeField(null=True)),
                (
                    "call",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="doubt", to="agents.call"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Guess",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("about", models.CharField(max_length=64)),
                ("detail", models.CharField(max_length=64)),
                ("made_at", models.DateTimeField(auto_now_add=True)),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="guesses",
                        to="agents.connection",
                    ),
                ),
                (
                    "principal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="guesses",
                        to="agents.principal",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tie",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("reference", models.CharField(max_length=200)),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ties",
                        to="agents.connection",
                    ),
                ),
                (
                    "principal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ties",
                        to="agents.principal",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="connection",
            constraint=models.UniqueConstraint(fields=("shop", "name"), name="one_connection_per_name"),
        ),
        migrations.AddIndex(
            model_name="doubt",
            index=models.Index(
                condition=models.Q(("settled_at", None)), fields=["raised_at"], name="open_doubts"
            ),
        ),
        migrations.AddConstraint(
            model_name="tie",
            constraint=models.UniqueConstraint(
                fields=("connection", "principal", "kind", "reference"), name="one_tie"
            ),
        ),
    ]
