"""Reads how far each order has got from Keepword's own results, and finds the one that is meant."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import StrEnum

from pydantic import BaseModel, JsonValue, ValidationError

from agents.grounding.capabilities import stems_of, words_of
from agents.grounding.cases import Case, ChatMessage, RecordedCall
from agents.grounding.parsing import id_key, json_or_text, keys_in

MAX_MESSAGES = 6  # The latest ones, which may say what order the talk is of.


class Stage(StrEnum):
    """Something that has happened to an order. Each language has a mark `is_<stage>` for saying so."""

    PAID = "paid"
    PACKED = "packed"
    SHIPPED = "shipped"
    DELIVERED = "delivered"
    RETURN_REQUESTED = "return_requested"
    RETURN_APPROVED = "return_approved"
    RETURNED = "returned"
    REFUNDED = "refunded"
    DISCOUNTED = "discounted"


_SENT = {Stage.PACKED, Stage.SHIPPED}
_APPROVED = {Stage.RETURN_REQUESTED, Stage.RETURN_APPROVED}
_BY_STATE = {
    "packed": {Stage.PACKED},
    "shipped": _SENT,
    "fulfilled": _SENT,
    "delivered": _SENT | {Stage.DELIVERED},
    "returned": _SENT | _APPROVED | {Stage.DELIVERED, Stage.RETURNED},
}
_BY_PAYMENT = {
    "paid": {Stage.PAID},
    "partly_refunded": {Stage.PAID},
    "refunded": {Stage.PAID, Stage.REFUNDED},
}
_BY_RETURN = {
    "requested": {Stage.RETURN_REQUESTED},
    "declined": {Stage.RETURN_REQUESTED},
    "approved": _APPROVED,
    "received": _APPROVED | {Stage.RETURNED},
}


class _Item(BaseModel, frozen=True):
    product: str


class _Return(BaseModel, frozen=True):
    return_state: str = ""


class OrderRecord(_Return, frozen=True, coerce_numbers_to_str=True):
    """The fields of an order's report that say how far it has got."""

    number: str
    placed_on: str = ""
    state: str = ""
    items: tuple[_Item, ...] = ()
    payment_state: str = ""
    amount_paid: str = ""
    amount_refunded: str = ""
    discount: str = ""
    returns: tuple[_Return, ...] = ()
    was_draft: str = ""
    sends_no_news: bool = False

    @property
    def latest_return(self) -> str:
        return self.return_state or (self.returns[-1].return_state if self.returns else "")

    @property
    def stages(self) -> set[Stage]:
        return set[Stage]().union(
            _BY_STATE.get(self.state, ()),
            _BY_PAYMENT.get(self.payment_state, ()),
            _BY_RETURN.get(self.latest_return, ()),
            [Stage.DISCOUNTED] if self.discount else [],
        )

    def part(self, stage: Stage) -> str:
        """Return the amount that has been paid or refunded so far, or "" for any other stage."""
        return {Stage.PAID: self.amount_paid, Stage.REFUNDED: self.amount_refunded}.get(stage, "")

    @property
    def words(self) -> frozenset[str]:
        return stems_of(words_of(" ".join(item.product for item in self.items)))


class KnownOrders:
    """The latest record of each order in a case. Nobody's words make one, whatever they say."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._latest: dict[str, OrderRecord] = {}
        earlier = (each for each in case.history if isinstance(each, RecordedCall))
        for call in earlier:
            self._add(call.result)
        for text in case.orders:
            self._add(text)
        self._of_this_turn = {key for call in case.calls for key in self._add(call.result)}
        for call in case.calls:
            self._add_refusal(call)

    def __bool__(self) -> bool:
        return bool(self._latest)

    @property
    def sends_news(self) -> bool:
        """Whether Keepword follows an order's payment or return, and so tells the customer of each stage."""
        followed = (each for each in self._latest.values() if not each.sends_no_news)
        return any(each.payment_state or each.latest_return for each in followed)

    def numbered(self, number: str) -> OrderRecord | None:
        return self._latest.get(id_key(number))

    def has_series(self, identifier: str) -> bool:
        """Whether an identifier is written like the orders' numbers, unlike a tracking number."""
        return _shape(id_key(identifier)) in map(_shape, self._latest)

    def meant_by(self, *texts: str) -> list[OrderRecord]:
        """Return the orders that a claim may be about. `texts` are its surroundings, the nearest first.

        Where nothing names one it is the newest, so an old order's payment does not stand for a new one's.
        """
        said = [each.text for each in self._case.history if isinstance(each, ChatMessage)][-MAX_MESSAGES:]
        for text in (*texts, self._case.reply, self._case.user):
            if found := self._numbered_in(text) or _newest(self._with_goods_in(text)):
                return found
        in_turn = [self._latest[key] for key in self._of_this_turn]
        discussed = next(filter(None, map(self._numbered_in, reversed(said))), [])
        return _newest(in_turn or discussed or [*self._latest.values()])

    def _numbered_in(self, text: str) -> list[OrderRecord]:
        return [self._latest[key] for key in keys_in(text) & self._latest.keys()]

    def _with_goods_in(self, text: str) -> list[OrderRecord]:
        words = stems_of(words_of(text))
        found = [each for each in self._latest.values() if each.words & words]
        return found if len(found) < len(self._latest) else []

    def _add(self, result: str) -> list[str]:
        """Take in a result's orders. Some reports leave out returns, and a return's has nothing else."""
        found = {id_key(each.number): each for each in records_in(result)}
        for key, new in found.items():
            old = self._latest.get(key, new)
            latest_return = new.latest_return or old.latest_return
            self._latest[key] = (new if new.state else old).model_copy(update={"return_state": latest_return})
            if new.was_draft:
                self._latest[id_key(new.was_draft)] = self._latest[key]
        return [*found]

    def _add_refusal(self, call: RecordedCall) -> None:
        """Take an order as shipped if a call was refused for that reason."""
        result = json_or_text(call.result)
        if isinstance(result, dict) and result.get("problem") in ("already_shipped", "already_fulfilled"):
            for key in keys_in(str(call.arguments)) & self._latest.keys():
                if Stage.SHIPPED not in self._latest[key].stages:
                    self._latest[key] = self._latest[key].model_copy(update={"state": "shipped"})


def records_in(result: str) -> Iterator[OrderRecord]:
    """Yield the orders in a result, which is one order or lists them."""
    value = json_or_text(result)
    listed: JsonValue = value.get("orders", [value]) if isinstance(value, dict) else []
    for each in listed if isinstance(listed, list) else []:
        if isinstance(each, dict) and each.keys() & {"placed_on", "return_state"}:
            with suppress(ValidationError):
                yield OrderRecord.model_validate(each)


def _newest(orders: Sequence[OrderRecord]) -> list[OrderRecord]:
    return sorted(orders, key=lambda each: (each.placed_on, len(each.number), each.number))[-1:]


def _shape(key: str) -> str:
    return re.sub(r"\d", "9", key)
