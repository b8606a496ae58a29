"""Picks the column that customers pay, and only where no other could be it."""

import re

from knowledge.layouts import figures, names
from knowledge.layouts.mapping import Role
from knowledge.layouts.prices import looks_like_money
from knowledge.tables import Table

MAX_MARKUP = 10
"""A column of figures further above the price than this is something else, such as a code."""


def choose_price_column(table: Table, roles: list[Role]) -> None:
    """Leave the role of price to one column, one for each size, or none. Hide the other claimants."""
    headers = table.headers
    claims = [column for column, role in enumerate(roles) if role is Role.PRICE]
    claims.sort(key=lambda column: (not figures.sample(table, column), names.price_rank(headers[column])))
    for column in claims:
        roles[column] = Role.HIDDEN
    best = claims[0] if claims and figures.sample(table, claims[0]) else None
    if sizes := _size_columns(table, beside_price=best is not None):
        for column in sizes:
            roles[column] = Role.PRICE
        return
    if best is None and (best := next(iter(_fallback_columns(table, roles) + claims), None)) is None:
        return
    roles[best] = Role.PRICE
    if any(_is_as_likely(table, rival, best) for rival in rivals(table, roles, best)):
        roles[best] = Role.HIDDEN
        return
    for column, header in enumerate(headers):
        if column != best and names.is_former_price(header) and _is_above(table, column, best):
            roles[column] = Role.INFO


def candidates(table: Table, roles: list[Role]) -> list[int]:
    """Return the hidden columns that could be the price, with the shop's likely costs last."""

    def could_be(column: int) -> bool:
        header = table.headers[column]
        if roles[column] is not Role.HIDDEN or header in table.hidden_headers or names.is_row_number(header):
            return False
        allowed = not names.is_private(header) or names.is_bare_cost(header)
        return allowed and figures.holds_amounts(figures.sample(table, column))

    found = filter(could_be, range(len(roles)))
    return sorted(found, key=lambda column: names.is_internal(table.headers[column]))


def rivals(table: Table, roles: list[Role], price: int) -> list[int]:
    """Return the candidates that are also called a price or, beside a plain `Price`, are higher than it."""
    rank, found = names.price_rank(table.headers[price]), []
    for column in candidates(table, roles):
        header, ratios = table.headers[column], figures.ratios(table, column, price)
        if names.is_internal(header) or names.is_tally(header) or (ratios and set(ratios) == {1}):
            continue
        if names.is_former_price(header) and (rank == 0 or not names.is_list_price(header)):
            continue
        marked_up = sum(1 < ratio <= MAX_MARKUP for ratio in ratios) > len(ratios) * 0.75
        if names.price_rank(header) < names.UNRANKED or (marked_up and rank > 0):
            found.append(column)
    return found


def _is_as_likely(table: Table, rival: int, price: int) -> bool:
    """Whether a rival is as likely to be the price: its name is as good, or its amounts are higher."""
    ranks = [names.price_rank(table.headers[column]) for column in (rival, price)]
    return ranks[0] == ranks[1] or _is_above(table, rival, price)


def _is_above(table: Table, column: int, other: int) -> bool:
    ratios = figures.ratios(table, column, other)
    return sum(ratio > 1 for ratio in ratios) > sum(ratio < 1 for ratio in ratios)


def _size_columns(table: Table, beside_price: bool) -> list[int]:
    """Return the price columns of a menu with a price for each size."""
    found = [
        column
        for column, header in enumerate(table.headers)
        if names.is_size(header)
        and (
            names.is_money(header)
            or (not beside_price and figures.share(figures.sample(table, column), _looks_like_price) > 0.6)
        )
    ]
    sizes = {names.base_name(names.without_price(table.headers[column])) for column in found}
    return found if len(sizes) == len(found) > 1 else []


def _looks_like_price(cell: str) -> bool:
    """Whether a cell is written as prices are, unlike a count of stock or the inches of a size chart."""
    return looks_like_money(cell) or bool(re.fullmatch(r"\d+[.,]\d\d|\d[\d.,]*000|-", cell))


def _fallback_columns(table: Table, roles: list[Role]) -> list[int]:
    """Return the columns that can only be what customers pay, where none is plainly called price."""
    columns = list(enumerate(table.headers))
    sales = [column for column, role in enumerate(roles) if role is Role.SALE_PRICE]
    # `Giá gốc` is the price before a sale where it is above the sale price, and otherwise the cost.
    before = [c for c, header in columns if sales and names.is_former_price(header)]
    found = [column for column in before if _is_above(table, column, sales[0])] + sales
    if any(names.is_service(header) for _, header in columns):
        found += [column for column, header in columns if names.is_fee(header)]
        amounts = [c for c, role in enumerate(roles) if role in (Role.HIDDEN, Role.STOCK, Role.SKU)]
        if len(amounts) == 1 and names.is_bare_cost(table.headers[amounts[0]]):
            found += amounts
    return found
