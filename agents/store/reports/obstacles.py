"""Why the store declines a call, and what could be chosen instead."""

from enum import StrEnum

from agents.base.results import Result
from agents.store.reports.base import Report
from console.errors import Refusal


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
    NAME = "missing_name"
    BAD_PHONE = "invalid_phone"
    BAD_ADDRESS = "incomplete_address"
    REGION = "no_delivery_there"
    CODE = "unusable_code"
    CODE_MINIMUM = "under_code_minimum"
    PAYMENT = "unknown_way_to_pay"
    WHICH_LINE = "unclear_item"
    NO_CHANGE = "nothing_to_change"
    NO_ORDER = "unknown_order"
    PROOF = "unproven_order"
    CANCELLED = "already_cancelled"
    SHIPPED = "already_shipped"
    FULFILLED = "already_fulfilled"
    DRAFT = "only_a_draft"
    LOCKED = "only_staff_can_change"
    NOT_SENT = "not_sent_yet"
    NO_RETURNS = "returns_need_a_person"
    RETURN_WINDOW = "too_late_to_return"
    RETURN_QUANTITY = "too_many_to_return"


class Choice(Report, frozen=True):
    """A product or variant that the customer could pick. `product` and `variant` are the arguments for it."""

    product: str
    variant: str = ""
    options: dict[str, str] = {}
    name: str = ""
    """The product's name. Set only if `product` is a code, because several products have this name."""
    price: str = ""
    stock: int | None = None


class Obstacle(Report, frozen=True):
    """Why a call was declined, with what the model needs to correct it."""

    problem: Problem
    item: int | None = None
    """The position in the order of the item at fault, counting from 1."""
    about: Choice | None = None
    choices: tuple[Choice, ...] = ()
    choices_left_out: int = 0
    missing: tuple[str, ...] = ()
    """Each detail that the order lacks: "name", "phone" or "address"."""
    regions: tuple[str, ...] = ()
    minimum: str = ""
    ways_to_pay: tuple[str, ...] = ()


class Declined(Refusal):
    """A refusal by the store. `result` turns it into a tool's failed result."""

    def __init__(self, message: str, obstacle: Obstacle, subjects: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.obstacle = obstacle
        self.subjects = subjects

    @property
    def result(self) -> Result:
        data = self.obstacle.data()
        return Result.failed(str(self), data=data, subjects=self.subjects)
