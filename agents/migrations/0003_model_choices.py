import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_connections"),
        ("audit", "0002_append_only"),
    ]

    operations = [
        migrations.CreateModel(
            name="DefaultModel",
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
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="step",
            name="cost",
            field=models.DecimalField(decimal_places=8, max_digits=16, null=True),
        ),
        migrations.AddField(
            model_name="step",
            name="provider_state",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="audit.content"
            ),
        ),
        migrations.CreateModel(
            name="FallbackModel",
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
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fallback",
                        to="agents.agent",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
