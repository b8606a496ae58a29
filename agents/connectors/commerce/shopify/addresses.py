"""Splits an address that a customer gave in one line into the fields that Shopify prices and ships by."""

import re
from contextlib import suppress
from functools import cache

from babel import Locale

from agents.base.names import normalize_code
from agents.connectors.commerce.shopify.api import Shape
from agents.store.remote import one_line

WITH_STATES = ("US", "CA", "AU")
_POSTCODE = re.compile(
    r"(?:\A|(?<= ))(\d{5}-\d{4}|\d{3}-\d{4}|\d{4,6}|[A-Z]\d[A-Z] ?\d[A-Z]\d"
    r"|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2})\Z|\A(\d{4,6})(?= )",
    re.IGNORECASE,
)


class Address(Shape):
    first_name: str | None = None
    last_name: str | None = None
    company: str | None = None
    phone: str | None = None
    address1: str | None = None
    address2: str | None = None
    city: str | None = None
    province_code: str | None = None
    zip: str | None = None
    country_code_v2: str | None = None

    @property
    def name(self) -> str:
        return one_line(f"{self.first_name or ''} {self.last_name or ''}")

    @property
    def text(self) -> str:
        region = f"{self.province_code or ''} {self.zip or ''}"
        return ", ".join(filter(None, map(one_line, (self.address1, self.address2, self.city, region))))

    def as_input(self) -> dict[str, str]:
        fields = self.model_dump(by_alias=True, exclude_none=True)
        return {name.removesuffix("V2"): text for name, text in fields.items()}


def name_fields(name: str) -> dict[str, str]:
    first, _, last = name.rpartition(" ")
    return {"firstName": first, "lastName": last}


def address_fields(text: str, home: str) -> dict[str, str]:
    """Read "street, town, state postcode, country". It lies in the country `home` unless it names another."""
    parts = [each.strip() for each in text.split(",") if each.strip()] or [""]
    fields = {"countryCode": home}
    named = _countries().get(normalize_code(parts[-1])) if len(parts) > 1 else None
    if named and (named, home) != ("GE", "US"):  # Georgia is also a state.
        fields["countryCode"] = named
        parts.pop()
    if len(parts) > 1 and (found := _POSTCODE.search(parts[-1])):
        fields["zip"] = found[0].upper()
        parts[-1:] = filter(None, [parts[-1].replace(found[0], "").strip()])
    if len(parts) > 1 and fields["countryCode"] in WITH_STATES:
        town, _, state = parts[-1].rpartition(" ")
        if re.fullmatch("[A-Za-z]{2}|NSW|VIC|QLD|TAS|ACT", state):
            fields["provinceCode"] = state.upper()
            parts[-1:] = filter(None, [town])
        elif len(parts) > 2 and not any(map(str.isdigit, parts[-2])):
            fields["province"] = parts.pop()
    if len(parts) > 1:
        fields["city"] = parts.pop()
    return fields | {"address1": ", ".join(parts)}


def phone_forms(phone: str | None, country: str | None) -> list[str]:
    """Return a valid number in its international and its national form. Any other text gives none."""
    import phonenumbers  # Slow to load, and only an order needs it.

    with suppress(phonenumbers.NumberParseException):
        if phonenumbers.is_valid_number(number := phonenumbers.parse(phone or "", country or None)):
            forms = (phonenumbers.PhoneNumberFormat.E164, phonenumbers.PhoneNumberFormat.NATIONAL)
            return [phonenumbers.format_number(number, each) for each in forms]
    return []


@cache
def _countries() -> dict[str, str]:
    names = (pair for language in ("en", "vi") for pair in Locale(language).territories.items())
    by_name = {normalize_code(name): code for code, name in names if code.isalpha()}
    return by_name | {"usa": "US", "us": "US", "uk": "GB", "vn": "VN"}
