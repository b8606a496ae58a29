"""Shopee's bulk-edit workbook: a row of keys, rows of instructions, then one row for each variation."""

from dataclasses import replace
from itertools import dropwhile

from knowledge.layouts import plain
from knowledge.layouts.exports import find, known_roles
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import Layout
from knowledge.tables import Table

_KNOWN = {
    Role.KEY: "et title product id",
    Role.TITLE: "et title product name",
    Role.DESCRIPTION: "et title product description",
    Role.SKU: "et title variation sku",
    Role.PRICE: "et title variation price",
    Role.STOCK: "et title variation stock.*",
    Role.OPTION: "et title variation name",
    Role.DETAIL: "et title (?:parent sku|product category)",
}


def fits(table: Table) -> bool:
    return find(table, _KNOWN[Role.KEY]) is not None


def tidy(table: Table) -> Table:
    key = find(table, _KNOWN[Role.KEY])
    rows = (
        table.rows if key is None else tuple(dropwhile(lambda row: not row.cells[key].isdigit(), table.rows))
    )
    return replace(table, headers=tuple(map(_readable, table.headers)), rows=rows)


def _readable(header: str) -> str:
    name = header.removeprefix("et_title_")
    return header if name == header else name.replace("_", " ").capitalize().replace("sku", "SKU")


LAYOUT = Layout(
    "shopee", "Shopee bulk edit", fits, lambda table: known_roles(table, _KNOWN), plain.read, tidy
)
