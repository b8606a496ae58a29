import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0003_model_choices"),
        ("audit", "0002_append_only"),
    ]

    operations = [
        migrations.AddField(
            model_name="doubt",
            name="check_at",
            field=models.DateTimeField(default=django.utils.timezone.now, null=True),
        ),
        migrations.AddField(
            model_name="doubt",
            name="receipt",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="audit.receipt"
            ),
        ),
        migrations.AddField(
            model_name="order",
            name="is_test",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="turn",
            name="kind",
            field=models.CharField(
                choices=[
                    ("message", "Message"),
                    ("decision", "Decision"),
                    ("call", "Call"),
                    ("staff", "Staff"),
                    ("reminder", "Reminder"),
                    ("notice", "Notice"),
                    ("handback", "Handback"),
                ],
                default="message",
                max_length=10,
            ),
        ),
    ]
