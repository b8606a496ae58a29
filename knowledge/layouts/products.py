"""Builds a product and its variants from rows, for every layout that sells something."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from console.text import N_
from knowledge.layouts import names
from knowledge.layouts.entries import Entry, Kind, Sale, Variant, short_key
from knowledge.layouts.findings import quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.prices import PER_SEVERAL, Price, PriceColumn, stated_currency
from knowledge.layouts.sale_dates import NOT_ON_SALE, SaleDates
from knowledge.layouts.sheet import TITLES, Sheet, body_of, with_name
from knowledge.layouts.stock import StockColumns
from knowledge.tables import Row
from knowledge.tables.cells import fold

OFFER_ROLES = (Role.SKU, Role.PRICE, Role.SALE_PRICE, Role.CURRENCY, Role.STOCK, Role.OPTION)
_SIZES = ("xxs", "xs", "s", "small", "m", "medium", "l", "large", "xl", "xxl", "2xl", "xxxl", "3xl", "4xl")
_UNIT_CAPTION = re.compile(r"\b(?:don vi(?: tinh)?|dvt|prices? (?:are )?in|currency)\b")


@dataclass(frozen=True, slots=True)
class Offer:
    """A row as one variant, with the facts that only its layout can supply."""

    row: Row
    options: dict[str, str]
    stock: int | None
    details: dict[str, str] = field(default_factory=dict)
    price_column: int | None = None
    """The column of its price, where a row has a price for each size."""
    for_sale: bool = True
    counted_in: int | None = None
    """The row that holds its stock, where other variants may draw on that too."""
    surcharge: Decimal | None = Decimal()
    """What its choices add to the price. None where that is not known."""


class ProductBuilder:
    """Builds one sheet's products. Call `finish` after the last, to report what many rows share."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        table, mapping = sheet.table, sheet.mapping
        caption = next((text for text in table.captions if _UNIT_CAPTION.search(fold(text))), "")
        prices = sheet.columns(Role.PRICE)
        # The columns that show how each writes prices. A sale price is written like the price.
        peers = {c: [c] for c in prices} | {c: [c, *prices[:1]] for c in sheet.columns(Role.SALE_PRICE)}
        samples = (*table.headers, *map(sheet.title, table.rows[:50]))
        vietnamese = any(map(names.is_vietnamese, samples))
        self._readers = {
            column: PriceColumn.study(
                (row.cells[other] for row in table.rows for other in peers[column]),
                f"{table.headers[column]}: {caption}" if caption else table.headers[column],
                mapping.decimal_mark,
                mapping.currency,
                vietnamese=vietnamese,
            )
            for column in peers
        }
        self._stock = StockColumns(sheet)
        self.stock = self._stock.count
        self._sale_dates = SaleDates(sheet)
        self._reported: set[tuple[int, int]] = set()
        self._ambiguous: dict[int, list[tuple[Row, Price]]] = {}
        self._unpriced: dict[int, list[Row]] = {}

    def product(
        self, key: str, title: str, head: Row, offers: Sequence[Offer], fields: dict[str, str]
    ) -> Entry:
        """Build a product with a variant for each offer. `head` holds the cells that they all share."""
        ordered = sorted(offers, key=self._sort_key) if len(offers) > 1 else list(offers)
        keyed = list(zip(ordered, self._variant_keys(ordered), strict=True))
        pools = _stock_pools(keyed) if len(keyed) > 1 else {}
        variants = [
            self._build_variant(offer, name, pools.get(offer.counted_in, "")) for offer, name in keyed
        ]
        texts = list(self.sheet.searched(head, without=(Role.OPTION,)))
        texts += (with_name(name, value) for variant in variants for name, value in variant.options.items())
        if len(offers) > 1:
            own = (
                text for offer in offers for text in self.sheet.searched(offer.row, (*TITLES, Role.OPTION))
            )
            texts += sorted(set(own))
        return Entry(
            key=key,
            kind=Kind.PRODUCT,
            title=title,
            fields=fields,
            body=body_of(title, texts),
            answer=self.sheet.text(head),
            variants=tuple(variants),
        )

    def family(self, key: str, title: str, rows: Sequence[Row], offers: Sequence[Offer]) -> Entry:
        """Build a product of several rows. What they agree on is the product's, the rest each variant's."""
        head = self.shared(rows)
        fields = self.sheet.fields(head, without=OFFER_ROLES)
        detailed = [replace(offer, details=self.own_details(offer.row, fields)) for offer in offers]
        return self.product(key, title, head, detailed, fields)

    def shared(self, rows: Sequence[Row]) -> Row:
        """Return what a product's rows share: any text typed once, but not a barcode or a former price."""
        choices = [row for row in rows if self.sheet.value(row, Role.OPTION)]
        cells = []
        for column, role in enumerate(self.sheet.roles):
            filled = {row.cells[column] for row in rows} - {""}
            cell = min(filled) if len(filled) == 1 or (filled and role in TITLES) else ""
            personal = role is Role.INFO or (role is Role.DETAIL and cell.isdigit() and len(cell) >= 8)
            cells.append("" if personal and not all(row.cells[column] for row in choices) else cell)
        return Row(rows[0].number, tuple(cells))

    def own_details(self, row: Row, shared: dict[str, str]) -> dict[str, str]:
        own = self.sheet.fields(row, without=(*OFFER_ROLES, *TITLES, Role.KEY))
        return {name: cell for name, cell in own.items() if shared.get(name) != cell}

    def surcharge(self, row: Row, column: int | None, texts: Sequence[str]) -> Decimal | None:
        """Return what choices add to the row's price. None if that is unclear, as `+20` on 200,000 is."""
        if not texts:
            return Decimal()
        column = self._first_filled(row, Role.PRICE) if column is None else column
        if column is None or self.sheet.value(row, Role.SALE_PRICE):
            return None
        base = self._read(row, column)
        extras = [self._readers[column].read(text, base.currency) for text in texts]
        amounts = [each.amount for each in extras if each.amount and base.currency in ("", each.currency)]
        if not base.amount or len(amounts) < len(texts):
            return None
        is_plausible = base.amount / 200 <= min(amounts) <= max(amounts) <= base.amount * 5
        return sum(amounts, Decimal()) if is_plausible else None

    def finish(self) -> None:
        self._stock.finish()
        for column, found in self._ambiguous.items():
            row, price = min(found, key=lambda pair: pair[0].number)
            small, large = (f"{amount.normalize():f}" for amount in price.readings)
            message = N_(
                f"The price {quoted(row.cells[column])} is ambiguous: is it {large} or {small}? Choose how "
                f"this file writes numbers. Until then it cannot be ordered{_format_others(found)}."
            )
            self.sheet.report_cell(row, column, message, question=True)
        for column, rows in self._unpriced.items():
            first = min(rows, key=lambda row: row.number)
            self.sheet.report_cell(
                first, column, N_(f"No price, so it cannot be ordered{_format_others(rows)}.")
            )

    def _sort_key(self, offer: Offer) -> tuple[object, ...]:
        """Return a variant's sort key, made of its options so that re-sorting the sheet changes nothing."""
        options = [_natural_key(value) for value in offer.options.values()]
        visible = self.sheet.fields(offer.row) if offer.details or offer.options else {}
        sku = self.sheet.value(offer.row, Role.SKU)
        return options, sku, sorted(offer.details.items()), [*visible.items()]

    def _variant_keys(self, offers: list[Offer]) -> list[str]:
        labels = [" / ".join(offer.options.values()) or "default" for offer in offers]
        if len(labels) == 1:
            return [short_key(labels[0])]
        repeats, keys = Counter(labels), dict[str, None]()
        copies: Counter[str] = Counter()
        for offer, label in zip(offers, labels, strict=True):
            if repeats[label] > 1:
                message = N_(f"Another row of this product has the same choices ({quoted(label)}).")
                self.sheet.report(offer.row, Role.OPTION, N_(f"{message} Tell them apart."))
                label = f"{label} {self.sheet.value(offer.row, Role.SKU)}".strip()
            key = short_key(label)
            while key in keys:
                copies[label] += 1
                key = short_key(f"{label} ({copies[label] + 1})")
            keys[key] = None
        return list(keys)

    def _build_variant(self, offer: Offer, key: str, stock_pool: str) -> Variant:
        sheet, row = self.sheet, offer.row
        column = offer.price_column if offer.price_column is not None else self._first_filled(row, Role.PRICE)
        text, price = (row.cells[column], self._read(row, column)) if column is not None else ("", Price())
        if offer.surcharge and price.amount:
            price = replace(price, amount=price.amount + offer.surcharge)
            text = f"{price.amount:f} {price.currency}".strip()
        sale = None
        if (reduced := self._first_filled(row, Role.SALE_PRICE)) is not None and offer.price_column is None:
            lower = self._read(row, reduced)
            is_slight = lower.amount and price.amount and lower.amount * 2 < price.amount
            if is_slight and names.may_be_discount(sheet.table.headers[reduced]):
                message = N_(
                    f"{quoted(row.cells[reduced])} may be the amount off, unless it is headed Giá khuyến "
                    f"mãi, {NOT_ON_SALE}"
                )
                self._report_unclear_sale(row, reduced, message)
            elif lower.readings or (lower.amount and (price.amount is None or lower.amount < price.amount)):
                starts, ends = self._sale_dates.period(row)
                sale = Sale(
                    price_text=row.cells[reduced],
                    price=lower.amount if offer.for_sale else None,
                    regular_text=text,
                    regular=price.amount if offer.for_sale else None,
                    starts=starts,
                    ends=ends,
                )
                price = replace(price, currency=lower.currency or price.currency)
            elif not lower.amount and re.search("[1-9#]", row.cells[reduced]):
                self._report_unclear_sale(
                    row, reduced, N_(f"{quoted(row.cells[reduced])} is not one price, {NOT_ON_SALE}")
                )
        if column is not None and offer.for_sale and not sale and price.amount is None and not price.readings:
            self._report_unpriced(row, column)
        return Variant(
            key=key,
            options={name: str(value) for name, value in offer.options.items()},
            sku=str(sheet.value(row, Role.SKU)),
            price_text="" if offer.surcharge is None else str(text),
            price=price.amount if offer.for_sale else None,
            currency=price.currency,
            stock=offer.stock,
            stock_pool=stock_pool,
            details=offer.details,
            sale=sale,
        ).on(sheet.today)

    def _report_unclear_sale(self, row: Row, column: int, message: str) -> None:
        if self._is_first_report(row, column):
            self.sheet.report_cell(row, column, message)

    def _first_filled(self, row: Row, role: Role) -> int | None:
        columns = self.sheet.columns(role)
        return next((column for column in columns if row.cells[column]), columns[0] if columns else None)

    def _read(self, row: Row, column: int) -> Price:
        stated = self.sheet.value(row, Role.CURRENCY)
        currency = stated and (
            stated_currency(stated) or (stated if re.fullmatch("[A-Z]{3}", stated) else "")
        )
        price = self._readers[column].read(row.cells[column], currency)
        if price.readings and self._is_first_report(row, column):
            self._ambiguous.setdefault(column, []).append((row, price))
        return price

    def _report_unpriced(self, row: Row, column: int) -> None:
        if not self._is_first_report(row, column):
            return
        if not (text := row.cells[column]):
            self._unpriced.setdefault(column, []).append(row)
            return
        message = N_(
            f"{quoted(text)} is not one price above zero. It is kept as text, and cannot be ordered."
        )
        if PER_SEVERAL.search(fold(text)):
            message += " " + N_("Put the number of pieces in the name, and the price alone here.")
        self.sheet.report_cell(row, column, message)

    def _is_first_report(self, row: Row, column: int) -> bool:
        """Whether a cell is not yet reported, marking it so. One row can stand for several variants."""
        known = (row.number, column) in self._reported
        self._reported.add((row.number, column))
        return not known


def _stock_pools(keyed: list[tuple[Offer, str]]) -> dict[int | None, str]:
    """Name each count that several variants share after the first of them, since row numbers change."""
    sharers: dict[int | None, list[str]] = {}
    for offer, key in keyed:
        if offer.counted_in is not None and offer.stock:
            sharers.setdefault(offer.counted_in, []).append(key)
    return {row: keys[0] for row, keys in sharers.items() if len(keys) > 1}


def _format_others(found: Sequence[object]) -> str:
    return N_(f", nor can {len(found) - 1:,} more like it in this column") if len(found) > 1 else ""


def _natural_key(value: str) -> tuple[int, str, str]:
    """Return a sort key that puts S before M before L, and 9 before 10."""
    word = value.lower().removeprefix("size ")
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(12), word)
    return _SIZES.index(word) if word in _SIZES else len(_SIZES), padded, value
