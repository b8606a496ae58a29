"""The knowledge app's tables."""

from knowledge.models.index import Corpus, EmbeddingModel, Indexed, Posting, Vector
from knowledge.models.records import Record, Source

__all__ = ["Corpus", "EmbeddingModel", "Indexed", "Posting", "Record", "Source", "Vector"]
