"""Shows what an agent would see of a file, without a database."""

import json
from collections.abc import Callable
from pathlib import Path

from console.errors import Refusal
from knowledge.layouts import build, guess, shown
from knowledge.report import Report
from knowledge.tables import MAX_BYTES, read_tables


def read_file(path: Path) -> bytes:
    """Stops just past the size limit, which is enough for `read_tables` to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refusal(f"{path} cannot be opened: {error.strerror}. Check the path.") from None


def preview(
    path: Path, out: Callable[[str], None], warn: Callable[[str], None], key_column: str | None = None
) -> None:
    """Gives `out` one line of JSON for each entry, and `warn` whatever the merchant should know."""
    tables = read_tables(read_file(path), path.name)
    mapping = guess(tables, key_column=key_column)
    reading = build(tables, mapping)
    for entry in reading.entries:
        out(json.dumps({"key": entry.key, "title": entry.title, "fields": shown(entry)}, ensure_ascii=False))
    for note in Report.of(tables, reading).notes(mapping):
        warn(note)
