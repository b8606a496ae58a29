"""Works out which order, or waiting request, a customer means by describing its goods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from agents.base.names import has_word, tokens
from agents.llm.router.languages.base import Lexicon
from agents.llm.router.quantities import take_quantity
from agents.llm.router.text import tidy, without

Key = TypeVar("Key")


@dataclass(frozen=True)
class Goods:
    """One line of an order."""

    name: str
    quantity: int


@dataclass(frozen=True)
class OrderDescription:
    """The words and the quantity by which a customer describes an order."""

    words: str
    count: int | None

    @classmethod
    def of(cls, target: str, lexicon: Lexicon) -> "OrderDescription":
        rest = without(
            target, lexicon.instead_of, lexicon.an_order, lexicon.whole_order, lexicon.beside_an_order
        )
        quantity = take_quantity(tidy(rest), lexicon)
        words = tidy(without(quantity.rest, lexicon.padding))
        return cls(words, quantity.count if quantity.is_number else None)

    def __bool__(self) -> bool:
        return bool(self.words or self.count)

    def best_of(self, orders: Mapping[Key, Sequence[Goods]]) -> list[Key]:
        """Return the orders that it fits best. Names count for more than a quantity."""
        scores = {key: self._score(goods) for key, goods in orders.items()}
        return [key for key, score in scores.items() if score and score == max(scores.values())]

    def is_explained_by(self, goods: Sequence[Goods]) -> bool:
        """Whether each of its words is in the name of one of these goods."""
        names = tokens(" ".join(each.name for each in goods))
        return all(has_word(names, word) for word in tokens(self.words))

    def names_all_of(self, goods: Sequence[Goods]) -> bool:
        """Whether it describes this whole order and nothing else."""
        said = tokens(self.words)
        covers = not said or all(any(has_word(tokens(each.name), word) for word in said) for each in goods)
        return covers and self.is_explained_by(goods) and self.count in (None, *_quantities(goods))

    def _score(self, goods: Sequence[Goods]) -> int:
        names = tokens(" ".join(each.name for each in goods))
        named = sum(has_word(names, word) for word in tokens(self.words))
        return 0 if self.words and not named else 2 * named + (self.count in _quantities(goods))


def _quantities(goods: Sequence[Goods]) -> list[int]:
    return [*(each.quantity for each in goods), sum(each.quantity for each in goods)]
