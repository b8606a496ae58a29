"""Has Shopify work out what an order would cost, by calculating a draft that is not saved."""

import re
from dataclasses import replace
from decimal import Decimal
from typing import Any

from agents.connectors.commerce.shopify import queries
from agents.connectors.commerce.shopify.addresses import address_fields, name_fields, phone_forms
from agents.connectors.commerce.shopify.api import Shape, ShopifyApi, at, gid
from agents.connectors.commerce.shopify.orders import amount
from agents.connectors.errors import Rejected
from agents.store.quotes import Quote, Shipping, StorePrice, unusable_code
from agents.store.reports import Declined, Obstacle, Problem
from agents.store.requests import OrderRequest

NO_RATE = (
    "Nothing was ordered: the store has no shipping rate for that address. Ask for it in full, as "
    "“street, town, state and postcode, country”. If it was that already, the store does not deliver there."
)
_ABOUT_STOCK = re.compile("stock|inventory", re.IGNORECASE)


class _Rate(Shape):
    handle: str
    price: Decimal = at("price", "amount")


class _Line(Shape):
    requires_shipping: bool
    variant_id: int | None = at("variant", "legacyResourceId", default=None)
    price: Decimal = amount("originalUnitPriceSet")


class _Remark(Shape):
    """A discount that was applied, an alert or a warning."""

    code: str | None = None
    severity: str = ""
    title: str = ""
    message: str = ""


class _Calculated(Shape):
    total: Decimal = amount("totalPriceSet")
    currency: str = at("totalPriceSet", "presentmentMoney", "currencyCode")
    discount: Decimal = amount("totalDiscountsSet")
    tax: Decimal = amount("totalTaxSet")
    taxes_included: bool
    line_items: list[_Line]
    platform_discounts: list[_Remark]
    alerts: list[_Remark]
    warnings: list[_Remark]
    available_shipping_rates: list[_Rate]


class _Calculation(Shape):
    calculated_draft_order: _Calculated


def draft_input(request: OrderRequest, quote: Quote, country: str, rate: str = "") -> dict[str, Any]:
    """Describe an order as a draft. The same input is priced and then saved."""
    delivery = name_fields(request.name) | {"phone": request.phone} | address_fields(request.address, country)
    fields = {
        "lineItems": [
            {"variantId": gid("ProductVariant", line.variant_key), "quantity": line.quantity}
            for line in quote.lines
        ],
        "presentmentCurrencyCode": quote.currency,
        "acceptAutomaticDiscounts": True,
        "discountCodes": request.discount_code and [request.discount_code],
        "shippingAddress": request.address and {name: text for name, text in delivery.items() if text},
        "shippingLine": rate and {"shippingRateHandle": rate},
        "phone": next(iter(phone_forms(request.phone, delivery["countryCode"])), ""),
        "note": request.note,
    }
    return {name: value for name, value in fields.items() if value}


def price(api: ShopifyApi, request: OrderRequest, quote: Quote, country: str) -> Quote:
    """Return the quote with Shopify's figures, at the cheapest shipping rate for the address."""

    def calculate(rate: str = "") -> _Calculated:
        given = draft_input(request, quote, country, rate)
        return api.ask(
            _Calculation, queries.CALCULATE, "draftOrderCalculate", input=given
        ).calculated_draft_order

    draft, rate = calculate(), ""
    is_sent = any(each.requires_shipping for each in draft.line_items)
    if is_sent and request.address:
        if not draft.available_shipping_rates:
            raise Declined(NO_RATE, Obstacle(problem=Problem.BAD_ADDRESS))
        rate = min(draft.available_shipping_rates, key=lambda each: each.price).handle
        draft = calculate(rate)
    _check(draft, quote)
    prices = {str(each.variant_id): each.price for each in draft.line_items}
    for line in quote.lines:  # A market may have prices of its own.
        line.unit_price = prices.get(line.variant_key, line.unit_price)
    tax = Decimal(0) if draft.taxes_included else draft.tax
    figures = StorePrice(draft.total, draft.discount, _applied_code(draft, request.discount_code), tax, rate)
    # What is left of the total, so that a discount on shipping is counted once, wherever Shopify puts it.
    fee = max(draft.total - tax + draft.discount - quote.subtotal, Decimal(0))
    return replace(quote, by_store=figures, shipping=Shipping(fee) if rate else Shipping(is_extra=is_sent))


def _applied_code(draft: _Calculated, typed: str) -> str:
    """Return a code as the store spells it. Shopify skips one that does not apply, with no error."""
    codes = {each.code.casefold(): each.code for each in draft.platform_discounts if each.code}
    if typed and typed.casefold() not in codes:
        raise unusable_code("The store does not apply that discount code to this order.")
    return codes.get(typed.casefold(), "")


def _check(draft: _Calculated, quote: Quote) -> None:
    for remark in (*draft.alerts, *draft.warnings):
        text = remark.title or remark.message
        if remark.severity in ("CRITICAL", "ERROR") or _ABOUT_STOCK.search(text):
            raise Rejected(f"Nothing was ordered. Shopify warns: “{text[:200]}”.")
    if draft.currency != quote.currency:
        raise Rejected("Nothing was ordered: Shopify prices this order in another currency. Offer a person.")
