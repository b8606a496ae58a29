"""Renames a model in Python alone. Its table keeps its name."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("audit", "0004_kept_heads")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Custody", "SealingState"),
                migrations.AlterModelTable("sealingstate", "audit_custody"),
                migrations.AlterField(
                    "sealingstate",
                    "shop",
                    models.OneToOneField("console.shop", models.CASCADE, related_name="+"),
                ),
            ]
        )
    ]
