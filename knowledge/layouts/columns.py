"""Guesses the role of each column of an ordinary table, from its name and its cells."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import islice

from knowledge.layouts import names, values
from knowledge.layouts.mapping import Role
from knowledge.layouts.prices import looks_like_money
from knowledge.tables import Table
from knowledge.tables.headers import is_figure

# Where several columns claim one of these roles, the best name wins and the others become this.
RUNNER_UP = {
    Role.KEY: Role.INFO,
    Role.TITLE: Role.DETAIL,
    Role.QUESTION: Role.DETAIL,
    Role.SKU: Role.DETAIL,
    Role.PRICE: Role.INFO,
    Role.SALE_PRICE: Role.INFO,
    Role.CURRENCY: Role.INFO,
}
_SAMPLE = 500


def guess_roles(table: Table) -> list[Role]:
    samples = [_sample(table, column) for column in range(len(table.headers))]
    guesses = [_guess(header, cells) for header, cells in zip(table.headers, samples, strict=True)]
    roles = [role for role, _ in guesses]
    for role, runner_up in RUNNER_UP.items():
        claims = [column for column, claimed in enumerate(roles) if claimed is role]
        for column in sorted(claims, key=lambda c: (not samples[c], guesses[c][1]))[1:]:
            sized = role is Role.PRICE and names.names_a_size(table.headers[column])
            roles[column] = role if sized else runner_up
    if Role.PRICE not in roles:
        _find_price(table, roles, samples)
    if Role.TITLE not in roles and Role.QUESTION not in roles:
        _find_title(table, roles, samples)
    _find_options(table, roles)
    return roles


def share(cells: list[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(cell)) for cell in cells) / len(cells) if cells else 0


def _sample(table: Table, column: int) -> list[str]:
    return list(islice(filter(None, (row.cells[column] for row in table.rows)), _SAMPLE))


def _guess(header: str, cells: list[str]) -> tuple[Role, int]:
    if names.is_private(header) or names.is_trade_price(header):
        return Role.HIDDEN, 0
    if names.is_row_number(header) and share(cells, str.isdigit) > 0.5:
        return Role.HIDDEN, 0  # Sorting the sheet renumbers it.
    if names.is_charge(header):
        return Role.INFO, 0
    if named := names.named_role(header):
        # `Key` may head the left side of a table of settings, whose words are worth searching.
        wordy = named[0] is Role.KEY and named[1] and share(cells, lambda cell: " " in cell) > 0.2
        return (Role.TITLE, 9) if wordy else named
    if names.bare(header) == "kho" and share(cells, is_figure) > 0.5:
        return Role.STOCK, 0  # Otherwise it names a warehouse.
    if names.is_withdrawal(header) and all(values.is_yes(cell) or values.is_no(cell) for cell in cells):
        return Role.PUBLISHED, 0
    if names.is_status(header):
        if share(cells, values.tells_stock) > 0.3:
            return Role.STOCK, 0
        if share(cells, values.tells_publication) > 0.5:
            return Role.PUBLISHED, 0
    links = share(cells, lambda cell: re.fullmatch(r"https?://\S+", cell))
    if names.is_changeable(header) or links > 0.8 or share(cells, looks_like_money) > 0.6:
        return Role.INFO, 0
    return Role.DETAIL, 0


def _find_price(table: Table, roles: list[Role], samples: list[list[str]]) -> None:
    """With no column plainly called price, settle for the next best."""
    headers = table.headers

    def named(test: Callable[[str], bool]) -> list[int]:
        return [column for column, header in enumerate(headers) if test(header)]

    sizes = [
        c
        for c in named(names.names_a_size)
        if roles[c] is not Role.HIDDEN and share(samples[c], _is_priced) > 0.6
    ]
    if len(sizes) > 1:
        for column in sizes:
            roles[column] = Role.PRICE
        return
    private = named(names.is_private)
    trade = [column for column in named(names.is_trade_price) if column not in private]
    # A lone `Cost` in a list of services is what customers pay; beside stock or suppliers it is not.
    is_price_list = len(private) == 1 and not {Role.SKU, Role.STOCK, Role.SALE_PRICE} & set(roles)
    unnamed = [c for c, header in enumerate(headers) if header == f"Column {table.letters[c]}"]
    best_first = [
        *named(names.mentions_retail),
        *(column for column in trade if names.bare(headers[column]) == "gia goc"),
        *(column for column, role in enumerate(roles) if role is Role.SALE_PRICE),
        *(named(names.is_fee) if named(names.is_service) else ()),
        *trade,
        *(named(names.is_bare_cost) if is_price_list else ()),
        *(column for column in unnamed if share(samples[column], looks_like_money) > 0.6),
    ]
    if best_first:
        roles[best_first[0]] = Role.PRICE


def _is_priced(cell: str) -> bool:
    """Written as prices are, unlike the counts of a stock sheet or the inches of a size chart."""
    return looks_like_money(cell) or bool(re.fullmatch(r"\d+[.,]\d\d|\d[\d.,]*000|-", cell))


def _find_title(table: Table, roles: list[Role], samples: list[list[str]]) -> None:
    """The first column of words that tell rows apart; failing that, whatever there is."""
    fullest = max(map(len, samples))

    def merit(column: int) -> tuple[bool, ...]:
        cells = samples[column]
        words = share(cells, is_figure) < 0.5 and len(cells) > fullest / 2
        codes = share(cells, lambda cell: " " not in cell and re.search(r"\d", cell)) > 0.8
        own = len(set(cells)) > len(cells) / 2 and not names.is_grouping(table.headers[column])
        return words, not codes, own, roles[column] is Role.DETAIL

    texts = (Role.DETAIL, Role.DESCRIPTION, Role.OPTION)
    usable = [column for column, role in enumerate(roles) if role in texts and samples[column]]
    if Role.SKU in roles:  # A code is a better name than a date or a count.
        usable = [column for column in usable if share(samples[column], is_figure) < 0.5]
    if usable:
        roles[max(usable, key=merit)] = Role.TITLE


def _find_options(table: Table, roles: list[Role]) -> None:
    """A column such as `Weight` is a choice only where it differs between rows of one name."""
    if Role.TITLE not in roles or Role.PRICE not in roles:
        return
    title = roles.index(Role.TITLE)
    for column, header in enumerate(table.headers):
        if roles[column] is Role.DETAIL and names.may_be_option(header):
            seen, name = defaultdict(set), ""
            for row in table.rows:
                name = row.cells[title] or name
                if row.cells[column]:
                    seen[name].add(row.cells[column])
            if any(len(choices) > 1 for choices in seen.values()):
                roles[column] = Role.OPTION
