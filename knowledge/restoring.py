"""Prepares a version that is a restored one without the columns that have been hidden since."""

from collections.abc import Collection
from itertools import islice

from console.changes import Actor
from knowledge import hiding
from knowledge.layouts import Mapping
from knowledge.models import Change, Record, State, Version
from knowledge.search.index import index_records

BATCH = 500


def without_columns(actor: Actor, restored: Version, mapping: Mapping, columns: Collection[str]) -> Version:
    """With the restored version's records live, write the changes that the caller then applies."""
    source = restored.source
    version = source.versions.create(
        state=State.RETIRED,
        actor_id=actor.id,
        actor_label=actor.label,
        note=f"Version {restored.number}, without {', '.join(columns)}",
        file_id=restored.file_id,
        file_name=restored.file_name,
        mapping_json=mapping.model_dump(mode="json"),
        report_json=restored.report_json,
    )
    live = source.records.filter(live=True).order_by("pk").iterator(BATCH)
    while batch := list(islice(live, BATCH)):
        pairs = [(old, hiding.without(old.entry, columns)) for old in batch]
        changes = [
            Change(version=version, before=old, after=Record.of(source, entry) if entry else None)
            for old, entry in pairs
            if entry != old.entry
        ]
        fresh = []
        for change in changes:
            if change.before and change.after:
                if change.before.edited:
                    change.after.digest, change.after.edited = change.before.digest, True
                fresh.append(change.after)
        Record.objects.bulk_create(fresh)
        Change.objects.bulk_create(changes)
        index_records(fresh)
        version.changed += len(fresh)
        version.removed += len(changes) - len(fresh)
    version.size = restored.size - version.removed
    version.save(update_fields=["size", "changed", "removed"])
    return version
