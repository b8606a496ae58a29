from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("console", "0007_shop_currency")]

    # Shops that exist stay without a currency until they choose one.
    operations = [
        migrations.AddField("shop", "awaits_currency", models.BooleanField(default=False)),
        migrations.AlterField("shop", "awaits_currency", models.BooleanField(default=True)),
    ]
