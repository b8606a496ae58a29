"""Bytes to rows: any spreadsheet as people save it, without Django."""

from knowledge.tables.limits import MAX_BYTES, MAX_ROWS
from knowledge.tables.reader import read_tables
from knowledge.tables.table import Number, Row, Table

__all__ = ["MAX_BYTES", "MAX_ROWS", "Number", "Row", "Table", "read_tables"]
