"""Reads a file of documents in a child process, or says why it cannot."""

import logging
import subprocess
import sys
from dataclasses import replace
from pathlib import Path, PurePath

from console.errors import Refusal
from knowledge.documents import limits
from knowledge.documents.bundles import BUNDLE_SUFFIX, read_bundle
from knowledge.documents.document import Document, clean
from knowledge.tables import MAX_BYTES

log = logging.getLogger(__name__)

EXIT_REFUSED = 3
# A child gets none of Keepword's settings, which hold secrets.
CHILD_ENVIRONMENT = {
    "PYTHONPATH": str(Path(__file__).parents[2]),
    "PYTHONUTF8": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def read_documents(data: bytes, name: str) -> list[Document]:
    """Return a bundle's pages or a file's one document, or raise Refusal."""
    name = clean(name)
    if len(data) > MAX_BYTES:
        raise Refusal(f"{name} is larger than {MAX_BYTES // 2**20} MB. Split it into smaller files.")
    if name.lower().endswith(BUNDLE_SUFFIX):
        return read_bundle(data, name)
    [document] = read_bundle(_run_child(data, name), name)
    return [replace(document, title=document.title or PurePath(name).stem)]


def damaged(name: str) -> Refusal:
    return Refusal(f"{name} is damaged or cut short. Open it, save it again, and upload the new copy.")


def too_demanding(name: str) -> Refusal:
    seconds, megabytes = limits.MAX_SECONDS, limits.MAX_MEMORY_BYTES // 2**20
    return Refusal(
        f"{name} takes more than {seconds} seconds or {megabytes:,} MB of memory to read. "
        "Split it into smaller files."
    )


def _run_child(data: bytes, name: str) -> bytes:
    command = [sys.executable, "-P", "-m", "knowledge.documents.child", name]
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, env=CHILD_ENVIRONMENT, timeout=limits.MAX_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise too_demanding(name) from None
    if done.returncode == EXIT_REFUSED:
        raise Refusal(done.stdout.decode())
    if done.returncode:
        log.info("A document could not be read: %s", done.stderr[-1000:].decode(errors="replace"))
        # PDFium and libxml2 end the process, or name no Python error, when memory runs out.
        is_starved = done.returncode < 0 or b"emory" in done.stderr[-300:]
        raise too_demanding(name) if is_starved else damaged(name)
    return done.stdout
