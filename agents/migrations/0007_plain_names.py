"""Renames two models and two fields in Python alone. Their tables and columns keep their names."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("agents", "0006_stock_counts")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Doubt", "UnknownOutcome"),
                migrations.AlterModelTable("unknownoutcome", "agents_doubt"),
                migrations.AlterField(
                    "unknownoutcome",
                    "call",
                    models.OneToOneField("agents.call", models.CASCADE, related_name="unknown_outcome"),
                ),
                migrations.RenameModel("Tie", "Ownership"),
                migrations.AlterModelTable("ownership", "agents_tie"),
                migrations.AlterField(
                    "ownership",
                    "connection",
                    models.ForeignKey("agents.connection", models.CASCADE, related_name="ownerships"),
                ),
                migrations.AlterField(
                    "ownership",
                    "principal",
                    models.ForeignKey("agents.principal", models.CASCADE, related_name="ownerships"),
                ),
                migrations.RenameField("approval", "heard_in", "applied_in"),
                migrations.AlterField(
                    "approval",
                    "applied_in",
                    models.ForeignKey(
                        "agents.turn",
                        models.CASCADE,
                        null=True,
                        related_name="decisions",
                        db_column="heard_in_id",
                    ),
                ),
                migrations.RenameField("container", "shelved", "skills_digest"),
                migrations.AlterField(
                    "container",
                    "skills_digest",
                    models.CharField(max_length=64, blank=True, db_column="shelved"),
                ),
            ]
        )
    ]
