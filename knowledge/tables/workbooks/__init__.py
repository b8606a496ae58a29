"""Reads XLSX, ODS and XLS workbooks.

The two zipped formats are streamed here. Readers that build a whole sheet first cannot stop at a limit (two
distant cells ask for gigabytes), and drop the number formats that make 0.15 read `15%` and 7 read `007`.
"""

import io
import zipfile
import zlib
from xml.parsers.expat import ExpatError

from console.errors import Refusal
from knowledge.tables.grid import Grid
from knowledge.tables.limits import MAX_UNPACKED_BYTES, MAX_ZIP_PARTS, Budget
from knowledge.tables.workbooks.ods import read_ods
from knowledge.tables.workbooks.xls import read_xls
from knowledge.tables.workbooks.xlsx import read_xlsx
from knowledge.tables.workbooks.xml_stream import read_start

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_LISTED_PART = b"PK\x01\x02"
_COMPOUND = b"\xd0\xcf\x11\xe0"
_DAMAGE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    ExpatError,
    ArithmeticError,
    EOFError,
    LookupError,
    NotImplementedError,
    OSError,
    ValueError,
)


def is_workbook(data: bytes) -> bool:
    return data.startswith((*_ZIP, _COMPOUND))


def read_workbook(data: bytes, name: str, budget: Budget) -> list[Grid]:
    try:
        return _read_zip(data, name, budget) if data.startswith(_ZIP) else read_xls(data, budget)
    except PermissionError:
        raise Refusal(f"{name} is protected by a password. Save a copy without one and try again.") from None
    except _DAMAGE_ERRORS as error:
        raise Refusal(
            f"{name} is damaged, cut short or not a workbook. "
            "Open it in your spreadsheet program and save it again as XLSX or CSV."
        ) from error


def _read_zip(data: bytes, name: str, budget: Budget) -> list[Grid]:
    if data.count(_LISTED_PART) > MAX_ZIP_PARTS:  # Opening it makes an object of each.
        raise Refusal(f"{name} has more than {MAX_ZIP_PARTS:,} parts. Save the tabs that you need as CSV.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        # `zipfile` never yields more than a part declares, so the declared sizes can be trusted.
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 2**20
            raise Refusal(f"{name} unpacks to more than {limit} MB. Save the tabs that you need as CSV.")
        if any(part.flag_bits & 1 for part in parts):
            raise PermissionError
        if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
            raise ValueError("the other methods unpack without bound, and no spreadsheet program uses them")
        names = set(archive.namelist())
        if "xl/workbook.xml" in names:
            return read_xlsx(archive, budget)
        if "mimetype" in names and b"opendocument.spreadsheet" in read_start(archive, "mimetype"):
            return read_ods(archive, budget)
    raise Refusal(
        f"{name} is a document, an archive or a kind of workbook that Keepword does not read "
        "(such as Word, ZIP, Numbers or XLSB). Save the table itself as XLSX or CSV."
    )
