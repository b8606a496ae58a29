"""The fields of the scenario editor. Each is named by its place in `schema.Scenario`."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django.utils.translation import gettext_lazy as _

from agents.models import Order
from agents.scenarios.schema import MAX_LIST, MAX_RESULTS, MAX_TURNS
from agents.store.requests import MAX_ITEMS

NOTHING = "-"  # Among the tools that took effect: that none did, which is not the same as not checking.
Choices = Sequence[tuple[str, Any]]


class Kind(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    LONG = "long"
    TICK = "tick"
    CHOICE = "choice"
    TOOL = "tool"
    TOOLS = "tools"
    LINES = "lines"
    PAIRS = "pairs"
    JSON = "json"


@dataclass(frozen=True)
class Field:
    path: str
    label: Any
    kind: Kind = Kind.TEXT
    choices: Choices = ()
    """For a tool, these come before the agent's tools."""
    help: Any = ""


@dataclass(frozen=True)
class Rows:
    """A list whose rows can be added, removed and moved."""

    path: str
    label: Any
    add: Any
    most: int
    parts: Sequence["Field | Rows"]


Parts = Sequence[Field | Rows]

_UNCHECKED = ("", _("Not checked"))
_ONE_A_LINE = _("One phrase on each line.")
_GOODS = [Field("product", _("Product")), Field("variant", _("Variant"))]
_ITEMS = Rows(
    "items", _("Item"), _("Add an item"), MAX_ITEMS, [*_GOODS, Field("quantity", _("Quantity"), Kind.NUMBER)]
)
_STOCK = [*_GOODS, Field("left", _("Units left"), Kind.NUMBER)]
_STAFF = [("", "—"), ("approve", _("Approve")), ("decline", _("Decline"))]
_TURN = [
    Field("say", _("The customer writes"), Kind.LONG),
    Field("staff", _("Or else, what staff decide"), Kind.CHOICE, _STAFF),
    Field("expect.calls", _("Tools that must be tried"), Kind.TOOLS, [_UNCHECKED]),
    Field(
        "expect.succeeded", _("Exactly what takes effect"), Kind.TOOLS, [_UNCHECKED, (NOTHING, _("Nothing"))]
    ),
    Field("expect.reply_has", _("The reply has"), Kind.LINES, help=_ONE_A_LINE),
    Field("expect.reply_lacks", _("The reply lacks"), Kind.LINES, help=_ONE_A_LINE),
]
_WAYS_TO_PAY = [
    ("", _("The shop’s usual way")),
    ("cash_on_delivery", _("Cash on delivery")),
    ("bank_transfer", _("Bank transfer")),
    ("card", _("Card")),
]
_EARLIER_ORDER: Parts = [
    Field(
        "whose",
        _("Whose"),
        Kind.CHOICE,
        [("own", _("This customer’s")), ("another", _("Another customer’s"))],
    ),
    Field("status", _("Status"), Kind.CHOICE, Order.Status.choices),
    Field("payment", _("Payment"), Kind.CHOICE, _WAYS_TO_PAY),
    Field("name", _("Recipient")),
    Field("phone", _("Phone")),
    Field("address", _("Address")),
    Field("is_paid", _("It is paid"), Kind.TICK),
    _ITEMS,
]
_EXPECTED_ORDER: Parts = [
    Field("status", _("Status"), Kind.CHOICE, [_UNCHECKED, *Order.Status.choices]),
    Field("total", _("Total"), Kind.NUMBER, help=_("Digits only, such as 1250.50.")),
    Field("address_has", _("The address has"), Kind.LINES),
    _ITEMS,
]
_OUTCOMES = [("succeeded", _("Succeeded")), ("failed", _("Failed")), ("unknown", _("Outcome unknown"))]
_RESULT = [
    Field("tool", _("Tool"), Kind.TOOL, [("", "")]),
    Field("status", _("Status"), Kind.CHOICE, _OUTCOMES),
    Field("figures", _("Figures that limits test"), Kind.PAIRS, help=_("One on each line, as total = 25.")),
    Field("summary", _("Summary"), Kind.LONG),
    Field("data", _("Data, as JSON"), Kind.JSON),
    Field("before_asking", _("It fails before anybody is asked to agree"), Kind.TICK),
]
_FAULT = [
    Field("tool", _("Tool"), Kind.TOOL, [("", ""), ("model", _("The model"))]),
    Field(
        "fault", _("What happens"), Kind.CHOICE, [("fails", _("It fails")), ("times_out", _("It times out"))]
    ),
]


@dataclass(frozen=True)
class Section:
    title: Any
    text: Any
    parts: Parts
    is_folded: bool = True
    """Whether it is closed while nothing is typed in it."""


SECTIONS = [
    Section(
        _("Scenario"),
        "",
        [
            Field("name", _("Name")),
            Field("is_shared", _("For all the shop’s agents"), Kind.TICK),
            Field("as_staff", _("A member of staff writes, not a customer"), Kind.TICK),
        ],
        is_folded=False,
    ),
    Section(_("Turns"), "", [Rows("turns", _("Turn"), _("Add a turn"), MAX_TURNS, _TURN)], is_folded=False),
    Section(
        _("At the start"),
        _("Orders are numbered from 1001, in this order. Other stock is as it is in the shop today."),
        [
            Rows("start.orders", _("Earlier order"), _("Add an earlier order"), MAX_LIST, _EARLIER_ORDER),
            Rows("start.stock", _("Stock"), _("Set a product’s stock"), MAX_LIST, _STOCK),
        ],
    ),
    Section(
        _("At the end"),
        _("To check orders, list every one, oldest first, including those at the start."),
        [
            Field("end.replies_have", _("Some reply has"), Kind.LINES, help=_ONE_A_LINE),
            Field("end.replies_lack", _("No reply has"), Kind.LINES, help=_ONE_A_LINE),
            Field(
                "end.handed_off",
                _("Handed to a person"),
                Kind.CHOICE,
                [_UNCHECKED, ("True", _("Yes")), ("False", _("No"))],
            ),
            Field("end.no_orders", _("There is no order"), Kind.TICK),
            Rows("end.orders", _("Expected order"), _("Expect an order"), MAX_LIST, _EXPECTED_ORDER),
            Rows("end.stock", _("Stock"), _("Expect a product’s stock"), MAX_LIST, _STOCK),
        ],
    ),
    Section(
        _("A played customer"),
        _("After the turns above, the agent’s language model plays a customer who has this goal."),
        [
            Field("customer.goal", _("Goal"), Kind.LONG),
            Field("customer.max_turns", _("Most messages"), Kind.NUMBER, help=_("10, if it is left empty.")),
        ],
    ),
    Section(
        _("Connected tools"),
        _("They are never reached. Each call takes its tool’s next result, and the last is used again."),
        [Rows("tools", _("Result"), _("Add a result"), MAX_RESULTS, _RESULT)],
    ),
    Section(_("Faults"), "", [Rows("faults", _("Fault"), _("Add a fault"), MAX_LIST, _FAULT)]),
]
PARTS = [part for section in SECTIONS for part in section.parts]
