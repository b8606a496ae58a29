"""The merchant's choices about a file: which tabs are read, and what each column means."""

from enum import StrEnum
from typing import Self

from pydantic import BaseModel, Field

from console.text import N_


class _Labelled(StrEnum):
    """An enum whose members are each written as a value and the label that a merchant sees."""

    label: str

    def __new__(cls, value: str, label: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.label = value, label
        return member


class Role(_Labelled):
    KEY = "key", N_("ID that never changes")
    TITLE = "title", N_("Name")
    DESCRIPTION = "description", N_("Description")
    QUESTION = "question", N_("Question")
    ANSWER = "answer", N_("Answer")
    SKU = "sku", N_("Product code (SKU)")
    PRICE = "price", N_("Price")
    SALE_PRICE = "sale_price", N_("Sale price")
    CURRENCY = "currency", N_("Currency")
    STOCK = "stock", N_("Stock")
    OPTION = "option", N_("Choice, such as size or colour")
    PUBLISHED = "published", N_("Whether the row is published")
    DETAIL = "detail", N_("Other detail")
    INFO = "info", N_("Shown, but not searched")
    HIDDEN = "hidden", N_("Hidden from the agent")


class DecimalMark(_Labelled):
    """The answer to whether `1.299` is about one or about thirteen hundred."""

    UNKNOWN = "", N_("Work it out from the file")
    POINT = ".", N_("Like 1,299.50")
    COMMA = ",", N_("Like 1.299,50")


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
