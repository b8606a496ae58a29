"""`keepword knowledge search`: what an agent would find, as JSON."""

import json
from pathlib import Path

from console.errors import Refusal
from console.models import Shop
from console.text import decode_text
from knowledge.preview import read_file
from knowledge.search import MAX_QUERY_LENGTH, search
from knowledge.tables import MAX_BYTES

RANKED = 10


def answer(shop: Shop, query: str) -> str:
    storable = query.encode(errors="replace").decode().replace("\0", " ")
    results = search(shop, storable, limit=RANKED)
    ranked = [hit.record.key for hit in results.hits]
    line = json.dumps({"query": query, "ranked": ranked, "confident": results.confident}, ensure_ascii=False)
    return line.encode(errors="backslashreplace").decode()  # Half of a surrogate pair stays an escape.


def read_queries(path: Path) -> list[str]:
    """All are checked before any is run, so that a bad line does not leave half an output."""
    if len(data := read_file(path)) > MAX_BYTES:
        raise Refusal(f"{path} is larger than {MAX_BYTES // 2**20} MB. Split it into smaller files.")
    lines = enumerate(decode_text(data).text.split("\n"), 1)
    return [_query(line, f"Line {number} of {path}") for number, line in lines if line.strip()]


def _query(line: str, place: str) -> str:
    try:
        query = json.loads(line)["query"]
    except (ValueError, KeyError, TypeError, RecursionError):
        query = None
    if not isinstance(query, str):
        raise Refusal(f'{place} is no query. Write each on a line of its own, as {{"query": "green tea"}}.')
    if len(query) > MAX_QUERY_LENGTH:
        raise Refusal(f"{place} is longer than {MAX_QUERY_LENGTH:,} characters. Shorten it.")
    return query
