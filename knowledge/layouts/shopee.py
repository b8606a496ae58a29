"""Shopee's bulk-edit workbook: a row of keys, rows of instructions, then one row for each variation."""

from dataclasses import replace
from functools import partial
from itertools import dropwhile

from console.text import N_
from knowledge.layouts import plain
from knowledge.layouts.exports import find, has_columns, known_roles
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import Layout
from knowledge.tables import Table

# Each column by its key, and by its label for a file whose row of keys was deleted.
_KNOWN = {
    Role.KEY: "(?:et title )?product id|ma san pham",
    Role.TITLE: "(?:et title )?product name|ten san pham",
    Role.DESCRIPTION: "(?:et title )?product description|mo ta san pham",
    Role.SKU: "(?:et title variation )?sku",
    Role.PRICE: "(?:et title variation )?price|gia",
    Role.STOCK: "et title variation stock.*|stock|so luong",
    Role.OPTION: "(?:et title )?variation name|ten phan loai",
    Role.DETAIL: "(?:et title )?(?:parent sku|product category)|sku san pham",
}
_LABELS = (_KNOWN[Role.KEY], _KNOWN[Role.OPTION], "variation id|ma phan loai", "parent sku|sku san pham")


def fits(table: Table) -> bool:
    return has_columns(table, *_LABELS) or has_columns(table, "et title product id")


def tidy(table: Table) -> Table:
    """Drop the instructions, which stand above the first row that has a product's number."""
    key = find(table, _KNOWN[Role.KEY])
    rows = () if key is None else tuple(dropwhile(lambda row: not row.cells[key].isdigit(), table.rows))
    return replace(table, headers=tuple(map(_readable, table.headers)), rows=rows or table.rows)


def _readable(header: str) -> str:
    name = header.removeprefix("et_title_")
    return header if name == header else name.replace("_", " ").capitalize().replace("sku", "SKU")


LAYOUT = Layout("shopee", N_("Shopee bulk edit"), fits, partial(known_roles, known=_KNOWN), plain.read, tidy)
