"""A small shop for the tests of quotes and changes: its goods, its fees and a customer's details."""

from agents.store.stock import Stock
from knowledge.models import Record

GOODS = """SKU,Name,Colour,Size,Price,Stock
BM,Shirt,Black,M,200.000đ,5
BL,Shirt,Black,L,220.000đ,2
WM,Shirt,White,M,200.000đ,4
WL,Shirt,White,L,220.000đ,3
TEA,Tea,,,33.333đ,20
"""
HANOI, SAIGON, HUE = "7 Hàng Gai, Hà Nội", "12 Lê Lợi, Quận 1, TP.HCM", "3 Lê Duẩn, Huế"
LAN = {"name": "Lan", "phone": "0912345678", "address": HANOI}
TERMS = {
    "shipping": [
        {"regions": ["Hà Nội"], "fee": 20000, "free_from": 500000},
        {"regions": ["HCM"], "fee": 35000},
    ],
    "codes": [
        {"code": "TEN", "percent": 10},
        {"code": "BIG", "amount": 50000, "minimum": 400000, "max_uses": 1},
    ],
    "ways_to_pay": ["cash_on_delivery", "bank_transfer"],
    "bank": {"bin": "970436", "number": "0011001234567", "holder": "TEA HOUSE"},
}


def items(**quantities):
    return [{"product": sku, "quantity": quantity} for sku, quantity in quantities.items()]


def stock_left():
    records = [*Record.objects.filter(live=True)]
    stock = Stock(records)
    return {each.sku: stock.left(record, each) for record in records for each in record.entry.variants}
