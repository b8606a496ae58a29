"""What a search of knowledge or products returns."""

from agents.store.reports.base import Report
from knowledge.layouts.entries import Kind, Place


class FoundVariant(Report, frozen=True):
    options: dict[str, str] = {}
    sku: str = ""
    price: str = ""
    regular_price: str = ""
    """The price before the discount. Set only during a sale."""
    orderable: bool = True
    """False if the price is not a number, such as "ask us"."""
    stock: int | None = None
    details: dict[str, str] = {}


class Found(Report, frozen=True):
    """One knowledge record in a search's results."""

    title: str
    kind: Kind
    text: str = ""
    fields: dict[str, str] = {}
    variants: tuple[FoundVariant, ...] = ()
    price_range: str = ""
    """The lowest and highest prices, if the product has several variants."""
    variants_left_out: int = 0
    all_options: dict[str, list[str]] = {}
    """Each option's values. Set only if some variants are left out."""
    fields_left_out: int = 0
    picture: str = ""
    link: str = ""
    """The web addresses of a product's picture and page, if the shop gives them."""
    place: Place | None = None
    """Where a passage stands in its document."""

    @property
    def is_sold_out(self) -> bool:
        return {each.stock for each in self.variants} == {0} and not self.variants_left_out

    @property
    def price(self) -> str:
        """A product's price, or the range of its prices."""
        return self.price_range or next((each.price for each in self.variants), "")

    @property
    def options(self) -> list[tuple[str, str]]:
        """The name and value of every option that any variant has."""
        listed = [(name, value) for name, values in self.all_options.items() for value in values]
        return list(dict.fromkeys(listed + [pair for each in self.variants for pair in each.options.items()]))


class Findings(Report, frozen=True):
    results: tuple[Found, ...]
    more: bool = False
    more_titles: tuple[str, ...] = ()
    """The titles of the next matches. The summary says how many there are."""
    matches: int = 0
    """How many products match. Only `search_products` sets this and the fields below."""
    is_nearest: bool = False
    """Whether nothing matched, so that the results are only the nearest."""
    min_price: str = ""
    max_price: str = ""
    """The limits that were applied."""
    categories: tuple[str, ...] = ()
    """What the shop sells. Set only by a search without words or filters."""
    similar: tuple[Found, ...] = ()
    """Products in stock that are like the first result, if that is sold out."""
