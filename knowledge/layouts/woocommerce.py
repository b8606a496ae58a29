"""WooCommerce's product export, in English or Vietnamese: variations are rows that name a parent."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod

from console.text import N_
from knowledge.layouts import exports, values
from knowledge.layouts.entries import Entry
from knowledge.layouts.exports import cell, find
from knowledge.layouts.findings import LeftOut, quoted
from knowledge.layouts.mapping import Role
from knowledge.layouts.products import OFFER_ROLES, Offer, ProductBuilder
from knowledge.layouts.sheet import FoundEntry, Layout, Sheet, body_of, with_name
from knowledge.tables import Row, Table

MAX_COMBINATIONS = 100
"""How many variants one variation with "any" attributes may stand for."""

_TYPE = "type|loai(?: san pham)?|kieu"
_PUBLISHED = "published|da (?:dang|xuat ban)|xuat ban"
_VISIBILITY = "visibility in catalog(?:ue)?|(?:kha nang )?hien thi (?:trong|tren) .*"
_MEMBERS = "grouped products|(?:cac )?san pham (?:duoc |da |theo )?nhom"
_IN_STOCK = "in stock|con hang|trong kho"
_KNOWN = {
    Role.KEY: "id",
    Role.TITLE: "name|ten(?: san pham)?",
    Role.DESCRIPTION: "(?:short )?description|mo ta(?: ngan)?",
    Role.SKU: "sku|ma san pham|ma sp",
    Role.PRICE: "regular price|gia (?:ban thuong|thong thuong|thuong|goc|ban)",
    Role.SALE_PRICE: "sale price|gia (?:khuyen mai|uu dai|giam)",
    Role.STOCK: "stock|kho|ton kho|kho hang",
    Role.OPTION: r"attribute \d+ values?(?: s)?|(?:cac )?gia tri (?:cua )?thuoc tinh \d+"
    r"|thuoc tinh \d+ gia tri",
    Role.PUBLISHED: f"{_PUBLISHED}|{_VISIBILITY}",
    Role.DETAIL: "categories|tags|brands|gtin.*|danh muc|chuyen muc|the|tu khoa|thuong hieu",
    Role.INFO: r"(?:weight|length|width|height|can nang|trong luong|do dai|chieu \w+|do rong) \w+"
    f"|images|hinh anh|external url|url (?:ben )?ngoai|{_MEMBERS}",
}
_ATTRIBUTE_NAME = "attribute {} name|ten thuoc tinh {}|thuoc tinh {} ten"


def fits(table: Table) -> bool:
    kind = find(table, _TYPE)
    if kind is None or not exports.has_columns(table, _KNOWN[Role.TITLE], _KNOWN[Role.PRICE]):
        return False
    kinds = r"(?:simple|variable|variation|grouped|external)\b"
    return sum(bool(re.match(kinds, row.cells[kind])) for row in table.rows) > len(table.rows) / 2


def roles(table: Table) -> list[Role]:
    return exports.known_roles(table, _KNOWN)


def tidy(table: Table) -> Table:
    """Restore a description's line breaks, which the exporter writes as a backslash and an n."""
    texts = {c for c, role in enumerate(roles(table)) if role is Role.DESCRIPTION}

    def unescaped(row: Row) -> Row:
        cells = (_with_line_breaks(text) if c in texts else text for c, text in enumerate(row.cells))
        return replace(row, cells=tuple(cells))

    return exports.without_apostrophes(replace(table, rows=tuple(map(unescaped, table.rows))))


def _with_line_breaks(text: str) -> str:
    return re.sub(r"\n?(?:(?<!\\)\\n\n?)+", "\n", text).replace("\\\\n", "\\n").strip()


def _split_values(text: str) -> list[str]:
    """Split a cell at its commas. One inside a value has a backslash before it."""
    return [value.replace("\\,", ",").strip() for value in re.split(r"(?<!\\),", text) if value.strip()]


class _Reader:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.builder = sheet, ProductBuilder(sheet)
        table = sheet.table
        self.kind, self.parent = find(table, _TYPE), find(table, "parent|cha|san pham cha|goc|cap cha")
        self.published, self.in_stock = find(table, _PUBLISHED), find(table, _IN_STOCK)
        self.backorders = find(table, "backorders allowed|cho phep dat .*")
        self.members = find(table, _MEMBERS)
        self.attributes = exports.option_columns(sheet, _ATTRIBUTE_NAME)
        ids, skus = find(table, "id"), find(table, _KNOWN[Role.SKU])
        self.products = [row for row in table.rows if not self._has_type(row, "variation")]
        self.by_reference = {cell(row, skus): row for row in self.products if cell(row, skus)}
        self.by_reference |= {f"id:{cell(row, ids)}": row for row in self.products if cell(row, ids)}

    def read(self) -> Iterator[FoundEntry]:
        sheet, variations = self.sheet, self._variations()
        for row in self.products:
            own = variations[row.number]
            if not self._is_live(row):
                sheet.leave_out(LeftOut.UNPUBLISHED, 1 + len(own))
            elif not sheet.title(row):
                sheet.reject(row, Role.TITLE, N_("This product has no name"), 1 + len(own))
            else:
                live = list(filter(self._is_live, own))
                sheet.leave_out(LeftOut.UNPUBLISHED, len(own) - len(live))
                yield row, self._entry(row, live)
        self.builder.finish()

    def _has_type(self, row: Row, kind: str) -> bool:
        return kind in cell(row, self.kind).lower()

    def _is_live(self, row: Row) -> bool:
        # 0 is private, -1 a draft and 2 awaits review.
        return cell(row, self.published) not in ("0", "-1", "2") and self.sheet.is_published(row)

    def _variations(self) -> dict[int, list[Row]]:
        found = defaultdict(list)
        for row in self.sheet.table.rows:
            if not self._has_type(row, "variation"):
                continue
            reference = cell(row, self.parent)
            if parent := self.by_reference.get(reference) or self.by_reference.get(f"id:{reference}"):
                found[parent.number].append(row)
            else:
                self.sheet.leave_out(LeftOut.INCOMPLETE)
                message = N_(f"This variation's parent {quoted(reference)} is not in the file")
                self.sheet.report_cell(row, self.parent or 0, N_(f"{message}, so it is left out."))
        return found

    def _entry(self, row: Row, variations: list[Row]) -> Entry:
        sheet, title = self.sheet, self.sheet.title(row)
        fields = sheet.fields(row, without=[role for role in OFFER_ROLES if role is not Role.SKU])
        attributes = self._attributes(row)
        offers = self._offers(row, attributes, variations, fields)
        chosen = {name for offer in offers for name in offer.options}
        extra = {name: ", ".join(choices) for name, choices in attributes.items() if name not in chosen}
        if self.members is not None and (listed := fields.pop(sheet.table.headers[self.members], "")):
            members = filter(None, map(self.by_reference.get, _split_values(listed)))
            titles = (sheet.title(member) for member in members if self._is_live(member))
            extra[sheet.table.headers[self.members]] = ", ".join(titles)
        if not offers:
            # A group is bought piece by piece, and an external product on another site.
            for_sale = not any(self._has_type(row, kind) for kind in ("grouped", "external", "variable"))
            offers = [replace(self._offer(row, row, {}), for_sale=for_sale)]
        key = sheet.value(row, Role.KEY, Role.SKU) or title
        extra = {name: text for name, text in extra.items() if text and name not in fields}
        entry = self.builder.product(key, title, row, offers, fields | extra)
        texts = [entry.body, *(with_name(name, text) for name, text in extra.items())]
        return entry.model_copy(update={"body": body_of(title, texts)})

    def _attributes(self, row: Row) -> dict[str, list[str]]:
        headers = self.sheet.table.headers
        return {
            cell(row, name) or headers[column]: _split_values(row.cells[column])
            for name, column in self.attributes
            if cell(row, name) or row.cells[column]
        }

    def _offers(
        self, parent: Row, choices: dict[str, list[str]], variations: list[Row], fields: dict[str, str]
    ) -> list[Offer]:
        """Return a product's variants. A blank attribute means any value that no other variation names."""
        offers: dict[frozenset[tuple[str, str]], Offer] = {}
        described = [(self._attributes(row), row) for row in variations]
        described.sort(
            key=lambda pair: (-sum(map(bool, pair[0].values())), self.sheet.value(pair[1], Role.KEY))
        )
        for own, row in described:
            allowed = {n: [", ".join(v)] if v else choices.get(n, []) for n, v in own.items()}
            allowed = {name: options for name, options in allowed.items() if options}
            if too_many := prod(map(len, allowed.values())) > MAX_COMBINATIONS:
                allowed = {name: options for name, options in allowed.items() if own[name]}
                message = N_(
                    f"This variation has over {MAX_COMBINATIONS} combinations, so it cannot be ordered."
                )
                self.sheet.report(row, Role.OPTION, message)
            details = self.builder.own_details(row, fields)
            before = len(offers)
            for combination in product(*allowed.values()):
                options = dict(zip(allowed, combination, strict=True))
                offer = replace(self._offer(row, parent, options), details=details, for_sale=not too_many)
                offers.setdefault(frozenset(options.items()) or frozenset([("", str(row.number))]), offer)
            if len(offers) == before:
                self.sheet.leave_out(LeftOut.REPEATED)
                message = N_("Another variation has these choices, so this is left out.")
                self.sheet.report(row, Role.OPTION, message)
        return list(offers.values())

    def _offer(self, row: Row, parent: Row, options: dict[str, str]) -> Offer:
        counted = parent if self.sheet.value(row, Role.STOCK) == "parent" else row
        backorders, state = cell(counted, self.backorders), cell(row, self.in_stock)
        if values.is_no(state):
            stock: int | None = 0
        elif state == "backorder" or backorders == "notify" or values.is_yes(backorders):
            stock = None
        elif not self.sheet.value(counted, Role.STOCK):
            stock = None  # WooCommerce does not manage it.
        else:
            stock = self.builder.stock(counted)
        return Offer(row, options, stock, counted_in=counted.number)


LAYOUT = Layout(
    "woocommerce", N_("WooCommerce export"), fits, roles, lambda sheet: _Reader(sheet).read(), tidy
)
