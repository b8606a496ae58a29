"""Haravan's product export, and Sapo's web shop's, which differs only in some names."""

from knowledge.layouts.exports import HandleExport, find, without_apostrophes
from knowledge.layouts.mapping import Role
from knowledge.layouts.sheet import Layout
from knowledge.tables import Table

_EXPORT = HandleExport(
    known={
        Role.KEY: "url|duong dan(?: alias)?|alias",
        Role.TITLE: "ten(?: san pham)?",
        Role.DESCRIPTION: "mo ta(?: ngan| san pham)?|noi dung|trich dan",
        Role.SKU: "ma phien ban san pham|(?:ma )?sku",
        Role.PRICE: "gia(?: ban)?",
        Role.STOCK: "so luong(?: ton kho)?",
        Role.OPTION: r"gia tri thuoc tinh \d",
        Role.PUBLISHED: "hien thi",
        Role.DETAIL: "hang|thuong hieu|nhan hieu|loai(?: san pham)?|danh muc|tags?|barcode",
        Role.INFO: "gia so sanh",
    },
    option_name="(?:ten )?thuoc tinh {}",
    tracker="(?:co )?quan ly (?:ton )?kho",
    oversell="(?:cho phep )?(?:dat hang|tiep tuc mua) khi het hang",
)


def fits(table: Table) -> bool:
    marks = (_EXPORT.known[Role.KEY], _EXPORT.known[Role.TITLE], "ma phien ban san pham|gia tri thuoc tinh 1")
    return all(find(table, mark) is not None for mark in marks)


LAYOUT = Layout("haravan", "Haravan or Sapo export", fits, _EXPORT.roles, _EXPORT.read, without_apostrophes)
