"""The data in the results of the knowledge and order tools. Amounts are text, ready to be quoted."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, JsonValue

from agents.base.results import CallStatus, Result
from console.errors import Refusal
from knowledge.layouts.entries import Kind


class Report(BaseModel, frozen=True):
    def data(self) -> dict[str, JsonValue]:
        """Without what is empty, which would only use up a model's context."""
        return self.model_dump(mode="json", exclude_defaults=True)


class FoundVariant(Report, frozen=True):
    options: dict[str, str] = {}
    sku: str = ""
    price: str = ""
    regular_price: str = ""
    """During a sale."""
    orderable: bool = True
    """False where the price is no number."""
    stock: int | None = None
    details: dict[str, str] = {}


class Found(Report, frozen=True):
    title: str
    kind: Kind
    text: str = ""
    fields: dict[str, str] = {}
    variants: tuple[FoundVariant, ...] = ()
    price_range: str = ""
    """Over all variants, where they differ."""
    variants_left_out: int = 0
    all_options: dict[str, list[str]] = {}
    """Where variants are left out."""
    fields_left_out: int = 0

    @property
    def options(self) -> list[tuple[str, str]]:
        """Every name and value that some variant has."""
        listed = [(name, value) for name, values in self.all_options.items() for value in values]
        return list(dict.fromkeys(listed + [pair for each in self.variants for pair in each.options.items()]))


class Findings(Report, frozen=True):
    results: tuple[Found, ...]
    more: bool = False


class Line(Report, frozen=True):
    product: str
    variant: str = ""
    sku: str = ""
    quantity: int
    unit_price: str = ""


class OrderState(StrEnum):
    """The built-in store's orders are only ever placed, fulfilled or cancelled."""

    UNPAID = "unpaid"
    PLACED = "placed"
    SHIPPED = "shipped"
    FULFILLED = "fulfilled"
    CANCELLING = "cancelling"
    CANCELLED = "cancelled"


class OrderReport(Report, frozen=True):
    number: int | str
    """A connected store's is text."""
    state: str
    placed_on: str
    items: tuple[Line, ...]
    total: str
    name: str = ""
    phone: str = ""
    address: str = ""
    note: str = ""
    tracking: str = ""
    items_left_out: int = 0
    is_test: bool = False

    @property
    def contents(self) -> str:
        return ", ".join(
            f"{line.quantity} × {line.product}" + (f" ({line.variant})" if line.variant else "")
            for line in self.items
        )


class Orders(Report, frozen=True):
    orders: tuple[OrderReport, ...]


class Problem(StrEnum):
    PRODUCT = "unknown_product"
    VARIANT = "unknown_variant"
    WHICH_VARIANT = "missing_variant"
    QUANTITY = "missing_quantity"
    PRICE = "no_price"
    STOCK = "too_little_stock"
    CURRENCY = "mixed_currencies"
    PHONE = "missing_phone"
    ADDRESS = "missing_address"
    DELIVERY = "missing_phone_and_address"
    NO_ORDER = "unknown_order"
    PROOF = "unproven_order"
    CANCELLED = "already_cancelled"
    SHIPPED = "already_shipped"
    FULFILLED = "already_fulfilled"


class Choice(Report, frozen=True):
    """`product` and `variant` are the arguments that pick it."""

    product: str
    variant: str = ""
    options: dict[str, str] = {}
    name: str = ""
    """The product's name, where it takes a code to tell the product from its namesakes."""
    price: str = ""
    stock: int | None = None


class Obstacle(Report, frozen=True):
    """Why a call was turned down, in a form that the next call can mend."""

    problem: Problem
    item: int | None = None
    """Which item, counting from 1."""
    about: Choice | None = None
    choices: tuple[Choice, ...] = ()
    choices_left_out: int = 0


MAX_NAME = 300
MAX_VARIANT_CELLS = 6
CUT = " [… cut]"

Part = TypeVar("Part")


def truncate(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + CUT


def truncate_cells(cells: Mapping[str, str]) -> dict[str, str]:
    return {truncate(name, 40): truncate(cell, 80) for name, cell in islice(cells.items(), MAX_VARIANT_CELLS)}


def take_within(room: int, parts: Iterable[Part]) -> list[Part]:
    """The first, and as many more as fit in so many characters."""
    kept: list[Part] = []
    for part in parts:
        room -= len(str(part))
        if kept and room < 0:
            break
        kept.append(part)
    return kept


class Declined(Refusal):
    def __init__(self, message: str, obstacle: Obstacle, subjects: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.obstacle = obstacle
        self.subjects = subjects

    @property
    def result(self) -> Result:
        data = self.obstacle.data()
        return Result(status=CallStatus.FAILED, summary=str(self), data=data, subjects=self.subjects)
