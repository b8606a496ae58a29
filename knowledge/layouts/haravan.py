"""Haravan's product export, and Sapo's web shop's, which differs only in some names."""

from console.text import N_
from knowledge.layouts.exports import HandleExport
from knowledge.layouts.mapping import Role

LAYOUT = HandleExport(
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
        Role.INFO: "gia so sanh|link hinh|anh (?:dai dien|bien the|phien ban)",
    },
    marker="ma phien ban san pham|gia tri thuoc tinh 1",
    option_name="(?:ten )?thuoc tinh {}",
    tracker="(?:co )?quan ly (?:ton )?kho",
    oversell="(?:cho phep )?(?:dat hang|tiep tuc mua) khi het hang",
).layout("haravan", N_("Haravan or Sapo export"))
