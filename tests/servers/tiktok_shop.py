"""A stand-in for TikTok Shop's Partner API.

Where the contract is silent it takes the strict side: five minutes for a timestamp, and one use of a refresh
token. `UNDOCUMENTED` stands for any refusal whose real code is unknown.
"""

import hashlib
import hmac
import re
import time

from tests.servers.provider import Reply
from tests.servers.stores import BUYER_ID, USERNAME, Store

APP_KEY, APP_SECRET, CIPHER = "app-key", "tiktok-app-secret", "ROW_a+b/c=="
ORDER = "576461413038785752"
REASON = "seller_cancel_paid_reason_buyer_requested_cancellation"
UNDOCUMENTED = 1


def error(code, message):
    return Reply({"code": code, "message": message, "request_id": "r"})


def need(is_so, what):
    if not is_so:
        raise error(UNDOCUMENTED, f"Invalid {what}")


def _product(product, in_full=False):
    skus = [
        {"id": str(pk), "seller_sku": sku, "price": {"currency": "VND", "tax_exclusive_price": str(price)}}
        | {"inventory": [{"quantity": stock // 2}, {"quantity": stock - stock // 2}]}
        | (
            {"sales_attributes": [{"name": n, "value_name": v} for n, v in options.items()]}
            if in_full
            else {}
        )
        for pk, options, sku, price, stock in product.variants
    ]
    summary = {
        "id": str(product.id),
        "title": product.title,
        "status": "ACTIVATE" if product.on_sale else "DRAFT",
    }
    return summary | {"skus": skus} | ({"description": f"<p>{product.description}</p>"} if in_full else {})


class TikTokShop(Store):
    def __init__(self):
        super().__init__()
        self.orders[ORDER] = "AWAITING_SHIPMENT"
        self.shops = [{"id": "7001", "code": "VNLC1", "name": "Tea House", "cipher": CIPHER}]
        self.reasons = ["seller_cancel_reason_out_of_stock", REASON]
        self.cancel_status = "SUCCESS"

    def sort(self, request):
        return (
            "token" if "/token/" in request.path else "write" if "cancellations" in request.path else "read"
        )

    def throttled(self):
        return error(36009002, "Too many requests")

    def error_in_200(self):
        return error(UNDOCUMENTED, "The request was turned down")

    def answer(self, request):
        need(request.query.get("app_key") == APP_KEY, "app_key")
        data = self._token(request) if self.sort(request) == "token" else self._signed(request)
        return Reply({"code": 0, "message": "Success", "request_id": "r", "data": data})

    def _token(self, request):
        grants, name, grant_type = {
            "/api/v2/token/get": (self.codes, "auth_code", "authorized_code"),
            "/api/v2/token/refresh": (self.refresh_tokens, "refresh_token", "refresh_token"),
        }[request.path]
        need(
            (request.query.get("app_secret"), request.query.get("grant_type")) == (APP_SECRET, grant_type),
            "app",
        )
        if tokens := self.redeem(grants, request.query.get(name)):
            return tokens | {"access_token_expire_in": int(time.time()) + 7 * 86400}
        raise error(36004004, f"Invalid {name}")

    def _signed(self, request):
        query = request.query
        pairs = "".join(name + query[name] for name in sorted(query) if name not in ("sign", "access_token"))
        signed = (APP_SECRET + request.path + pairs + request.raw.decode() + APP_SECRET).encode()
        if query.get("sign") != hmac.new(APP_SECRET.encode(), signed, hashlib.sha256).hexdigest():
            raise error(106001, "The signature is invalid")
        need(abs(int(query.get("timestamp", 0)) - time.time()) < 300, "timestamp")
        if request.headers.get("x-tts-access-token") not in self.access_tokens:
            raise error(105002, "The access token has expired")
        if request.path == "/authorization/202309/shops":
            need("shop_cipher" not in query, "shop_cipher")
            return {"shops": self.shops}
        need(query.get("shop_cipher") == CIPHER, "shop_cipher")
        need("search" not in request.path or 1 <= int(query.get("page_size", 0)) <= 100, "page_size")
        for pattern, call in self.CALLS.items():
            if found := re.fullmatch(pattern, f"{request.method} {request.path}"):
                return call(self, request, *found.groups())
        raise Reply({"code": UNDOCUMENTED, "message": "Invalid path"}, 404)

    def _products(self, request):
        need(request.json == {"status": "ACTIVATE"}, "filter")
        start = int(request.query.get("page_token", "at=0").removeprefix("at="))
        end, total = start + int(request.query["page_size"]), len(self.on_sale)
        page = list(map(_product, self.on_sale[start:end]))
        return {"products": page, "total_count": total, "next_page_token": f"at={end}" if end < total else ""}

    def _one_product(self, request, pk):
        return _product(next(product for product in self.products if str(product.id) == pk), in_full=True)

    def _order(self, pk):
        unit = {"product_name": "Lotus Tea", "sku_name": "", "seller_sku": "007", "sale_price": "120000"}
        is_sent = self.orders[pk] in ("IN_TRANSIT", "DELIVERED", "COMPLETED")
        return ({"shipping_provider": "J&T Express", "tracking_number": "JT85"} if is_sent else {}) | {
            "id": pk,
            "status": self.orders[pk],
            "user_id": str(BUYER_ID),
            "buyer_nickname": USERNAME,
            "create_time": 1712601591,
            "payment": {"total_amount": "255000", "currency": "VND"},
            "recipient_address": {
                "name": "Lan",
                "phone_number": self.phone,
                "full_address": "1 Lê Lợi",
            },
            "line_items": [unit | {"id": "1"}, unit | {"id": "2"}],
        }

    def _orders(self, request):
        ids = request.query["ids"].split(",")
        need(set(ids) <= set(self.orders), "order")
        return {"orders": list(map(self._order, ids))}

    def _search_orders(self, request):
        is_buyer = request.json.get("buyer_user_id", str(BUYER_ID)) == str(BUYER_ID)
        return {"orders": list(map(self._order, self.orders))} if is_buyer else {"total_count": 0}

    def _eligibility(self, request, pk):
        need(
            (request.query["initiate_aftersale_user"], request.query["request_types"])
            == ("SELLER", "CANCEL"),
            "type",
        )
        line = {"eligible": self.orders[pk] == "AWAITING_SHIPMENT", "available_reason_names": self.reasons}
        return {"sku_eligibility": [{"sku_id": "11", "line_item_eligibility": [line]}]}

    def _cancel(self, request):
        body = request.json
        need(self.orders.get(body["order_id"]) == "AWAITING_SHIPMENT", "order")
        need(body["cancel_reason"] in self.reasons, "cancel_reason")
        if self.cancel_status == "SUCCESS":
            self.orders[body["order_id"]] = "CANCELLED"
            self.effects += 1
        return {"cancel_id": "4035", "cancel_status": f"CANCELLATION_REQUEST_{self.cancel_status}"}

    CALLS = {
        "POST /product/202502/products/search": _products,
        r"GET /product/202309/products/(\d+)": _one_product,
        "GET /order/202507/orders": _orders,
        "POST /order/202309/orders/search": _search_orders,
        r"GET /return_refund/202602/orders/(\d+)/aftersale_eligibility": _eligibility,
        "POST /return_refund/202602/cancellations": _cancel,
    }
