"""The knowledge app's tables."""

from knowledge.models.backlog import Backlog, Question
from knowledge.models.index import Corpus, EmbeddingModel, Indexed, Posting, Vector
from knowledge.models.records import Record, Source
from knowledge.models.versions import Change, File, Version, VersionState

__all__ = [
    "Backlog",
    "Change",
    "Corpus",
    "EmbeddingModel",
    "File",
    "Indexed",
    "Posting",
    "Question",
    "Record",
    "Source",
    "Vector",
    "Version",
    "VersionState",
]
