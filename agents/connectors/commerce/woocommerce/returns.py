"""Keeps a request for a return as a private note on its order. WooCommerce itself has no returns."""

import html
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC

from pydantic import BaseModel, NaiveDatetime

from agents.connectors.commerce.orders import remote_contents
from agents.models import Return
from agents.store.remote import RemoteLine, RemoteReturn

_REQUEST = re.compile(r"Return requested through Keepword: .*\n(?P<note>.*)\nLines: (?P<lines>[0-9x ]+)")


class Note(BaseModel):
    note: str
    date_created_gmt: NaiveDatetime

    def request(self, lines: Sequence[RemoteLine]) -> RemoteReturn | None:
        """Read a request for some of an order's lines back, if this note is one."""
        if not (found := _REQUEST.fullmatch(self.note.strip())):
            return None
        counts = dict(re.findall(r"(\d+)x(\d{1,9})", found["lines"]))
        asked = tuple(replace(each, quantity=int(counts[each.key])) for each in lines if each.key in counts)
        at = self.date_created_gmt.replace(tzinfo=UTC)
        return RemoteReturn(Return.Status.REQUESTED.value, at, asked, html.unescape(found["note"]))


def note_text(lines: Sequence[RemoteLine], note: str) -> str:
    """Write a request for staff to read. WordPress shows a note as HTML."""
    counts = " ".join(f"{line.key}x{line.quantity}" for line in lines)
    text = f"Return requested through Keepword: {remote_contents(lines)}\n{note}\nLines: {counts}"
    return html.escape(text, quote=False)
