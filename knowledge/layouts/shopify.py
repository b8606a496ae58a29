"""Shopify's product export, under its older and its newer column names."""

from console.text import N_
from knowledge.layouts.exports import HandleExport
from knowledge.layouts.mapping import Role

LAYOUT = HandleExport(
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
        Role.INFO: "(?:variant )?compare at price|image src|product (?:image )?url|variant image(?: url)?",
    },
    marker="variant (?:price|sku)|option ?1 value|url handle|body html",
    option_name="option ?{} name",
    tracker="(?:variant )?inventory tracker",
    oversell="(?:variant )?inventory policy|continue selling when out of stock",
).layout("shopify", N_("Shopify export"))
