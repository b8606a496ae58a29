import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0007_plain_names"),
    ]

    operations = [
        migrations.AlterField(
            model_name="guess",
            name="connection",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="guesses",
                to="agents.connection",
            ),
        ),
        migrations.AlterField(
            model_name="ownership",
            name="connection",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="ownerships",
                to="agents.connection",
            ),
        ),
        migrations.AddConstraint(
            model_name="ownership",
            constraint=models.UniqueConstraint(
                condition=models.Q(("connection", None)),
                fields=("principal", "kind", "reference"),
                name="one_built_in_ownership",
            ),
        ),
    ]
