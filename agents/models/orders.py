"""The built-in store's orders. Its products are the shop's knowledge records."""

from decimal import Decimal

from django.db import models
from django.utils.translation import gettext_lazy

from agents.models.conversations import Conversation, Principal
from console.models import Shop
from knowledge.models import Record, Source


class Store(models.Model):
    """A shop's built-in store. Placing an order locks its row, which keeps numbers and stock straight."""

    shop = models.OneToOneField(Shop, models.CASCADE, related_name="store")
    last_number = models.PositiveIntegerField(default=1000)
    needs_delivery_details = models.BooleanField(default=False)  # A phone number and an address.


class Order(models.Model):
    class Status(models.TextChoices):
        PLACED = "placed", gettext_lazy("Placed")
        FULFILLED = "fulfilled", gettext_lazy("Fulfilled")
        CANCELLED = "cancelled", gettext_lazy("Cancelled")

    shop = models.ForeignKey(Shop, models.PROTECT, related_name="orders")
    number = models.PositiveIntegerField()
    principal = models.ForeignKey(Principal, models.PROTECT, related_name="orders")
    conversation = models.ForeignKey(Conversation, models.PROTECT, related_name="orders")
    status = models.CharField(max_length=16, choices=Status, default=Status.PLACED)
    total = models.DecimalField(max_digits=22, decimal_places=4)
    currency = models.CharField(max_length=3, blank=True)  # Blank where the catalogue states none.
    name = models.CharField(max_length=200, blank=True)
    phone = models.CharField(max_length=40, blank=True)
    address = models.CharField(max_length=500, blank=True)
    note = models.CharField(max_length=1000, blank=True)
    is_test = models.BooleanField(default=False)  # From the test chat: takes no stock, and is not exported.
    placed_at = models.DateTimeField(auto_now_add=True)
    # The calls that did it, by which an interrupted call finds out whether it took effect.
    placed_by = models.UUIDField(unique=True)
    cancelled_by = models.UUIDField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["shop", "number"], name="one_order_per_number")]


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
