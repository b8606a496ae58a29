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


class Column(BaseModel, frozen=True):
    name: str
    role: Role


class TabMapping(BaseModel, frozen=True):
    name: str
    included: bool = True
    layout: str
    """A key of `LAYOUTS`."""
    columns: tuple[Column, ...]
    """In the sheet's order, which a JSON object would lose in the database."""


class Mapping(BaseModel, frozen=True):
    tabs: tuple[TabMapping, ...] = ()
    decimal_mark: DecimalMark = DecimalMark.UNKNOWN
    currency: str = Field(default="", pattern=r"^([A-Z]{3})?$")
    """An ISO 4217 code, for prices whose cell and header state none."""
