"""Reads a spreadsheet's bytes into tables of named columns, however it was saved. Needs no Django."""

from knowledge.tables.limits import MAX_BYTES, MAX_ROWS
from knowledge.tables.reader import read_tables
from knowledge.tables.table import Number, Row, Table

__all__ = ["MAX_BYTES", "MAX_ROWS", "Number", "Row", "Table", "read_tables"]
