"""The search index's tables. All of them can be rebuilt from the records."""

from typing import Any

from django.db import models
from pgvector.django import HalfVectorField

from console.models import Shop


class IdRangesField(models.Field[Any, Any]):
    def db_type(self, connection: object) -> str:
        return "int8multirange"


class Corpus(models.Model):
    """A shop's live records, summed up at each publish so that ranking need not read them."""

    shop = models.OneToOneField(Shop, models.CASCADE, primary_key=True, related_name="+")
    live = IdRangesField()  # Records are inserted in runs, so their ids make few ranges.
    size = models.IntegerField()
    average_length = models.FloatField()


class Indexed(models.Model):
    """Marks a record whose postings are written. It outlives the record, until they are removed."""

    record_id = models.BigIntegerField(primary_key=True)
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+")
    length = models.IntegerField()


class Posting(models.Model):
    """A term in a record. With a hundred to a record, they carry no foreign key and no second index."""

    pk = models.CompositePrimaryKey("shop", "term", "record_id")
    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    term = models.BigIntegerField()
    record_id = models.BigIntegerField()
    count = models.IntegerField()
    length = models.IntegerField()


class EmbeddingModel(models.Model):
    name = models.TextField(unique=True)
    dimensions = models.IntegerField()
    baseline = models.FloatField()  # The cosine that it gives unrelated texts.


class Vector(models.Model):
    """The embedding of a text, shared by the shop's records that have that text."""

    shop = models.ForeignKey(Shop, models.CASCADE, related_name="+")
    model = models.ForeignKey(EmbeddingModel, models.CASCADE, related_name="+", db_index=False)
    live = models.BooleanField(default=True)
    text_hash = models.CharField(max_length=32)
    embedding = HalfVectorField()

    class Meta:
        constraints = [models.UniqueConstraint("text_hash", "shop", "model", name="one_vector_per_text")]
