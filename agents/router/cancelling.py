"""Works out which order, or waiting request, a customer's words ask to cancel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from agents.commerce.names import has_word, tokens
from agents.router.languages import Lexicon
from agents.router.quantities import take_quantity
from agents.router.text import tidy, without

Key = TypeVar("Key")


@dataclass(frozen=True)
class Goods:
    """One line of an order."""

    name: str
    quantity: int


@dataclass(frozen=True)
class Description:
    """What a customer said of the order that they mean, besides that it is one."""

    words: str
    count: int | None

    @classmethod
    def of(cls, target: str, lexicon: Lexicon) -> "Description":
        rest = tidy(without(target, lexicon.an_order, lexicon.whole_order, lexicon.beside_an_order))
        quantity = take_quantity(rest, rest, lexicon)
        return cls(
            tidy(without(quantity.rest, lexicon.padding)), quantity.count if quantity.is_number else None
        )

    def __bool__(self) -> bool:
        return bool(self.words or self.count)

    def best_of(self, orders: dict[Key, Sequence[Goods]]) -> list[Key]:
        """Return the orders that it fits best. Names count for more than a quantity."""
        scores = {key: self._score(goods) for key, goods in orders.items()}
        return [key for key, score in scores.items() if score and score == max(scores.values())]

    def names_all_of(self, goods: Sequence[Goods]) -> bool:
        """Whether it speaks of this whole order and of nothing else."""
        said, names = tokens(self.words), [tokens(each.name) for each in goods]
        is_explained = all(any(has_word(name, word) for name in names) for word in said)
        return is_explained and (
            not said or all(any(has_word(name, word) for word in said) for name in names)
        )

    def _score(self, goods: Sequence[Goods]) -> int:
        names = tokens(" ".join(each.name for each in goods))
        named = sum(has_word(names, word) for word in tokens(self.words))
        quantities = [*(each.quantity for each in goods), sum(each.quantity for each in goods)]
        return 0 if self.words and not named else 2 * named + (self.count in quantities)
