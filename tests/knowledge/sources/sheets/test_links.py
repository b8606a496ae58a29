import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from console.errors import Refusal
from knowledge.sources.sheets.links import Link, parse

ID = "1aB-cD_eF0123456789gHiJkLmNoPqRsTuVwXyZ01234"
seeded = settings(derandomize=True, deadline=None, database=None)

SHAPES = [
    "docs.google.com/spreadsheets/d/{}",
    "docs.google.com/spreadsheets/d/{}/",
    "docs.google.com/spreadsheets/d/{}/edit",
    "docs.google.com/spreadsheets/d/{}/edit?usp=sharing",
    "docs.google.com/spreadsheets/d/{}/edit?usp=drivesdk&amp;ouid=1",
    "docs.google.com/spreadsheets/d/{}/htmlview",
    "docs.google.com/spreadsheets/d/{}/export?format=csv",
    "docs.google.com/spreadsheets/u/1/d/{}/edit",
    "docs.google.com/u/0/spreadsheets/d/{}/edit",
    "docs.google.com/a/shop.example/spreadsheets/d/{}/edit",
    "docs.google.com/spreadsheet/ccc?key={}",
    "Docs.Google.com/spreadsheets/d/{}/copy",
    "drive.google.com/open?id={}",
    "drive.google.com/u/2/open?usp=drive_copy&id={}",
    "drive.google.com/file/d/{}/view?usp=drive_link",
    "docs.google.com/spreadsheets/d/e/{}/pubhtml",
    "docs.google.com/spreadsheets/u/1/d/e/{}/pub?output=csv",
]
WRAPPINGS = ["{}", "  {} \n", "\u200b{}\xa0", "<{}>", '"{}"', "Bảng giá: {}.", "({})"]


@pytest.mark.parametrize("shape", SHAPES)
@settings(seeded, max_examples=25)
@given(
    sheet=st.text("abzABZ019_-", min_size=20, max_size=90),
    tab=st.none() | st.integers(0, 2**31),
    in_query=st.booleans(),
    scheme=st.sampled_from(["", "http://", "https://", "HTTPS://"]),
    wrapping=st.sampled_from(WRAPPINGS),
)
def test_any_usual_link_gives_its_sheet_and_tab(shape, sheet, tab, in_query, scheme, wrapping):
    mark = ("&" if "?" in shape else "?") if in_query else "#"
    link = parse(wrapping.format(scheme + shape.format(sheet) + ("" if tab is None else f"{mark}gid={tab}")))
    assert link == Link(sheet, tab, published="/d/e/" in shape)
    assert parse(link.url) == link


@seeded
@given(st.sampled_from(SHAPES), st.integers(0, 110), st.text(max_size=8))
def test_a_damaged_link_is_refused_or_gives_a_plain_address_at_google(shape, place, damage):
    whole = shape.format(ID) + "#gid=7"
    try:
        address = parse(whole[:place] + damage + whole[place:]).download_url("xlsx")
    except Refusal:
        return
    assert address.startswith("https://docs.google.com/spreadsheets/d/")
    assert address.isascii()
    assert address.count("?") == 1
    assert not any(mark in address for mark in ("..", "#", "%", " ", "@", "\n"))


def test_the_open_tab_wins_over_the_one_that_the_page_was_loaded_with():
    assert parse(f"docs.google.com/spreadsheets/d/{ID}/edit?gid=0#gid=52&range=A1").tab == 52


@pytest.mark.parametrize(
    ("pasted", "said"),
    [
        ("my price list", "not a link to a Google Sheet"),
        (f"https://docs.google.com.shop.example/spreadsheets/d/{ID}", "not a link to a Google Sheet"),
        (f"https://shop.example/docs.google.com/spreadsheets/d/{ID}", "not a link to a Google Sheet"),
        (f"https://docs.google.com/document/d/{ID}/edit", "a Google Doc"),
        (f"https://docs.google.com/forms/d/e/{ID}/viewform", "a Google Form"),
        (f"https://drive.google.com/drive/u/0/folders/{ID}", "a Drive folder"),
        ("https://docs.google.com/spreadsheets/u/0/", "names no sheet"),
        (f"https://docs.google.com/spreadsheets/d/{ID[:30]}…", "cut short"),
        (f"https://docs.google.com/spreadsheets/d/{ID}/edit#gid=12x", "damaged"),
        (f"drive.google.com/open?id={ID} drive.google.com/open?id={ID}x", "more than one link"),
    ],
)
def test_a_link_that_is_no_sheet_is_told_what_it_is(pasted, said):
    with pytest.raises(Refusal, match=said):
        parse(pasted)
