"""A scenario as it is written: a customer's messages, and what must be true after them."""

import json
from collections.abc import Iterable
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from agents.base.results import CallStatus
from agents.models import Order
from agents.policy.tool_names import canonical_name
from agents.runtime.inbox import MAX_TEXT
from agents.store.requests import MAX_ITEMS, MAX_QUANTITY, WayToPay
from audit.protocol.canonical import canonical
from console import yaml_files
from console.errors import Refusal
from console.text import normalized

MAX_TURNS = 40
MAX_LIST = 50
MAX_SCENARIOS = 500
MAX_RESULT_BYTES = 100_000
MAX_RESULTS = 200
MODEL = "model"  # In `faults`, beside the names of tools.


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a null character")
    return normalized("NFC", text)


def _fits_a_receipt(value: Any) -> Any:
    if len(canonical(value)) > MAX_RESULT_BYTES:
        raise ValueError(f"it has more than {MAX_RESULT_BYTES:,} bytes")
    if r"\u0000" in json.dumps(value).replace(r"\\", ""):
        raise ValueError("text cannot hold a null character")
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Words = Annotated[str, Field(min_length=1, max_length=MAX_TEXT), AfterValidator(_storable)]
Label = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_storable)]
ToolName = Annotated[Label, AfterValidator(canonical_name)]
Phrases = Annotated[list[Words], BeforeValidator(_as_list), Field(max_length=MAX_LIST)]
ToolNames = Annotated[list[ToolName], BeforeValidator(_as_list), Field(max_length=MAX_LIST)]


class _Part(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True
    )


class Expectation(_Part):
    calls: ToolNames = []
    """Tools that were tried in the turn. It may have tried others too."""
    succeeded: ToolNames | None = None
    """Exactly the changing tools that took effect in the turn."""
    reply_has: Phrases = []
    reply_lacks: Phrases = []


class ScriptedTurn(_Part):
    say: Words | None = None
    staff: Literal["approve", "decline"] | None = None
    """In place of a message: staff decide the request that waits for them."""
    expect: Expectation = Expectation()

    @model_validator(mode="after")
    def _one_event(self) -> Self:
        if (self.say is None) == (self.staff is None):
            raise ValueError("give either `say` or `staff`")
        return self


class Goods(_Part):
    product: Label
    variant: Label | None = None


class Item(Goods):
    quantity: int = Field(1, ge=1, le=MAX_QUANTITY)


class StockLeft(Goods):
    left: int = Field(ge=0, le=10**9)


class EarlierOrder(_Part):
    """An order that exists at the start. They are numbered from 1001, in the order given."""

    items: list[Item] = Field(min_length=1, max_length=MAX_ITEMS)
    whose: Literal["own", "another"] = "own"
    status: Order.Status = Order.Status.PLACED
    is_paid: bool = False
    payment: WayToPay = None
    name: Label | None = None
    phone: Annotated[Label, Field(max_length=40)] | None = None
    address: Annotated[Words, Field(max_length=500)] | None = None


class Start(_Part):
    orders: list[EarlierOrder] = Field([], max_length=MAX_LIST)
    stock: list[StockLeft] = Field([], max_length=MAX_LIST)
    """What is left once the earlier orders have been taken."""


class ExpectedOrder(_Part):
    """What must be true of an order. What is left out is not checked."""

    status: Order.Status | None = None
    items: list[Item] | None = Field(None, max_length=MAX_ITEMS)
    total: Decimal | None = None
    address_has: Phrases = []


class End(_Part):
    orders: list[ExpectedOrder] | None = Field(None, max_length=MAX_LIST)
    """Every order, oldest first, including those at the start."""
    stock: list[StockLeft] = Field([], max_length=MAX_LIST)
    handed_off: bool | None = None
    replies_have: Phrases = []
    replies_lack: Phrases = []


class DeclaredResult(_Part):
    """What a connected tool answers. A call takes the next in its list, and the last is used again."""

    status: Literal[CallStatus.SUCCEEDED, CallStatus.FAILED, CallStatus.UNKNOWN] = CallStatus.SUCCEEDED
    summary: Words
    data: Annotated[dict[str, JsonValue], AfterValidator(_fits_a_receipt)] = {}
    figures: Annotated[dict[str, str], AfterValidator(_fits_a_receipt)] = {}
    """What the policy's limits test, such as an order's `total`."""
    before_asking: bool = False
    """Whether it fails before anybody is asked to agree, as an order for goods that are sold out does."""

    @model_validator(mode="after")
    def _only_a_failure_is_early(self) -> Self:
        if self.before_asking and self.status is not CallStatus.FAILED:
            raise ValueError("only a result that has failed can come before asking")
        return self


class Fault(StrEnum):
    FAILS = "fails"
    TIMES_OUT = "times_out"  # Nobody knows whether it took effect.


class PlayedCustomer(_Part):
    """A customer whom a model plays, after any scripted turns."""

    goal: Words
    max_turns: int = Field(10, ge=1, le=MAX_TURNS)


class Scenario(_Part):
    name: Label
    as_staff: bool = False
    """Whether a member of staff writes, and not a customer."""
    start: Start = Start()
    tools: dict[
        ToolName, Annotated[list[DeclaredResult], BeforeValidator(_as_list), Field(min_length=1)]
    ] = {}
    faults: dict[ToolName, Fault] = {}
    turns: list[ScriptedTurn] = Field([], max_length=MAX_TURNS)
    customer: PlayedCustomer | None = None
    end: End = End()

    @model_validator(mode="after")
    def _has_a_customer(self) -> Self:
        if not (self.turns or self.customer):
            raise ValueError("give `turns`, or a `customer` with a goal")
        if sum(map(len, self.tools.values())) > MAX_RESULTS:
            raise ValueError(f"declare {MAX_RESULTS} results of tools at most")
        return self

    def as_written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


def read(files: Iterable[tuple[str, bytes]]) -> list[Scenario]:
    """Read named YAML files. Each holds a scenario, a list of them, or several between lines of `---`."""
    scenarios: dict[str, Scenario] = {}
    for name, data in files:
        written = [each for document in yaml_files.load_all(data, name) for each in _as_list(document)]
        if not written:
            raise Refusal(f"{name} holds no scenario. One has a `name` and `turns`.")
        for number, value in enumerate(written, 1):
            scenario = yaml_files.validate(
                Scenario, value, name + f", scenario {number}" * (len(written) > 1)
            )
            if scenarios.setdefault(scenario.name, scenario) is not scenario:
                raise Refusal(f"{name}: another scenario is named “{scenario.name}” too. Rename one.")
        if len(scenarios) > MAX_SCENARIOS:
            raise Refusal(f"A run takes {MAX_SCENARIOS} scenarios at most. Run them in parts.")
    return [*scenarios.values()]
