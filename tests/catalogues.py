"""Gives a test's shop its knowledge, by the steps that a merchant's file takes."""

from console.changes import SYSTEM
from knowledge.models import VersionState
from knowledge.pipeline import publishing, sync


def publish(shop, text_or_bytes, name="catalogue.csv"):
    """Imports and publishes a file, even one that would wait for review. Its records are not embedded."""
    data = text_or_bytes.encode() if isinstance(text_or_bytes, str) else text_or_bytes
    version = sync.import_file(SYSTEM, shop, name, data)
    if version.state == VersionState.REVIEW:
        publishing.publish(SYSTEM, version)
    return version.source.versions.current()
