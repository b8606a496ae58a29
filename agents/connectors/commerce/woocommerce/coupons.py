"""Works out what a WooCommerce coupon takes off, since the store prices no order without saving it."""

from datetime import UTC
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from django.utils import timezone
from pydantic import BaseModel, Field, NaiveDatetime

from agents.connectors.commerce.woocommerce.products import Amount
from agents.store.quotes import Quote, unusable_code
from agents.store.reports import Problem
from knowledge.money import MAX_PRICE, decimal_places, money


class Coupon(BaseModel):
    code: str
    status: str = "publish"
    discount_type: str
    amount: Decimal = Field(ge=0, lt=MAX_PRICE)
    free_shipping: bool = False
    date_expires_gmt: NaiveDatetime | None = None
    usage_count: int = 0
    usage_limit: int | None = None
    minimum_amount: Amount = None
    maximum_amount: Amount = None
    # Conditions that are not worked out here. Those on a person need an account or an email address.
    product_ids: list[Any] = []
    excluded_product_ids: list[Any] = []
    product_categories: list[Any] = []
    excluded_product_categories: list[Any] = []
    exclude_sale_items: bool = False
    limit_usage_to_x_items: int | None = None
    usage_limit_per_user: int | None = None
    email_restrictions: list[Any] = []

    def discount(self, quote: Quote) -> Decimal:
        """Return what it takes off a quote's goods, or raise `Declined`."""
        self._require_usable(quote)
        if self.discount_type == "fixed_product":
            return sum(
                (min(self.amount, each.unit_price) * each.quantity for each in quote.lines), Decimal(0)
            )
        if self.discount_type == "fixed_cart":
            return min(self.amount, quote.subtotal)
        coin = Decimal(10) ** -decimal_places(quote.subtotal.to_integral_value(), quote.currency)
        return (quote.subtotal * min(self.amount, Decimal(100)) / 100).quantize(coin, ROUND_HALF_UP)

    @property
    def _has_conditions(self) -> bool:
        by_goods = self.product_ids or self.excluded_product_ids or self.limit_usage_to_x_items
        by_kind = self.product_categories or self.excluded_product_categories or self.exclude_sale_items
        return bool(by_goods or by_kind or self.usage_limit_per_user or self.email_restrictions)

    def _require_usable(self, quote: Quote) -> None:
        if self.date_expires_gmt and self.date_expires_gmt.replace(tzinfo=UTC) < timezone.now():
            raise unusable_code("That discount code has expired.")
        if self.usage_limit and self.usage_count >= self.usage_limit:
            raise unusable_code("That discount code has been used up.")
        if self._has_conditions or self.discount_type not in ("percent", "fixed_cart", "fixed_product"):
            raise unusable_code("That discount code has conditions that only the shop's website can check.")
        if self.minimum_amount and quote.subtotal < self.minimum_amount:
            least = money(self.minimum_amount, quote.currency)
            reason = f"That discount code needs goods for {least} or more."
            raise unusable_code(reason, Problem.CODE_MINIMUM, least)
        if self.maximum_amount and quote.subtotal > self.maximum_amount:
            most = money(self.maximum_amount, quote.currency)
            raise unusable_code(f"That discount code is only for goods of up to {most}.")
