import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("console", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Chain",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                ("title", models.CharField(max_length=200)),
                ("issuer", models.CharField(max_length=200)),
                ("length", models.PositiveIntegerField(default=0)),
                ("head", models.CharField(blank=True, max_length=71)),
                ("key", models.CharField(blank=True, max_length=71)),
                ("sealed", models.PositiveIntegerField(default=0)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "shop",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="chains",
                        to="console.shop",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Content",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "chain",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="contents", to="audit.chain"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Custody",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("webhook", models.BinaryField(default=b"")),
                ("sent", models.PositiveIntegerField(default=0)),
                ("sent_at", models.DateTimeField(null=True)),
                ("filed", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("inspected_at", models.DateTimeField(null=True)),
                ("chains", models.PositiveIntegerField(default=0)),
                ("receipts", models.PositiveBigIntegerField(default=0)),
                ("findings", models.JSONField(default=dict)),
                (
                    "shop",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="custody", to="console.shop"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ImportedChain",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("keys", models.TextField()),
                ("length", models.PositiveIntegerField(default=0)),
                ("is_valid", models.BooleanField(default=False)),
                ("faults", models.JSONField(default=dict)),
                ("imported_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "shop",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imported_chains",
                        to="console.shop",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ImportedReceipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("line", models.BinaryField()),
                (
                    "chain",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="receipts",
                        to="audit.importedchain",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("request_id", models.CharField(max_length=100)),
                ("line", models.BinaryField()),
                ("urn", models.CharField(max_length=48, unique=True)),
                ("sequence", models.PositiveIntegerField()),
                ("action", models.CharField(max_length=100)),
                ("target", models.CharField(max_length=100)),
                ("risk", models.CharField(max_length=8)),
                ("status", models.CharField(max_length=8)),
                (
                    "subjects",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=200), size=None
                    ),
                ),
                ("at", models.DateTimeField()),
                ("shop_slug", models.TextField(db_collation="C")),
                ("kind", models.TextField(db_collation="C")),
                ("principal", models.TextField(db_collation="C")),
                ("correlation", models.TextField(db_collation="C")),
                (
                    "chain",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="receipts", to="audit.chain"
                    ),
                ),
                (
                    "parameters",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="audit.content",
                    ),
                ),
                (
                    "response",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="audit.content",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="chain",
            index=models.Index(fields=["shop", "-updated_at"], name="audit_chain_shop_id_4be269_idx"),
        ),
        migrations.AddIndex(
            model_name="chain",
            index=models.Index(
                condition=models.Q(("length__gt", models.F("sealed"))), fields=["shop"], name="unsealed"
            ),
        ),
        migrations.AddConstraint(
            model_name="importedchain",
            constraint=models.UniqueConstraint(fields=("shop", "name"), name="one_import_per_chain"),
        ),
        migrations.AddConstraint(
            model_name="importedreceipt",
            constraint=models.UniqueConstraint(fields=("chain", "position"), name="one_import_per_position"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=django.contrib.postgres.indexes.GinIndex(fields=["subjects"], name="receipt_subjects"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(fields=["shop_slug", "at", "id"], include=("kind",), name="receipts_in_time"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(fields=["shop_slug", "kind", "at", "id"], name="receipts_of_a_kind"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(
                fields=["shop_slug", "principal", "kind", "at", "id"], name="receipts_of_a_person"
            ),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(
                condition=models.Q(("correlation", ""), _negated=True),
                fields=["correlation"],
                name="receipts_of_a_call",
            ),
        ),
        migrations.AddConstraint(
            model_name="receipt",
            constraint=models.UniqueConstraint(fields=("chain", "sequence"), name="chains_never_fork"),
        ),
        migrations.AddConstraint(
            model_name="receipt",
            constraint=models.UniqueConstraint(
                fields=("chain", "request_id"), name="one_receipt_per_request"
            ),
        ),
    ]
