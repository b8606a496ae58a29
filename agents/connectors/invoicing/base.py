"""The interface of a connector for Vietnamese e-invoices, and the invoices that it exchanges."""

import re
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID

from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic import JsonValue

from agents.connectors.base import Family
from agents.connectors.client import HttpConnector
from agents.connectors.errors import Rejected
from agents.connectors.invoicing.amounts import VAT_RATES, Bill, SoldItem, bill_for

TAX_CODE = re.compile(r"\A(?:[0-9]{10}(?:-[0-9]{3})?|[0-9]{12})\Z")
TAX_CODE_FORM = "A tax code has 10 digits, 10 and 3 more after a hyphen, or the 12 of a personal ID number."


class InvoicingForm(forms.Form):
    """The settings that every invoicing provider has. A provider's form extends it."""

    vat_rate = forms.ChoiceField(
        label=_("VAT rate"),
        choices=[
            ("", _("Choose…")),
            *((rate, _("KCT: not subject to VAT") if rate == "KCT" else rate) for rate in VAT_RATES),
        ],
        help_text=_("For every line."),
    )
    prices_include_vat = forms.BooleanField(label=_("Prices include VAT"), required=False, initial=True)
    unit = forms.CharField(label=_("Unit of every line"), max_length=50, initial="Cái")
    payment = forms.CharField(label=_("Payment method"), max_length=50, initial="TM/CK")
    staff_approve = forms.BooleanField(
        label=_("Staff approve each invoice"),
        required=False,
        initial=True,
        help_text=_("Whatever the policy says. An agent cannot take an invoice back."),
    )


class DuplicateInvoice(Rejected):
    """The provider already has an invoice with this key."""


class InvoiceState(StrEnum):
    ISSUED = "issued"
    UNISSUED = "not issued yet"
    CANCELLED = "cancelled"


class TaxStatus(StrEnum):
    """The tax authority's decision on an invoice. Each value ends the sentence in `Invoice.__str__`."""

    UNCHECKED = "is not known yet"
    WAITING = "is still awaited"
    UNSENT = "is missing, as sending it there failed"
    GRANTED = "is granted"
    REFUSED = "was refused"
    UNCODED = "is not reported for this series"


@dataclass(frozen=True)
class Buyer:
    name: str
    company: str
    tax_code: str
    address: str


@dataclass(frozen=True)
class Draft:
    key: UUID
    """The idempotency key. The provider never issues two invoices with the same one."""
    buyer: Buyer
    bill: Bill


@dataclass(frozen=True)
class Invoice:
    lookup_code: str
    number: str
    """The invoice's number. Blank if the provider's answer leaves it out."""
    series: str
    state: InvoiceState = InvoiceState.ISSUED
    tax: TaxStatus = TaxStatus.UNCHECKED

    @property
    def name(self) -> str:
        return self.number or self.lookup_code

    @property
    def subjects(self) -> tuple[str, ...]:
        """The invoice's subjects in a receipt. They omit the lookup code, which lets anyone read it."""
        return (f"invoice:{self.series}-{self.number}",) if self.number else ()

    def __str__(self) -> str:
        return f"Invoice {self.name} is {self.state}. The tax authority's approval {self.tax}."

    def data(self) -> dict[str, JsonValue]:
        facts = {"number": self.number, "series": self.series, "lookup_code": self.lookup_code}
        facts |= {"state": self.state.value, "tax_authority": self.tax.name.lower()}
        return {name: fact for name, fact in facts.items() if fact}


class InvoicingConnector(HttpConnector):
    family = Family.INVOICING
    icon = "file-badge"

    @abstractmethod
    def issue(self, draft: Draft) -> Invoice:
        """Issue an invoice. Raises `DuplicateInvoice` if its key has been used."""

    @abstractmethod
    def find_by_key(self, key: UUID) -> Invoice | None: ...

    @abstractmethod
    def find_by_code(self, lookup_code: str) -> Invoice | None: ...

    @property
    def needs_staff(self) -> bool:
        return bool(self.settings["staff_approve"])

    def bill(self, sold: Iterable[SoldItem]) -> Bill:
        return bill_for(
            sold, self.settings["vat_rate"], prices_include_vat=self.settings["prices_include_vat"]
        )
