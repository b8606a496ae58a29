"""Guesses the role of each column of an ordinary table, from its name and its cells."""

import re
from collections import defaultdict

from knowledge.layouts import choices, figures, names, price_columns, values
from knowledge.layouts.figures import share
from knowledge.layouts.mapping import Role
from knowledge.tables import Table
from knowledge.tables.headers import is_figure

# Where several columns claim one of these roles, the best name wins and the others become this.
RUNNER_UP = {
    Role.KEY: Role.INFO,
    Role.TITLE: Role.DETAIL,
    Role.QUESTION: Role.DETAIL,
    Role.SKU: Role.DETAIL,
    Role.SALE_PRICE: Role.HIDDEN,
    Role.CURRENCY: Role.INFO,
}
_SHORT_NUMBER = re.compile(r"\d{1,3}")
_PHRASE = re.compile(r"[^\W\d]{2,3} \d+ ?[^\W\d][^\d]*")  # `Hũ 200 g`, `Box 12 pieces`.


def guess_roles(table: Table) -> list[Role]:
    """Guess each column's role. Figures are hidden unless their name says what they are, and they agree."""
    samples = [figures.sample(table, column) for column in range(len(table.headers))]
    guesses = [_guess(header, cells) for header, cells in zip(table.headers, samples, strict=True)]
    roles = [role for role, _ in guesses]
    for role, runner_up in RUNNER_UP.items():
        claims = [column for column, claimed in enumerate(roles) if claimed is role]
        for column in sorted(claims, key=lambda c: (not samples[c], guesses[c][1]))[1:]:
            unclear = _is_unclear(table.headers[column], samples[column])
            roles[column] = Role.HIDDEN if unclear and role is not Role.SKU else runner_up
    counted = (header for header, role in zip(table.headers, roles, strict=True) if role is Role.STOCK)
    if all(map(names.is_sold_out_flag, counted)):
        _find_stock(table, roles, samples)
    price_columns.choose_price_column(table, roles)
    if Role.PRICE not in roles:
        _find_public_figures(table, roles, samples)
    if Role.TITLE not in roles and Role.QUESTION not in roles:
        _find_title(table, roles, samples)
    _find_options(table, roles)
    return roles


def _guess(header: str, cells: list[str]) -> tuple[Role, int]:
    """Return one column's likely role, and its rank among other columns with that role."""
    if names.is_internal(header):
        return Role.HIDDEN, 0
    if names.is_row_number(header) and share(cells, str.isdigit) > 0.5:
        return Role.HIDDEN, 0  # Sorting the sheet renumbers it.
    if names.is_charge(header) or names.is_threshold(header):
        return Role.INFO, 0
    if named := names.named_role(header) or (choices.is_option(header) and (Role.OPTION, 1)):
        if _contradicts(named[0], cells):
            return Role.HIDDEN, 0
        # `Key` may head the left side of a table of settings, whose words are worth searching.
        wordy = named[0] is Role.KEY and named[1] and share(cells, lambda cell: " " in cell) > 0.2
        return (Role.TITLE, 9) if wordy else named
    if names.base_name(header) == "kho" and share(cells, is_figure) > 0.5:
        return Role.STOCK, 0  # Otherwise it names a warehouse.
    if names.is_withdrawal(header) and all(values.is_yes(cell) or values.is_no(cell) for cell in cells):
        return Role.PUBLISHED, 0
    if names.is_sold_out_flag(header) and all(map(_is_flag, cells)):
        return Role.STOCK, 0
    if share(cells, values.is_stock_word) > (0.3 if names.is_status(header) else 0.6):
        return Role.STOCK, 0
    if names.is_status(header) and share(cells, values.is_publication_word) > 0.5:
        return Role.PUBLISHED, 0
    if _is_unclear(header, cells):
        return Role.HIDDEN, 0
    links = share(cells, lambda cell: re.fullmatch(r"https?://\S+", cell))
    return Role.INFO if names.is_changeable(header) or links > 0.8 else Role.DETAIL, 0


def _is_flag(cell: str) -> bool:
    return not cell.isdigit() and (values.is_yes(cell) or values.is_sold_out(cell) or cell in "✓✔")


def _is_unclear(header: str, cells: list[str]) -> bool:
    """Whether a column with no role of its own could hold money."""
    if any(map(figures.mentions_cost, cells)):
        return True
    if names.is_measure(header):
        return share(cells, _has_currency) > 0.5
    priced = names.is_money(header) and any(re.search(r"\d", cell) and len(cell) < 40 for cell in cells)
    return priced or figures.holds_amounts(cells)


def _has_currency(cell: str) -> bool:
    """Whether a cell is money with a currency. `4K` and `3D` are likelier a screen or a size."""
    return figures.is_money(cell) and not re.fullmatch(r"\d\d?[KD]", cell)


def _contradicts(role: Role, cells: list[str]) -> bool:
    """Whether the cells are figures where the column's name promises something else."""
    if role in (Role.PRICE, Role.SALE_PRICE, Role.QUESTION, Role.ANSWER, Role.PUBLISHED):
        return False
    if role in (Role.DESCRIPTION, Role.CURRENCY):
        bare = [cell for cell in cells if figures.is_money(cell) or not _PHRASE.fullmatch(cell)]
        return figures.holds_amounts(cells) and sum(map(figures.is_amount, bare)) > 0.3 * len(cells)
    if role is Role.STOCK:  # `1k` is a count.
        return share(cells, lambda cell: figures.is_money(cell) and cell[-1] not in "kK") > 0.5
    if role is Role.OPTION:
        cells = ["" if choices.lists_choices(cell) else cell for cell in cells]
    cents = role is not Role.OPTION and share(cells, lambda cell: re.fullmatch(r"\d+[.,]\d\d", cell)) > 0.8
    return cents or share(cells, _has_currency) > 0.8


def _find_stock(table: Table, roles: list[Role], samples: list[list[str]]) -> None:
    """Mark as stock the one column whose name and cells suggest it. Of two, the merchant picks."""
    found = [
        column
        for column, header in enumerate(table.headers)
        if names.counts_stock(header)
        and not names.is_private(header)
        and figures.holds_counts(samples[column])
    ]
    if len(found) == 1:
        roles[found[0]] = Role.STOCK


def _find_public_figures(table: Table, roles: list[Role], samples: list[list[str]]) -> None:
    """Show the fees and size charts of a table that sells nothing, since neither is private."""
    if {Role.SKU, Role.STOCK} & set(roles) or any(map(names.mentions_products, table.headers)):
        return
    sizes = [column for column, header in enumerate(table.headers) if names.is_size(header)]
    for column, header in enumerate(table.headers):
        if names.is_fee(header):
            roles[column] = Role.INFO
        elif column in sizes and len(sizes) > 1 and share(samples[column], _SHORT_NUMBER.fullmatch) > 0.8:
            roles[column] = Role.HIDDEN if names.is_money(header) else Role.DETAIL


def _find_title(table: Table, roles: list[Role], samples: list[list[str]]) -> None:
    """Mark as the title the first column of words that tell rows apart, or else the best there is."""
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
    """Mark the columns of choices. One such as `Weight` counts if it differs between rows of one name."""
    if Role.TITLE not in roles or Role.PRICE not in roles:
        return
    title = roles.index(Role.TITLE)
    for column, header in enumerate(table.headers):
        if roles[column] is not Role.DETAIL:
            continue
        if choices.holds_choices(header, figures.sample(table, column)):
            roles[column] = Role.OPTION
        elif names.may_be_option(header):
            seen, name = defaultdict(set), ""
            for row in table.rows:
                name = row.cells[title] or name
                if row.cells[column]:
                    seen[name].add(row.cells[column])
            if any(len(cells) > 1 for cells in seen.values()):
                roles[column] = Role.OPTION
