"""What Keepword has to tell a customer, in no language yet. It can be stored, and a `Voice` words it."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from pydantic import BaseModel, JsonValue, TypeAdapter
from typing_extensions import TypeAliasType

from agents.base.catalogues import ENGLISH
from knowledge.money import read_money


class Money(BaseModel, frozen=True):
    amount: Decimal
    currency: str
    """Empty if it is not known."""

    @classmethod
    def of(cls, written: str) -> "Money | str":
        """Read an amount as a tool's result gives it. Other text is returned as it is."""
        found = read_money(written)
        return cls(amount=found[0], currency=found[1]) if found else written


class Moment(BaseModel, frozen=True):
    at: datetime
    zone: str


class Translations(BaseModel, frozen=True):
    """Text that is in no catalogue: what an operator wrote, or version 1 stored. English is the fallback."""

    by_language: dict[str, str]


class Message(BaseModel, frozen=True):
    id: str
    """The English sentence with its named placeholders, by which the catalogues know it."""
    values: dict[str, "Text"] = {}

    def with_values(self, **values: "Text") -> "Message":
        return Message(id=self.id, values=values)


# A string is never translated, and a tuple's parts are written one after another. An integer is an amount,
# which may get separators, so the number of an order is given as a string.
Text = TypeAliasType("Text", "str | int | Money | Moment | Translations | Message | tuple[Text, ...]")


def phrase(english: str, /, **values: Text) -> Message:
    """Make a message. `make messages` puts the literal that it is given in every catalogue."""
    return Message(id=english, values=values)


def joined(gap: str, parts: Iterable[Text]) -> Text:
    return tuple(each for part in parts for each in (gap, part))[1:]


def facts_in(text: Text) -> JsonValue:
    """Return the names, amounts and times in a text, without the sentences around them."""
    match text:
        case Message(values=values):
            return {name: facts_in(values[name]) for name in sorted(values)}
        case tuple():
            return [*map(facts_in, text)]
        case Money(amount=amount, currency=currency):
            return [f"{amount.normalize():f}", currency]
        case Moment(at=at, zone=zone):
            return [at.isoformat(), zone]
        case Translations(by_language=by_language):
            return by_language.get(ENGLISH)
        case _:
            return text


STORED = TypeAdapter[Text](Text)
