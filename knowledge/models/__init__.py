"""The knowledge app's tables."""

from knowledge.models.backlog import Backlog, Question
from knowledge.models.index import Corpus, EmbeddingModel, Indexed, Posting, Vector
from knowledge.models.records import Record, Source
from knowledge.models.versions import Change, File, State, Version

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
    "State",
    "Vector",
    "Version",
]
