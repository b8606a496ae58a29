"""Shopify's product export, under its older and its newer column names."""

from knowledge.layouts.exports import HandleExport, find, without_apostrophes
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import Layout
from knowledge.tables import Table

_EXPORT = HandleExport(
    known={
        Role.KEY: "(?:url )?handle",
        Role.TITLE: "title",
        Role.DESCRIPTION: "body html|body|description",
        Role.SKU: "(?:variant )?sku",
        Role.PRICE: "(?:variant )?price",
        Role.STOCK: "variant inventory qty|inventory quantity",
        Role.OPTION: r"option ?\d value",
        Role.PUBLISHED: "published(?: on online store)?|status",
        Role.DETAIL: "vendor|(?:custom product |product )?type|product category|tags|(?:variant )?barcode"
        "|.* product metafields shopify .*",
        Role.INFO: "(?:variant )?compare at price",
    },
    option_name="option ?{} name",
    tracker="(?:variant )?inventory tracker",
    oversell="(?:variant )?inventory policy|continue selling when out of stock",
)


def fits(table: Table) -> bool:
    marks = (_EXPORT.known[Role.KEY], "title", "variant (?:price|sku)|option ?1 value|url handle|body html")
    return all(find(table, mark) is not None for mark in marks)


LAYOUT = Layout("shopify", "Shopify export", fits, _EXPORT.roles, _EXPORT.read, without_apostrophes)
