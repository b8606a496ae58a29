import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models

VERSIONED = ("name", "identity", "soul", "rules", "provider", "model_name", "model_url")


def add_first_versions(apps: Apps, schema_editor: object) -> None:
    for agent in apps.get_model("agents", "Agent").objects.all():
        document = {name: getattr(agent, name) for name in VERSIONED}
        agent.versions.create(number=1, document=document, author="Keepword")


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0028_drawn_scenarios"),
        ("console", "0009_shop_asks_ratings"),
    ]

    operations = [
        migrations.AddField(
            model_name="policyversion",
            name="newly_failing",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="policyversion",
            name="override",
            field=models.CharField(default="", max_length=300),
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(max_length=64)),
                ("series", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "shop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comparisons",
                        to="console.shop",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AddField(
            model_name="suiterun",
            name="comparison",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="runs",
                to="agents.comparison",
            ),
        ),
        migrations.CreateModel(
            name="ProfileDraft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("provider", models.CharField(blank=True, max_length=20)),
                ("model_name", models.CharField(blank=True, max_length=200)),
                ("model_url", models.CharField(blank=True, max_length=500)),
                ("model_key", models.BinaryField(default=b"")),
                ("name", models.CharField(max_length=80)),
                ("identity", models.TextField(blank=True)),
                ("soul", models.TextField(blank=True)),
                ("rules", models.TextField(blank=True)),
                ("author", models.CharField(max_length=254)),
                ("saved_at", models.DateTimeField(auto_now=True)),
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ProfileVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("document", models.JSONField(default=dict)),
                ("author", models.CharField(max_length=254)),
                ("reason", models.CharField(max_length=300)),
                ("published_at", models.DateTimeField(auto_now_add=True)),
                ("newly_failing", models.JSONField(default=list)),
                ("override", models.CharField(default="", max_length=300)),
                ("has_new_key", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="agents.agent",
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
                "constraints": [
                    models.UniqueConstraint(fields=("agent", "number"), name="one_profile_per_number")
                ],
            },
        ),
        migrations.RunPython(add_first_versions, migrations.RunPython.noop),
    ]
