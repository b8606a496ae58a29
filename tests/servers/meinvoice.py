"""A stand-in for either gateway of MISA meInvoice. It checks every sum, and answers errors with a 200."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

from tests.servers.provider import Provider, Reply

CLIENT, SECRET, PASSWORD = "misa-app-id", "misa-client-secret", "misa pass word"
TAX_CODE, USER, SERIES = "0101243150", "ketoan@example.com", ("1C26TAA", "1C26MAA")
HEADER = {"RefID", "InvSeries", "InvTemplateNo", "InvDate", "PaymentMethodName", "IsInvoiceSummary"}
LINE = {"ItemType", "SortOrder", "LineNumber", "ItemCode", "ItemName", "DiscountRate", "VATRateName"}
SUMS = {
    "TotalSaleAmount": "Amount",
    "TotalDiscountAmount": "DiscountAmount",
    "TotalAmountWithoutVAT": "AmountWithoutVAT",
    "TotalVATAmount": "VATAmount",
}


def refusal(code):
    return Reply({"success": False, "errorCode": code, "descriptionErrorCode": "Không hợp lệ"})


def published(item):
    return Reply({"success": True, "errorCode": None, "publishInvoiceResult": json.dumps([item])})


def adds_up(invoice):
    lines, (by_rate,) = invoice["OriginalInvoiceDetail"], invoice["TaxRateInfo"]
    net, vat = invoice["TotalAmountWithoutVAT"], invoice["TotalVATAmount"]
    rate = int(by_rate["VATRateName"].replace("KCT", "0").rstrip("%")) / 100
    return all(
        [
            *(invoice[total] == invoice[f"{total}OC"] for total in (*SUMS, "TotalAmount")),
            *(invoice[total] == sum(line[part] for line in lines) for total, part in SUMS.items()),
            *(line[part] == line[f"{part}OC"] for line in lines for part in SUMS.values()),
            *(abs(line["Quantity"] * line["UnitPrice"] - line["Amount"]) <= 0.5 for line in lines),
            *(abs(line["AmountWithoutVAT"] * rate - line["VATAmount"]) < 1 for line in lines),
            *(set(line) >= LINE and line["VATRateName"] == by_rate["VATRateName"] for line in lines),
            invoice["TotalAmount"] == net + vat,
            (by_rate["AmountWithoutVATOC"], by_rate["VATAmountOC"]) == (net, vat),
        ]
    )


class MeInvoice(Provider):
    def __init__(self, *, portal=False):
        super().__init__()
        self.portal, self.tokens, self.invoices, self.statuses = portal, set(), [], []

    def sort(self, request):
        if request.path.endswith("/token"):
            return "token"
        return "write" if request.path in ("/invoice", "/invoice/publishing") else "read"

    def throttled(self):
        return Reply(b"", 429)

    def error_in_200(self):
        return refusal("InvalidInvoiceData")

    def out_of_turn(self):
        return published({"ErrorCode": "InvoiceNumberNotCotinuous"})

    def nothing_yet(self):
        return Reply({"Success": True, "Data": ""})

    def expire_tokens(self):
        self.tokens.clear()

    def answer(self, request):
        if request.path == ("/invoice/token" if self.portal else "/auth/token"):
            return self._sign_in(request)
        header, value = ("ClientID", CLIENT) if self.portal else ("CompanyTaxCode", TAX_CODE)
        if request.headers.get(header) != value:
            return refusal("UnAuthorize")
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return refusal("TokenExpiredCode")
        if request.path == "/invoice/templates":
            return Reply(
                {"Success": True, "Data": [{"InvSeries": each, "Inactive": False} for each in SERIES]}
            )
        if request.path == "/invoice/status":
            return self._status(request.query, request.json)
        if request.path == ("/invoice/publishing" if self.portal else "/invoice"):
            return self._publish(request.json["SignType"], *request.json["InvoiceData"])
        return Reply(b"Not found", 404)

    def _sign_in(self, request):
        user = {"taxcode": TAX_CODE, "username": USER, "password": PASSWORD}
        client = (request.headers.get("ClientID"), request.headers.get("ClientSecret"))
        if self.portal:
            is_right = request.json == user and client == (CLIENT, SECRET)
        else:
            is_right = request.json == {"appid": CLIENT, **user}
        if not is_right:
            return Reply({"Success": False, "Data": None, "ErrorCode": "UnAuthorize"})
        self.tokens.add(token := f"misa-access-{len(self.requests)}")
        return Reply({"Success": True, "Data": token, "ErrorCode": ""})

    def _status(self, query, wanted):
        by = {"1": "TransactionID", "2": "RefID"}[query["inputType"]]
        kind = (query["invoiceWithCode"], query["invoiceCalcu"])
        found = [
            each
            for each in self.statuses
            if each[by] in wanted and kind == ("true", json.dumps(each["InvSeries"][4] == "M"))
        ]
        return Reply({"success": True, "errorCode": "", "data": json.dumps(found)})

    def _publish(self, sign_type, invoice):
        item = {"RefID": invoice["RefID"], "InvSeries": invoice["InvSeries"]}
        if code := self._fault(sign_type, invoice):
            return published({**item, "ErrorCode": code})
        self.invoices.append(invoice)
        item |= {"InvNo": f"{len(self.invoices) + 41:08}", "TransactionID": f"W7FK{len(self.invoices)}Q9ZX"}
        self.statuses.append({**item, "PublishStatus": 1, "IsDelete": False, "SendTaxStatus": 0})
        return published({**item, "ErrorCode": ""})

    def _fault(self, sign_type, invoice):
        company = {"BuyerLegalName", "BuyerTaxCode", "BuyerAddress"}
        if any(each["RefID"] == invoice["RefID"] for each in self.invoices):
            return "DuplicateInvoiceRefID"
        if invoice["InvDate"] != datetime.now(ZoneInfo("Asia/Ho_Chi_Minh")).date().isoformat():
            return "InvalidInvoiceDate"
        is_whole = set(invoice) >= HEADER and (invoice.get("BuyerFullName") or company <= set(invoice))
        is_signed = (invoice["InvSeries"], sign_type) in zip(SERIES, (2, 5), strict=True)
        in_dong = (invoice["CurrencyCode"], invoice["ExchangeRate"]) == ("VND", 1)
        return None if is_whole and is_signed and in_dong and adds_up(invoice) else "InvalidInvoiceData"
