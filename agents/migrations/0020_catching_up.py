import django.utils.timezone
from django.db import migrations, models

# Version 1 kept no message ids, and sent only to Discord.
MARK_BEGUN = """
    UPDATE agents_delivery SET is_verbatim = true
    WHERE state <> 'sent' AND message_ids = '{}' AND (parts_sent > 0 OR in_doubt_since IS NOT NULL)
"""


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0019_inbox_entries"),
    ]

    operations = [
        migrations.AddField(
            model_name="delivery",
            name="is_verbatim",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="link",
            name="erased_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="link",
            name="read_until",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="turn",
            name="written_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.RunSQL(MARK_BEGUN, migrations.RunSQL.noop),
    ]
