"""Haravan's product export."""

from knowledge.layouts.exports import HandleExport, find, without_apostrophes
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import Layout
from knowledge.tables import Table

_EXPORT = HandleExport(
    known={
        Role.KEY: "url",
        Role.TITLE: "ten(?: san pham)?",
        Role.DESCRIPTION: "mo ta|trich dan",
        Role.SKU: "ma phien ban san pham|(?:ma )?sku",
        Role.PRICE: "gia(?: ban)?",
        Role.STOCK: "so luong ton kho",
        Role.OPTION: r"gia tri thuoc tinh \d",
        Role.PUBLISHED: "hien thi",
        Role.DETAIL: "hang|thuong hieu|loai(?: san pham)?|danh muc|tags?|barcode",
        Role.INFO: "gia so sanh",
    },
    option_name="(?:ten )?thuoc tinh {}",
    tracker="(?:co )?quan ly (?:ton )?kho",
    oversell="(?:cho phep )?dat hang khi het hang",
)


def fits(table: Table) -> bool:
    marks = ("url", _EXPORT.known[Role.TITLE], "ma phien ban san pham|gia tri thuoc tinh 1")
    return all(find(table, mark) is not None for mark in marks)


LAYOUT = Layout("haravan", "Haravan export", fits, _EXPORT.roles, _EXPORT.read, without_apostrophes)
