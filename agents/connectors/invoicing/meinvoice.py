"""Connects to MISA meInvoice, through its integration API or its developer portal."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any
from uuid import UUID
from zoneinfo import ZoneInfo

import httpx2
from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field

from agents.connectors.base import one_at_a_time
from agents.connectors.client import ApiRequest
from agents.connectors.errors import Broken, Rejected, Throttled, TokenRejected, UnknownOutcomeError
from agents.connectors.fields import ONE_LINE, AddressField, SecretField
from agents.connectors.invoicing.amounts import Line, amount_in_words
from agents.connectors.invoicing.base import (
    TAX_CODE,
    TAX_CODE_FORM,
    Draft,
    DuplicateInvoice,
    Invoice,
    InvoiceState,
    InvoicingConnector,
    InvoicingForm,
    TaxStatus,
)
from agents.connectors.tokens import Tokens
from console.text import N_

ADDRESSES = {
    "integration": "https://api.meinvoice.vn/api/integration",
    "portal": "https://developer.misa.vn/apis/itg/meinvoice",
}
VIETNAM = ZoneInfo("Asia/Ho_Chi_Minh")
TOKEN_SECONDS = 7 * 86400  # Half of a token's lifetime.
MAX_DEPTH = 6
BY_CODE, BY_KEY = 1, 2
_Token: Any = Annotated[str, Field(pattern=r"^[!-~]+$")]
_TAX: dict[int | None, TaxStatus] = {
    0: TaxStatus.WAITING,
    1: TaxStatus.UNSENT,
    2: TaxStatus.GRANTED,
    3: TaxStatus.REFUSED,
}
_ERRORS: dict[str, tuple[type[Rejected], str]] = {
    "TokenExpiredCode": (TokenRejected, N_("Enter its credentials again, under Connections.")),
    "InvalidTokenCode": (TokenRejected, N_("Enter its credentials again, under Connections.")),
    "UnAuthorize": (TokenRejected, N_("Enter its credentials again, under Connections.")),
    "DuplicateInvoiceRefID": (DuplicateInvoice, N_("It has seen this invoice before.")),
    "InvoiceDuplicated": (DuplicateInvoice, N_("It has seen this invoice before.")),
    "InvoiceNumberNotCotinuous": (Throttled, N_("Another invoice was being numbered. Try again.")),
    "LicenseInfo_OutOfInvoice": (Broken, N_("The shop has no invoices left. Buy more from MISA.")),
    "InvalidInvoiceDate": (Rejected, N_("The series may hold an invoice dated after today. Check it there.")),
}


class Form(InvoicingForm):
    gateway = forms.ChoiceField(
        label=_("Gateway"),
        choices=[("integration", _("Integration API")), ("portal", _("Developer portal"))],
        initial="integration",
    )
    client_id = SecretField(label=_("App ID or Client ID"), help_text=_("The portal calls it a Client ID."))
    client_secret = SecretField(label=_("Client secret"), required=False, help_text=_("Only for the portal."))
    tax_code = forms.RegexField(
        TAX_CODE, label=_("The shop's tax code"), strip=True, error_messages={"invalid": TAX_CODE_FORM}
    )
    username = forms.CharField(label=_("User name"), max_length=200, validators=[ONE_LINE])
    password = SecretField(label=_("Password"), validators=[ONE_LINE])
    series = forms.RegexField(
        r"\A1[CK][0-9]{2}[TM][A-Z]{2}\Z",
        label=_("Series"),
        strip=True,
        help_text=_("Of VAT invoices, such as 1C26TAA. Its third and fourth characters are the year."),
        error_messages={"invalid": _("Give a series of VAT invoices, such as 1C26TAA or 1C26MAA.")},
    )
    url = AddressField(required=False, help_text=_("Only for a sandbox. Blank is the gateway's own."))
    field_order = ["gateway", "client_id", "client_secret", "tax_code", "username", "password", "series"]


class _Template(BaseModel):
    invseries: str
    inactive: bool | None = None


class _Templates(BaseModel):
    data: list[_Template] | None


class _Issued(BaseModel, coerce_numbers_to_str=True):
    refid: str
    transactionid: str = Field(min_length=1, max_length=64)
    invno: str = Field(pattern=r"^0*[1-9][0-9]{0,19}$")
    invseries: str | None = Field(None, max_length=10)


class _Status(BaseModel, coerce_numbers_to_str=True):
    transactionid: str = Field(min_length=1, max_length=64)
    publishstatus: int
    refid: str | None = None
    invno: str | None = Field(None, max_length=20)
    invseries: str | None = Field(None, max_length=10)
    isdelete: bool | None = None
    sendtaxstatus: int | None = None


class _Statuses(BaseModel):
    data: list[_Status] | None


class MeInvoice(InvoicingConnector):
    kind = "meinvoice"
    label = "MISA meInvoice"
    about = N_("Agents issue VAT e-invoices for orders, and tell how each stands with the tax authority.")
    form = Form

    @property
    def address(self) -> str:
        return str(self.settings.get("url") or ADDRESSES[self.settings.get("gateway", "integration")])

    @property
    def account(self) -> str:
        return f"{self.address} {self.settings.get('tax_code')}"

    @property
    def _series(self) -> str:
        return str(self.settings["series"])

    @property
    def _is_portal(self) -> bool:
        return bool(self.settings["gateway"] == "portal")

    @property
    def _is_coded(self) -> bool:
        return self._series[1] == "C"

    @property
    def _is_from_register(self) -> bool:
        return self._series[4] == "M"

    def test(self) -> str:
        listed = self.read(_Templates, "GET", "/invoice/templates", {"invoiceWithCode": self._is_coded}).data
        active = [each.invseries for each in listed or () if not each.inactive]
        if self._series not in active:
            others = ", ".join(active[:10]) or N_("none of that kind")
            raise Broken(f"meInvoice has no active series {self._series}. It has {others}. Choose one.")
        return N_(f"Signed in. The series {self._series} is active.")

    def issue(self, draft: Draft) -> Invoice:
        path = "/invoice/publishing" if self._is_portal else "/invoice"
        busy = "Other invoices are being issued in this series, so this one was not. Try again."
        with one_at_a_time(f"meinvoice {self.settings['tax_code']} {self._series}", busy):
            # The date is set under the lock, since a series refuses one before its latest.
            body = {"SignType": 5 if self._is_from_register else 2, "InvoiceData": [self._document(draft)]}
            published = self.write(list[_Issued], "POST", path, body=body, at="publishinvoiceresult")
        for each in published:
            if each.refid.lower() == str(draft.key):
                return Invoice(each.transactionid, each.invno, each.invseries or self._series)
        raise UnknownOutcomeError("meInvoice's answer did not mention this invoice.")

    def find_by_key(self, key: UUID) -> Invoice | None:
        return self._find(BY_KEY, str(key), lambda each: (each.refid or "").lower() in ("", str(key)))

    def find_by_code(self, lookup_code: str) -> Invoice | None:
        return self._find(BY_CODE, lookup_code, lambda each: each.transactionid == lookup_code)

    def build(self, request: ApiRequest, token: str) -> httpx2.Request:
        if self._is_portal:
            return request.with_bearer(self.address, token, ClientID=self.credentials["client_id"])
        return request.with_bearer(self.address, token, CompanyTaxCode=self.settings["tax_code"])

    def parse(self, response: httpx2.Response) -> Any:
        body = normalize_body(self.json_of(response))
        fields = body if isinstance(body, dict) else {}
        if response.status_code not in (200, 400):
            self.check_status(response, str(fields.get("errorcode") or ""))
        items = fields.get("publishinvoiceresult")
        for level in (fields, *(items if isinstance(items, list) else ())):
            if isinstance(level, dict) and level.get("errorcode"):
                raise _error_for(str(level["errorcode"]), level.get("descriptionerrorcode"))
        self.check_status(response)
        if fields.get("success") is not True:
            raise UnknownOutcomeError("meInvoice reported neither success nor an error.")
        return fields

    def renew(self) -> Tokens:
        client, secret = self.credentials["client_id"], self.credentials.get("client_secret")
        user = {"taxcode": self.settings["tax_code"], "username": self.settings["username"]}
        user["password"] = self.credentials["password"]
        if not self._is_portal:
            request = httpx2.Request("POST", f"{self.address}/auth/token", json={"appid": client, **user})
        elif secret:
            headers = {"ClientID": client, "ClientSecret": secret}
            request = httpx2.Request("POST", f"{self.address}/invoice/token", json=user, headers=headers)
        else:
            raise Broken("The developer portal needs a client secret. Enter it, under Connections.")
        response = self.send(request)
        try:
            return Tokens(self.validate(_Token, self.parse(response), "data"), time.time() + TOKEN_SECONDS)
        except Throttled:
            raise
        except Rejected as refused:
            why = refused.code or response.status_code
            raise Broken(
                f"meInvoice refused to sign in ({why}). Check the gateway and the credentials."
            ) from None

    def _find(self, by: int, wanted: str, is_it: Callable[[_Status], bool]) -> Invoice | None:
        params = {"inputType": by, "invoiceWithCode": self._is_coded, "invoiceCalcu": self._is_from_register}
        found = self.read(_Statuses, "POST", "/invoice/status", params, [wanted]).data or []
        if not (status := next(filter(is_it, found), None)):
            return None
        state = InvoiceState.ISSUED if status.publishstatus == 1 else InvoiceState.UNISSUED
        if status.isdelete:
            state = InvoiceState.CANCELLED
        tax = _TAX.get(status.sendtaxstatus, TaxStatus.UNCHECKED) if self._is_coded else TaxStatus.UNCODED
        return Invoice(status.transactionid, status.invno or "", status.invseries or self._series, state, tax)

    def _document(self, draft: Draft) -> dict[str, Any]:
        buyer, bill = draft.buyer, draft.bill
        named = {"BuyerFullName": buyer.name, "BuyerLegalName": buyer.company}
        named |= {"BuyerTaxCode": buyer.tax_code, "BuyerAddress": buyer.address}
        lines = [self._line(at, line, bill.rate) for at, line in enumerate(bill.lines, 1)]
        return {
            "RefID": str(draft.key),
            "InvSeries": self._series,
            "InvTemplateNo": self._series[0],
            "InvDate": timezone.localdate(timezone=VIETNAM).isoformat(),
            "CurrencyCode": "VND",
            "ExchangeRate": 1,
            "PaymentMethodName": self.settings["payment"],
            "IsInvoiceSummary": False,
            "IsInvoiceCalculatingMachine": self._is_from_register,
            **{name: value for name, value in named.items() if value},
            **_in_both_currencies(
                TotalSaleAmount=bill.net, TotalDiscountAmount=0, TotalAmountWithoutVAT=bill.net
            ),
            **_in_both_currencies(TotalVATAmount=bill.vat, TotalAmount=bill.total),
            "TotalAmountInWords": amount_in_words(bill.total),
            "OriginalInvoiceDetail": lines,
            "TaxRateInfo": [
                {"VATRateName": bill.rate, "AmountWithoutVATOC": bill.net, "VATAmountOC": bill.vat}
            ],
        }

    def _line(self, at: int, line: Line, rate: str) -> dict[str, Any]:
        return {
            "ItemType": 1,
            "SortOrder": at,
            "LineNumber": at,
            "ItemCode": line.sold.code,
            "ItemName": line.sold.name,
            "UnitName": self.settings["unit"],
            "Quantity": line.sold.quantity,
            "UnitPrice": float(line.unit_price),
            "DiscountRate": 0,
            "VATRateName": rate,
            **_in_both_currencies(
                Amount=line.net, DiscountAmount=0, AmountWithoutVAT=line.net, VATAmount=line.vat
            ),
        }


def normalize_body(value: Any, depth: int = MAX_DEPTH) -> Any:
    """Copy a response body with its keys in lower case, parsing any JSON that is nested in strings."""
    if not depth:
        return value
    if isinstance(value, list):
        return [normalize_body(each, depth - 1) for each in value]
    if isinstance(value, dict):
        lowered = {key.lower(): each for key, each in value.items()}
        return {key: normalize_body(_parse_nested(key, each), depth - 1) for key, each in lowered.items()}
    return value


def _parse_nested(key: str, value: Any) -> Any:
    if key in ("data", "publishinvoiceresult") and isinstance(value, str) and value.lstrip()[:1] in "[{":
        with suppress(ValueError, RecursionError):
            return json.loads(value.strip() or "null")
    return value


def _error_for(code: str, description: object) -> Rejected | UnknownOutcomeError:
    message = N_(
        f"meInvoice answered {code} ({description})." if description else f"meInvoice answered {code}."
    )
    if code == "Exception":  # An internal error, which may have come after the invoice was numbered.
        return UnknownOutcomeError(message)
    kind, advice = _ERRORS.get(code, (Rejected, N_("Check the details, or ask MISA what this means.")))
    error = kind(
        N_(
            f"meInvoice answered {code} ({description}). {advice}"
            if description
            else f"meInvoice answered {code}. {advice}"
        )
    )
    error.code = code
    return error


def _in_both_currencies(**amounts: int) -> dict[str, int]:
    """Give each amount under its name and again with "OC" (original currency), which is đồng too."""
    return {name + suffix: amount for name, amount in amounts.items() for suffix in ("", "OC")}


CONNECTOR = MeInvoice
