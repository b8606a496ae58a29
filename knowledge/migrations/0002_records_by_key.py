from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0001_initial")]

    operations = [
        migrations.AddIndex(
            model_name="record", index=models.Index(fields=["source", "key"], name="record_by_key")
        ),
    ]
