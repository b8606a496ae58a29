"""Stand-ins for SePay, payOS and Stripe. `pay` moves money, and returns the notice that would be sent."""

import hmac
import json
import re
import time
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from uuid import uuid4

from tests.servers.provider import Provider, Reply

ACCOUNT = "0011001234567"
# payOS's documentation signs its example with this.
SECRET = "1a54716c8f0efb2744fb28b6e38b25da7f67a925d98bc1c18bd8faaecadd7675"


@dataclass
class Notice:
    body: bytes
    headers: dict


def _sign(text, secret=SECRET):
    return hmac.new(secret.encode(), text, "sha256").hexdigest()


class _Payments(Provider):
    key = "payment-api-key"

    def typed(self):
        return {"url": self.url, "key": self.key, "secret": SECRET, "account": ACCOUNT, "client_id": "client"}

    def sort(self, request):
        return "read" if request.method == "GET" else "write"

    def throttled(self):
        return Reply({}, 429)


class SePay(_Payments):
    def __init__(self):
        super().__init__()
        self.transactions = []

    def pay(self, note, amount, **changes):
        number = len(self.transactions) + 1
        told = {
            "id": number,
            "gateway": "Vietcombank",
            "transactionDate": f"{datetime.now(timezone(timedelta(hours=7))):%Y-%m-%d %H:%M:%S}",
            "accountNumber": ACCOUNT,
            "subAccount": None,
            "code": None,
            "content": f"MBVCB.32789.{note.lower()}.CT tu 0987 toi {ACCOUNT}",
            "transferType": "in",
            "transferAmount": amount,
            "referenceCode": f"FT{number:08}",
        } | changes
        self.transactions.append(told)
        return self.signed(json.dumps(told).encode())

    @staticmethod
    def signed(body, age=0):
        stamp = str(int(time.time()) - age)
        signature = _sign(f"{stamp}.".encode() + body)
        return Notice(body, {"X-SePay-Timestamp": stamp, "X-SePay-Signature": f"sha256={signature}"})

    def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return Reply({"status": "error"}, 401)
        size, page = int(request.query["per_page"]), int(request.query["page"])
        if request.path != "/v2/transactions" or size > 100:
            return Reply({"status": "error"}, 422)
        listed = [
            {
                "id": str(uuid4()),
                "transaction_date": each["transactionDate"],
                "account_number": each["accountNumber"],
                "amount_in": each["transferAmount"] * (each["transferType"] == "in"),
                "transaction_content": each["content"],
                "reference_number": each["referenceCode"],
            }
            for each in reversed(self.transactions)
        ]
        return Reply({"status": "success", "data": listed[(page - 1) * size : page * size]})


class PayOS(_Payments):
    def __init__(self):
        super().__init__()
        self.pages = {}

    def pay(self, url, amount=None, **changes):
        page = next(each for each in self.pages.values() if each["checkoutUrl"] == url)
        assert page["status"] in ("PENDING", "UNDERPAID"), "This page takes no money."
        paid = {"reference": f"TF{uuid4().hex[:10]}", "amount": amount or page["amount"]}
        page["transactions"].append(paid)
        is_paid = sum(each["amount"] for each in page["transactions"]) >= page["amount"]
        page["status"] = "PAID" if is_paid else "UNDERPAID"
        data = paid | {"orderCode": page["orderCode"], "code": "00", "desc": "Thành công", "currency": "VND"}
        data |= {"counterAccountName": None, **changes}
        body = {"code": "00", "desc": "success", "success": True, "data": data, "signature": self._sign(data)}
        return Notice(json.dumps(body).encode(), {})

    def answer(self, request):
        if (request.headers.get("x-client-id"), request.headers.get("x-api-key")) != ("client", self.key):
            return Reply({"code": "401", "desc": "Unauthorized"}, 401)
        match request.method, request.path.removeprefix("/v2/payment-requests").split("/")[1:]:
            case "POST", []:
                return self._open(request.json)
            case "GET", [code] if int(code) in self.pages:
                return self._reply(self.pages[int(code)])
            case "POST", [code, "cancel"] if self.pages[int(code)]["status"] in ("PENDING", "UNDERPAID"):
                self.pages[int(code)]["status"] = "CANCELLED"
                return self._reply(self.pages[int(code)])
        return self._reply(None, "101")

    def _open(self, asked):
        signed = {
            name: asked[name] for name in ("amount", "cancelUrl", "description", "orderCode", "returnUrl")
        }
        code = asked["orderCode"]
        if asked["signature"] != self._sign(signed) or len(asked["description"]) > 9 or code >= 2**53:
            return self._reply(None, "20")
        if code in self.pages:
            return self._reply(None, "231")
        name = uuid4().hex
        link = {"paymentLinkId": name, "checkoutUrl": f"{self.url}/web/{name}"}
        self.pages[code] = asked | link | {"status": "PENDING", "transactions": []}
        return self._reply(self.pages[code])

    @staticmethod
    def _reply(data, code="00"):
        return Reply({"code": code, "desc": "success" if data else "refused", "data": data})

    @staticmethod
    def _sign(data):
        pairs = (f"{name}={'' if value is None else value}" for name, value in sorted(data.items()))
        return _sign("&".join(pairs).encode())


class Stripe(_Payments):
    key = "rk_live_stand-in"

    def __init__(self):
        super().__init__()
        self.pages, self._by_key = {}, {}

    def pay(self, url, event=None, **changes):
        page = next(each for each in self.pages.values() if each["url"] == url)
        assert page["status"] == "open", "This page takes no money."
        page |= {"status": "complete", "payment_status": "paid"} | changes
        told = {"type": "checkout.session.completed", "livemode": True, "data": {"object": page}}
        return self.signed(json.dumps(told | (event or {}), indent=2).encode())

    @staticmethod
    def signed(body, age=0, secret=SECRET):
        stamp = int(time.time()) - age
        signature = _sign(f"{stamp}.".encode() + body, secret)
        return Notice(body, {"Stripe-Signature": f"t={stamp},v1={'0' * 64},v1={signature}"})

    def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return Reply({"error": {"message": "Invalid API Key provided"}}, 401)
        match request.method, request.path.removeprefix("/v1/checkout/sessions").split("/")[1:]:
            case "GET", []:
                return Reply({"object": "list", "data": [*self.pages.values()][:1]})
            case "POST", []:
                return self._open(request.form, request.headers.get("Idempotency-Key") or uuid4())
            case "GET", [name] if name in self.pages:
                return Reply(self.pages[name])
            case "POST", [name, "expire"] if self.pages[name]["status"] == "open":
                self.pages[name]["status"] = "expired"
                return Reply(self.pages[name])
        return Reply({"error": {"message": "No such checkout.session"}}, 404)

    def _open(self, form, key):
        price = {re.sub(r".*\[(\w+)]", r"\1", name): value for name, value in form.items() if "[" in name}
        lifetime = int(form["expires_at"]) - time.time()
        first, name = self._by_key.setdefault(key, (form, f"cs_live_{uuid4().hex}"))
        if first != form or not (
            1800 <= lifetime <= 86400 and price["unit_amount"].isdigit() and price["name"]
        ):
            return Reply({"error": {"message": "Invalid request"}}, 400)
        session = {
            "id": name,
            "url": f"{self.url}/c/pay/{name}",
            "status": "open",
            "payment_status": "unpaid",
            "amount_total": int(price["unit_amount"]) * int(price["quantity"]),
            "currency": price["currency"],
            "client_reference_id": form["client_reference_id"],
        }
        return Reply(self.pages.setdefault(name, session))


PAYMENT_PROVIDERS = {"sepay": SePay, "payos": PayOS, "stripe": Stripe}
