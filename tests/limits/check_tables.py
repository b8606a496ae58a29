"""Spreadsheets: each limit on both sides of its edge, and small files that ask for a great deal."""

import zipfile
from itertools import chain

from console.errors import Refusal
from tests.knowledge.spreadsheets import ods, tables_of, unzipped, xlsx
from tests.limits.inputs import MB, archive, crowded, flood, refused, table, understated

MENU = [["Name", "Price"], ["Tea", 4]]
SHEET, STYLES, STRINGS = "xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/sharedStrings.xml"
ODS_CELL = b"<table:table><table:table-row><table:table-cell><text:p>"


def workbook(part, *pieces, **how):
    """An XLSX in which `part` holds these bytes and chunks."""
    chunks = chain.from_iterable([each] if isinstance(each, bytes) else each for each in pieces)
    return archive({**unzipped(xlsx({"Menu": MENU})), part: chunks}, **how)


def document(opening, chunks):
    return archive({**unzipped(ods("")), "content.xml": chain([opening], chunks)})


def repeated(rows, columns, text):
    return ods(
        f'<table:table><table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}"><text:p>{text}</text:p>'
        "</table:table-cell></table:table-row></table:table>"
    )


def of_size(size):
    lines = b"Name\n" + b"%s\n" % (b"a" * 9999) * (size // 10_000)
    return lines.ljust(size, b"a")


def unpacking_to(size):
    parts = unzipped(xlsx({"Menu": MENU}))
    megabytes, rest = divmod(size - sum(map(len, parts.values())), MB)
    return archive({**parts, "xl/media/image.png": chain(flood(b"\0", megabytes), [bytes(rest)])})


def with_parts(count):
    parts = unzipped(xlsx({"Menu": MENU}))
    return archive(parts | {f"xl/media/{number}": b"" for number in range(count - len(parts))})


EDGES = {
    "bytes": (50 * MB, of_size, r"50 MB\. Split it"),
    "unpacked bytes": (400 * MB, unpacking_to, r"400 MB\. Save the tabs"),
    "parts": (10_000, with_parts, r"10,000 parts\. Save"),
    "rows": (200_000, lambda n: "Name\n" + "a\n" * n, r"200,000 rows\. Split it"),
    "last row": (1_048_576, lambda n: "Name" + "\n" * (n - 1) + "a", r"row 1,048,576\. Delete"),
    "columns": (500, lambda n: ",".join(["Name"] * n) + "\n" + ",".join("1" * n), r"500 columns\. Delete"),
    "tabs": (100, lambda n: xlsx({f"T{i}": MENU for i in range(n)}), r"100 tabs\. Split it"),
    "a cell": (100_000, lambda n: "Name\n" + "a" * n, r"100,000 characters\. Shorten it"),
    "a cell's HTML": (10**6, lambda n: "Name\n" + "<p>a".ljust(n), r"100,000 characters\. Shorten it"),
}
TOO_MUCH = "more markup than"
BOMBS = {
    "one line of cells": (lambda: b"Name,Price\n" + b"ab," * (16 * MB), "500 columns"),
    "one row over many lines": (lambda: b"Name,Price\n" + (b"ab," * 99 + b'"\n",') * 170_000, "500 columns"),
    "one cell of HTML": (lambda: b"Name\n" + b"<p>ab" * (9 * MB), "100,000 characters"),
    "a quote left open": (lambda: b'Name\n"' + b"ab\n" * (16 * MB), "quotation mark"),
    "blank lines": (lambda: b"Name\n" + b"\n" * (49 * MB), "row 1,048,576"),
    "stray bytes": (lambda: b"Name\n" + b"\xc3\xa9ab\xe9" * (9 * MB), "100,000 characters|encoding"),
    "another script": (lambda: b"Name\n" + b"\xe0\xe1\xe2 " * (12 * MB), "encoding"),
    "repeated cells": (lambda: repeated(40_001, 500, "a"), "20,000,000 cells"),
    "repeated text": (lambda: repeated(2001, 1, "a" * 100_000), "200,000,000 characters"),
    "a directory of parts": (lambda: crowded(49), "10,000 parts"),
    "a false size": (lambda: understated(archive({"mimetype": flood(b"\0", 600)})), "damaged"),
    "bzip2": (lambda: workbook(SHEET, b"<a/>", method=zipfile.ZIP_BZIP2), "damaged"),
    "entities": (lambda: workbook(SHEET, b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'), "damaged"),
    "nested tags": (lambda: workbook(SHEET, flood(b"<a>", 100)), TOO_MUCH),
    "one tag": (lambda: workbook(SHEET, b'<a b="', flood(b"c", 390)), TOO_MUCH),
    "names of tags": (lambda: workbook(SHEET, b"<a>", (b"<a%d/>" % n for n in range(10**5))), TOO_MUCH),
    "styles": (lambda: workbook(STYLES, b"<cellXfs>", flood(b"<xf/>", 100)), TOO_MUCH),
    "one shared text": (lambda: workbook(STRINGS, "<si><t>🙂".encode(), flood(b"a", 390)), "100,000 char"),
    "one ODS cell": (lambda: document(ODS_CELL, flood(b'<text:s text:c="99"/>', 300)), "100,000 characters"),
}


@table(("most", "make", "saying"), EDGES)
def test_a_file_is_read_up_to_its_limit_and_refused_past_it(most, make, saying):
    assert tables_of(make(most))
    with refused(Refusal, saying):
        tables_of(make(most + 1))


@table(("make", "saying"), BOMBS)
def test_a_bomb_is_refused(make, saying):
    with refused(Refusal, saying):
        tables_of(make())
