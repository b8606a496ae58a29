"""Renames a model in Python alone. Its table keeps its name."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("console", "0003_makers_and_submissions")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Tally", "StoredCounter"),
                migrations.AlterModelTable("storedcounter", "console_tally"),
            ]
        )
    ]
