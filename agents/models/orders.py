"""The built-in store's orders, payments, returns and stock. Its products are the shop's knowledge records."""

from decimal import Decimal
from typing import Any
from uuid import uuid4

from django.db import models
from django.utils.translation import gettext_lazy

from agents.models.conversations import Conversation, Principal
from console.models import Shop
from knowledge.models import Record, Source


def _amount(**options: Any) -> "models.DecimalField[Decimal, Decimal]":
    return models.DecimalField(max_digits=22, decimal_places=4, **options)


class Store(models.Model):
    """A shop's built-in store. Any change to an order locks its row, to keep money and stock straight."""

    shop = models.OneToOneField(Shop, models.CASCADE, related_name="store")
    last_number = models.PositiveIntegerField(default=1000)
    terms = models.JSONField(null=True)  # A `store.terms.Terms`. None until the shop saves its own.


class Order(models.Model):
    class Status(models.TextChoices):
        PLACED = "placed", gettext_lazy("Placed")
        PACKED = "packed", gettext_lazy("Packed")
        SHIPPED = "shipped", gettext_lazy("Shipped")
        DELIVERED = "delivered", gettext_lazy("Delivered")
        FULFILLED = "fulfilled", gettext_lazy("Fulfilled")  # Handed over, with no delivery to follow.
        RETURNED = "returned", gettext_lazy("Returned")  # All of it.
        CANCELLED = "cancelled", gettext_lazy("Cancelled")

    OPEN = (Status.PLACED, Status.PACKED)  # It can still be changed or cancelled.

    shop = models.ForeignKey(Shop, models.PROTECT, related_name="orders")
    number = models.PositiveIntegerField()
    principal = models.ForeignKey(Principal, models.PROTECT, related_name="orders")
    conversation = models.ForeignKey(Conversation, models.PROTECT, related_name="orders")
    status = models.CharField(max_length=16, choices=Status, default=Status.PLACED)
    is_test = models.BooleanField(default=False)  # From the test chat: takes no stock, and is not exported.
    placed_at = models.DateTimeField(auto_now_add=True)
    # The calls that did it, by which an interrupted call finds out whether it took effect.
    placed_by = models.UUIDField(unique=True)
    cancelled_by = models.UUIDField(null=True)

    name = models.CharField(max_length=200, blank=True)
    phone = models.CharField(max_length=40, blank=True)
    address = models.CharField(max_length=500, blank=True)
    note = models.CharField(max_length=1000, blank=True)
    carrier = models.CharField(max_length=60, blank=True, db_default="")
    tracking_number = models.CharField(max_length=60, blank=True, db_default="")

    currency = models.CharField(max_length=3, blank=True)  # Blank where neither catalogue nor shop has one.
    discount_code = models.JSONField(null=True)  # A `store.terms.DiscountCode`, as it was when it was used.
    discount = _amount(default=Decimal(0))
    shipping = models.DecimalField(
        max_digits=22, decimal_places=4, null=True
    )  # None if the total has no fee.
    is_shipping_extra = models.BooleanField(default=False)  # The customer was told to expect a fee.
    total = _amount()

    payment_method = models.CharField(max_length=16, blank=True, db_default="")  # A `PaymentMethod`.
    pay_by = models.DateTimeField(null=True)  # If nothing is paid by then, it is cancelled.
    pay_token = models.UUIDField(null=True, default=uuid4, unique=True)  # In the address of its payment page.
    paid = _amount(default=Decimal(0))  # The sum of its payments.
    credited = _amount(default=Decimal(0))  # What returns have taken off the total.
    refunded = _amount(default=Decimal(0))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shop", "number"], name="one_order_per_number")]
        indexes = [
            models.Index(fields=["pay_by"], condition=models.Q(pay_by__isnull=False), name="orders_to_pay")
        ]

    @property
    def subtotal(self) -> Decimal:
        return self.total + self.discount - (self.shipping or 0)

    @property
    def balance(self) -> Decimal:
        """What the customer has yet to pay. If it is negative, the shop owes them that much."""
        owed = Decimal(0) if self.status == self.Status.CANCELLED else self.total - self.credited
        return owed - self.paid + self.refunded

    @property
    def has_payment_record(self) -> bool:
        """False if it names no way to pay and has no payment, so it is not known whether it is paid."""
        return bool(self.payment_method or self.paid)

    @property
    def refundable(self) -> Decimal:
        """The most that can still be refunded. With no record, an order that is over may have been paid."""
        is_known = self.has_payment_record or self.status in self.OPEN
        return (self.paid if is_known else self.total) - self.refunded

    @property
    def refund_due(self) -> Decimal:
        """What the shop owes the customer, if an order with no record of payment was paid."""
        return max((Decimal(0) if self.has_payment_record else self.total) - self.balance, Decimal(0))


class OrderLine(models.Model):
    """One item of an order, with its own copy of the name and price, since the catalogue changes."""

    order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    record = models.ForeignKey(Record, models.SET_NULL, null=True, related_name="+")
    variant_key = models.TextField()
    product = models.TextField()
    variant = models.TextField(blank=True)
    sku = models.TextField(blank=True)
    quantity = models.PositiveIntegerField()
    unit_price = models.DecimalField(max_digits=18, decimal_places=4)

    class Meta:
        ordering = ["id"]

    @property
    def total(self) -> Decimal:
        return self.unit_price * self.quantity


class OrderEvent(models.Model):
    """An entry in an order's timeline, after its placing. It holds nothing that a customer wrote."""

    class Kind(models.TextChoices):
        CHANGED = "changed", gettext_lazy("Changed")
        PAID = "paid", gettext_lazy("Payment received")
        PACKED = "packed", gettext_lazy("Packed")
        SHIPPED = "shipped", gettext_lazy("Shipped")
        DELIVERED = "delivered", gettext_lazy("Delivered")
        FULFILLED = "fulfilled", gettext_lazy("Fulfilled")
        CANCELLED = "cancelled", gettext_lazy("Cancelled")
        EXPIRED = "expired", gettext_lazy("Cancelled, as it was not paid in time")
        REINSTATED = "reinstated", gettext_lazy("Reinstated after a late payment")
        RETURN_REQUESTED = "return_requested", gettext_lazy("Return requested")
        RETURN_APPROVED = "return_approved", gettext_lazy("Return approved")
        RETURN_DECLINED = "return_declined", gettext_lazy("Return declined")
        RETURNED = "returned", gettext_lazy("Returned")
        REFUNDED = "refunded", gettext_lazy("Refunded")

    order = models.ForeignKey(Order, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=20, choices=Kind)
    at = models.DateTimeField(auto_now_add=True)
    by = models.TextField(blank=True)  # A member of staff or a provider. Empty for a customer or the clock.
    amount = models.DecimalField(max_digits=22, decimal_places=4, null=True)
    call_id = models.UUIDField(null=True, unique=True)  # The tool call that did it.

    class Meta:
        ordering = ["id"]


class Payment(models.Model):
    """Money that reached the shop, by a provider's verified notice or on the word of a member of staff."""

    shop = models.ForeignKey(Shop, models.PROTECT, related_name="payments")
    order = models.ForeignKey(Order, models.PROTECT, null=True, related_name="payments")
    provider = models.CharField(max_length=40)  # A connector's kind, or "staff".
    reference = models.CharField(max_length=200)  # The same in every notice of this payment.
    amount = _amount()
    currency = models.CharField(max_length=3, blank=True)
    note = models.CharField(max_length=500, blank=True)  # The payer's words. Kept only while it has no order.
    received_at = models.DateTimeField(auto_now_add=True)
    dismissed_by = models.TextField(blank=True)  # Who said that it belongs to no order.

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["shop", "provider", "reference"], name="one_payment")]


class Checkout(models.Model):
    """A provider's page on which a customer can pay one amount for an order."""

    order = models.ForeignKey(Order, models.CASCADE, related_name="checkouts")
    provider = models.CharField(max_length=40)  # A connector's kind.
    code = models.BigIntegerField(unique=True)  # Random, as other programs may use the same account.
    amount = _amount()
    remote_id = models.CharField(max_length=200)
    url = models.TextField()
    expires_at = models.DateTimeField()
    check_at = models.DateTimeField(null=True)  # When its provider is next asked. None once it is over.

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(
                fields=["check_at"], condition=models.Q(check_at__isnull=False), name="open_checkouts"
            )
        ]


class Return(models.Model):
    """A customer's request to send goods back or be refunded, which staff decide."""

    class Kind(models.TextChoices):
        RETURN = "return", gettext_lazy("Return for a refund")
        EXCHANGE = "exchange", gettext_lazy("Exchange")
        REFUND = "refund", gettext_lazy("Refund without a return")

    class Status(models.TextChoices):
        REQUESTED = "requested", gettext_lazy("Requested")
        APPROVED = "approved", gettext_lazy("Approved")
        DECLINED = "declined", gettext_lazy("Declined")
        RECEIVED = "received", gettext_lazy("Goods received")

    order = models.ForeignKey(Order, models.CASCADE, related_name="returns")
    kind = models.CharField(max_length=10, choices=Kind)
    status = models.CharField(max_length=10, choices=Status, default=Status.REQUESTED)
    quantities = models.JSONField()  # By the id of the order's line.
    reason = models.CharField(max_length=500, blank=True)
    requested_at = models.DateTimeField(auto_now_add=True)
    requested_by = models.UUIDField(unique=True)  # The tool call.
    is_from_elsewhere = models.BooleanField(default=False)  # Whoever asked only proved the phone number.

    class Meta:
        ordering = ["id"]


class StockCount(models.Model):
    """How many of a variant there were at one time. The latest holds; earlier ones serve a restore."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="stock_counts")
    key = models.TextField()  # The record's, which outlasts a change of price.
    variant_key = models.TextField()
    stated = models.BigIntegerField(null=True)  # The file's number at the time.
    units = models.BigIntegerField(null=True)  # None where the shop does not count it.
    at = models.DateTimeField()
    by = models.TextField(blank=True)  # Empty where it is the file's.

    class Meta:
        indexes = [models.Index(fields=["source", "key"], name="stock_count_by_record")]


class StockMove(models.Model):
    """Units of a variant that an order took at one time, or gave back if negative.

    It counts against any stock count before it, unless its order is cancelled.
    """

    order = models.ForeignKey(Order, models.CASCADE, related_name="stock_moves")
    source = models.ForeignKey(Source, models.CASCADE, related_name="+", db_index=False)
    key = models.TextField()
    variant_key = models.TextField()
    units = models.IntegerField()
    at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["source", "key"], name="stock_move_by_record")]
