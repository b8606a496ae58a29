"""Writes a VietQR code's text, and the reference by which a transfer names its order."""

import re
from binascii import crc_hqx
from io import BytesIO
from uuid import UUID

from agents.store.terms import BankAccount

PREFIX, DIGITS = "KW", 10
VIETINBANK = "970415"  # It reports a transfer to SePay only if the note begins with SEVQR.
BANKS = {
    "970416": "ACB",
    "970405": "Agribank",
    "970418": "BIDV",
    "970437": "HDBank",
    "970422": "MB",
    "970426": "MSB",
    "970448": "OCB",
    "970403": "Sacombank",
    "970443": "SHB",
    "970407": "Techcombank",
    "970423": "TPBank",
    "970441": "VIB",
    "970436": "Vietcombank",
    VIETINBANK: "VietinBank",
    "970432": "VPBank",
}
_REFERENCE = re.compile(rf"{PREFIX}([0-9A-F]{{{DIGITS}}})")
_LOOKALIKES = str.maketrans("OIL", "011")


def payload(bank: BankAccount, amount: int, note: str) -> str:
    """Return the text of a code for one transfer of so many đồng."""
    account = _field("00", bank.bin) + _field("01", bank.number)
    fields = {
        "00": "01",
        "01": "12",
        "38": _field("00", "A000000727") + _field("01", account) + _field("02", "QRIBFTTA"),
        "53": "704",
        "54": str(amount),
        "58": "VN",
        "62": _field("08", note),
    }
    return with_checksum("".join(_field(name, value) for name, value in fields.items()))


def picture(text: str) -> bytes:
    """Draw a code as a PNG, which banking apps can open."""
    import segno

    segno.make_qr(text, error="m").save(drawn := BytesIO(), kind="png", scale=10)
    return drawn.getvalue()


def bank_name(bank: BankAccount) -> str:
    return BANKS.get(bank.bin, f"BIN {bank.bin}")


def with_checksum(fields: str) -> str:
    return f"{fields}6304{crc_hqx(f'{fields}6304'.encode(), 0xFFFF):04X}"


def note_for(bank: BankAccount, pay_token: UUID) -> str:
    """Return what a transfer's note has to say. It has the start of the token, which no shop shares."""
    return "SEVQR " * (bank.bin == VIETINBANK) + PREFIX + pay_token.hex[:DIGITS].upper()


def tokens_in(note: str) -> list[tuple[UUID, UUID]]:
    """Return the range of tokens that each reference in a note stands for.

    Banks wrap a note in their own words, change its case, and add or drop spaces and punctuation.
    """
    plain = re.sub(r"[^0-9A-Z]", "", note.upper()).translate(_LOOKALIKES)
    return [(UUID(each.ljust(32, "0")), UUID(each.ljust(32, "f"))) for each in _REFERENCE.findall(plain)]


def _field(name: str, value: str) -> str:
    return f"{name}{len(value):02}{value}"
