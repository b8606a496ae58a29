from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("console", "0004_plain_names")]

    operations = [
        migrations.AddField("user", "language", models.CharField(blank=True, default="", max_length=10))
    ]
