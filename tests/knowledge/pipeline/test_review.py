"""Which updates wait for review, and which go through."""

import pytest

from console.changes import SYSTEM
from console.models import Problem
from knowledge.models import VersionState
from knowledge.pipeline import drafts, publishing, sync
from tests.catalogues import publish

HEADER = ["SKU", "Name", "Cost", "Price", "Stock", "Origin"]
NAMES = ["Jasmine", "Lotus", "Oolong", "Sencha", "Assam", "Rooibos"]


def rows(count):
    return [
        [f"T-{n}", f"{NAMES[n % 6]} {n}", str(90 + 7 * n), str(100 + 9 * n), str(n + 3), f"Farm {n}"]
        for n in range(count)
    ]


def text(lines):
    return "".join(",".join(line) + "\n" for line in lines)


def each(name, change, step=1):
    """An edit of one column's cells, in every `step`th row."""
    column = HEADER.index(name)

    def edit(lines):
        for line in lines[::step]:
            line[column] = str(change(line[column]))
        return [HEADER, *lines]

    return edit


def arranged(*order):
    return lambda lines: [HEADER, *([line[c] if c is not None else "" for c in order] for line in lines)]


def renamed(old, new):
    return lambda lines: [[new if name == old else name for name in HEADER], *lines]


def without(column):
    return lambda lines: [line[:column] + line[column + 1 :] for line in (HEADER, *lines)]


def update(shop, count, edit):
    publish(shop, text([HEADER, *rows(count)]))
    return sync.import_file(SYSTEM, shop, "catalogue.csv", text(edit(rows(count))).encode())


def prices(shop):
    return sorted(record.entry.variants[0].price for record in shop.records.filter(live=True))


HELD = {
    "no header": (lambda lines: [*lines, ["T-99", "Mint", "5", "9", "1", "Farm"]], "header row is gone"),
    "price renamed": (renamed("Price", "Amount"), "“Price” is gone or renamed. New in the file: “Amount”"),
    "stock deleted": (without(4), "“Stock” is gone"),
    "cost and price swapped": (arranged(0, 1, 3, 2, 4, 5), "“Price” now holds what was in “Cost”"),
    "price and stock swapped": (arranged(0, 1, 2, 4, 3, 5), "“Price” now holds what was in “Stock”"),
    "shifted": (arranged(None, 0, 1, 2, 3, 4), "column “"),
    "prices cleared": (each("Price", lambda cell: ""), "prices would be lost"),
    "prices broken": (each("Price", lambda cell: "#REF!"), "prices would be lost"),
    "a thousandfold": (each("Price", lambda cell: cell + "000"), "from “100” to “100000”"),
    "stock cleared": (each("Stock", lambda cell: ""), "“Stock” are now blank"),
    "stock broken": (each("Stock", lambda cell: "#N/A"), "“Stock” are now blank or show an error"),
}


@pytest.mark.parametrize("count", [1, 2, 12])
@pytest.mark.parametrize("case", HELD)
def test_a_change_of_shape_is_held_while_the_last_version_answers(shop, case, count):
    edit, reason = HELD[case]
    draft = update(shop, count, edit)
    assert draft.state == VersionState.REVIEW
    assert reason in Problem.objects.get(key=drafts.draft_problem_key(draft.source)).detail
    assert prices(shop) == [100 + 9 * n for n in range(count)]


def sorted_alone(lines):
    for line, price in zip(lines, [line[3] for line in reversed(lines)], strict=True):
        line[3] = price
    return [HEADER, *lines]


@pytest.mark.parametrize(
    ("count", "edit", "reason"),
    [
        (2, each("Price", lambda cell: int(cell) // 2), "2 of 2 prices would be much lower"),
        (100, each("Price", lambda cell: "#REF!", step=5), "20 of 100 prices would be lost"),
        (4, sorted_alone, "4 of 4 prices have moved to another product’s row"),
        (4, lambda lines: [HEADER, *([*line[:3], line[2], *line[4:]] for line in lines)], "was in “Cost”"),
    ],
)
def test_many_moved_prices_are_held(shop, count, edit, reason):
    draft = update(shop, count, edit)
    assert (draft.state, reason in draft.obstacle) == (VersionState.REVIEW, True)


ORDINARY = {
    "a rise": each("Price", lambda cell: int(cell) + 9),
    "a quarter off": each("Price", lambda cell: int(cell) * 3 // 4),
    "one price halved": each("Price", lambda cell: int(cell) // 2, step=99),
    "one price cleared": each("Price", lambda cell: "", step=99),
    "sold out": each("Stock", lambda cell: 0),
    "restocked": each("Stock", lambda cell: 500),
    "new costs": each("Cost", lambda cell: 1),
    "new names": each("Name", lambda cell: f"{cell} tea"),
    "columns and rows moved": lambda lines: [line[::-1] for line in (HEADER, *lines[::-1])],
    "capitals": renamed("Price", "PRICE"),
    "a detail deleted": without(5),
    "a row added": lambda lines: [HEADER, ["T-99", "Mint", "5", "9", "1", "Farm"], *lines],
}


@pytest.mark.parametrize("count", [2, 12])
@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_edit_goes_through(shop, case, count):
    draft = update(shop, count, ORDINARY[case])
    assert (draft.obstacle, draft.state in (VersionState.PUBLISHED, VersionState.DISCARDED)) == ("", True)


def test_an_upload_shows_the_reason_and_once_published_is_the_new_measure(shop, work, signed_in):
    source = publish(shop, text([HEADER, *rows(3)])).source
    halved = each("Price", lambda cell: int(cell) // 2)(rows(3))
    draft = drafts.submit(SYSTEM, shop, "catalogue.csv", text(halved).encode())
    work()
    page = signed_in("merchant").get(source.get_absolute_url()).text
    assert "3 of 3 prices would be much lower. For one, Jasmine 0 goes from “100” to “50”." in page
    publishing.publish(SYSTEM, draft)
    halved[1][3] = "51"
    sync.import_file(SYSTEM, shop, "catalogue.csv", text(halved).encode())
    assert prices(shop) == [51, 54, 59]


def test_a_sale_whose_date_becomes_ambiguous_is_held_once(shop):
    catalogue = "Name,Price,Sale price,Sale ends\nJug,{},8,{}\n"
    publish(shop, catalogue.format(10, "2090-03-04"))
    draft = sync.import_file(SYSTEM, shop, "catalogue.csv", catalogue.format(10, "3/4/2090").encode())
    assert (draft.state, "is it 3 April or 4 March?" in draft.obstacle) == (VersionState.REVIEW, True)
    publishing.publish(SYSTEM, draft)
    draft = sync.import_file(SYSTEM, shop, "catalogue.csv", catalogue.format(11, "3/4/2090").encode())
    assert draft.state == VersionState.PUBLISHED


SHOP = "Name,Cost,Price,Stock,Notes\nMug,15.17,20,3,nice\n" + "".join(
    f"{name},1{n}.17,1{n + 4},{n + 4},good\n" for n, name in enumerate(NAMES[:5])
)


@pytest.mark.parametrize(
    ("row", "source"),
    [
        ("Mug,,15.17,20,3", "Cost"),
        ("Mug,20,3,nice,", "Stock"),
        (",Mug,15.17,20,3", "Cost"),
        ("Mug,15.17,3,2,nice", ""),
    ],
)
def test_one_shifted_row_is_held_and_a_coincidence_is_not(shop, row, source):
    publish(shop, SHOP)
    draft = sync.import_file(SYSTEM, shop, "catalogue.csv", SHOP.replace("Mug,15.17,20,3,nice", row).encode())
    assert (f"In row 2, “Price” now holds what was in “{source}”" in draft.obstacle) == bool(source)
    assert (20 in prices(shop)) == bool(source)


def test_swapped_headings_are_held_though_the_figures_changed_too(shop):
    publish(shop, "Name,Cost,Price\n" + "".join(f"{name},15.17,20\n" for name in NAMES))
    swapped = "Name,Price,Cost\n" + "".join(f"{name},15.55,20.5\n" for name in NAMES)
    draft = sync.import_file(SYSTEM, shop, "catalogue.csv", swapped.encode())
    assert "“Price” now holds what was in “Cost”" in draft.obstacle
    assert prices(shop) == [20] * 6
