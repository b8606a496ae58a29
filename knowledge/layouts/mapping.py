"""The merchant's choices about a file: which tabs are read, and what each column means."""

from enum import StrEnum

from pydantic import BaseModel, Field


class Role(StrEnum):
    KEY = "key"
    TITLE = "title"
    DESCRIPTION = "description"
    QUESTION = "question"
    ANSWER = "answer"
    SKU = "sku"
    PRICE = "price"
    SALE_PRICE = "sale_price"
    CURRENCY = "currency"
    STOCK = "stock"
    OPTION = "option"
    PUBLISHED = "published"
    DETAIL = "detail"
    INFO = "info"
    HIDDEN = "hidden"

    @property
    def label(self) -> str:
        return _ROLE_LABELS[self]


_ROLE_LABELS = {
    Role.KEY: "ID that never changes",
    Role.TITLE: "Name",
    Role.DESCRIPTION: "Description",
    Role.QUESTION: "Question",
    Role.ANSWER: "Answer",
    Role.SKU: "Product code (SKU)",
    Role.PRICE: "Price",
    Role.SALE_PRICE: "Sale price",
    Role.CURRENCY: "Currency",
    Role.STOCK: "Stock",
    Role.OPTION: "Choice, such as size or colour",
    Role.PUBLISHED: "Whether the row is published",
    Role.DETAIL: "Other detail",
    Role.INFO: "Shown, but not searched",
    Role.HIDDEN: "Hidden from the agent",
}


class DecimalMark(StrEnum):
    """The answer to whether `1.299` is about one or about thirteen hundred."""

    UNKNOWN = ""
    POINT = "."
    COMMA = ","

    @property
    def label(self) -> str:
        return {"": "Work it out from the file", ".": "Like 1,299.50", ",": "Like 1.299,50"}[self]


class Basis(StrEnum):
    """Why a column has its role."""

    GUESSED = "guessed"
    CHOSEN = "chosen"
    NEW = "new"
    """Hidden because it came after the source was first published, until the merchant decides."""
    UNRECORDED = "unrecorded"
    """Stored by a release that did not tell guesses from choices."""


class Column(BaseModel, frozen=True):
    name: str
    role: Role
    basis: Basis = Basis.UNRECORDED

    @property
    def is_shown(self) -> bool:
        return self.role not in (Role.HIDDEN, Role.PUBLISHED)


class TabMapping(BaseModel, frozen=True):
    name: str
    included: bool = True
    layout: str
    """A key of `LAYOUTS`."""
    columns: tuple[Column, ...]
    """The columns in the sheet's order, which a JSON object would lose in the database."""
    absent: tuple[Column, ...] = ()
    """Columns that earlier versions had, in case they come back."""
    settled: bool = True
    """Whether the tab has been published. From then on its guesses hold, and a new column is hidden."""


class Mapping(BaseModel, frozen=True):
    tabs: tuple[TabMapping, ...] = ()
    absent: tuple[TabMapping, ...] = ()
    """Tabs that earlier versions had, in case they come back."""
    decimal_mark: DecimalMark = DecimalMark.UNKNOWN
    currency: str = Field(default="", pattern=r"^([A-Z]{3})?$")
    """An ISO 4217 code, for prices whose cell and header state none."""

    def settled(self, settled: bool = True) -> "Mapping":
        """Return a copy whose tabs are all marked as published, or as not."""
        tabs = tuple(tab.model_copy(update={"settled": settled}) for tab in self.tabs)
        return self.model_copy(update={"tabs": tabs})
