from django.db import migrations, models

import knowledge.models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0006_web_pages"),
    ]

    operations = [
        migrations.AddField(
            model_name="backlog",
            name="searched_with",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="corpus",
            name="passage_count",
            field=models.IntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="corpus",
            name="passage_length",
            field=models.FloatField(db_default=1),
        ),
        migrations.AddField(
            model_name="corpus",
            name="passages",
            field=knowledge.models.IdRangesField(db_default="{}"),
        ),
        migrations.AddField(
            model_name="vector",
            name="is_passage",
            field=models.BooleanField(db_default=False),
        ),
        migrations.RunSQL(
            """UPDATE knowledge_backlog b SET searched_with = coalesce((
                SELECT name FROM knowledge_vector v JOIN knowledge_embeddingmodel m ON m.id = v.model_id
                WHERE v.shop_id = b.shop_id GROUP BY name ORDER BY count(*) DESC LIMIT 1
            ), '')""",
            migrations.RunSQL.noop,
        ),
    ]
