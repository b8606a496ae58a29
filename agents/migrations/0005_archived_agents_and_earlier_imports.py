import django.db.models.manager
from django.db import migrations, models

import agents.models.agents


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0004_outcomes_and_test_orders"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="agent",
            options={"default_manager_name": "unarchived", "ordering": ["name", "slug"]},
        ),
        migrations.AlterModelManagers(
            name="agent",
            managers=[
                ("objects", agents.models.agents.AgentManager()),
                ("unarchived", django.db.models.manager.Manager()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="openclawfile",
            name="one_imported_file",
        ),
        migrations.AddField(
            model_name="agent",
            name="archived_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="agent",
            name="archived_channels",
            field=models.JSONField(default=list),
        ),
    ]
