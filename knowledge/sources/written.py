"""The questions and answers that a shop types into the console."""

from knowledge.sources.base import NoSettings, SourceKind

KIND = SourceKind("written", "Written here", "message-square", NoSettings)
