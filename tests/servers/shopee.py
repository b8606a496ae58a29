"""A stand-in for Shopee Open Platform v2. Shopee documents no status for its errors, so all come in a 200."""

import hashlib
import hmac
import time

from tests.servers.provider import Reply
from tests.servers.stores import BUYER_ID, USERNAME, Store

PARTNER_ID, PARTNER_KEY, SHOP_ID = 1001, "shopee-partner-key", 2002
ORDER = "2404098R48U37H"
# What each type of app may not call.
FORBIDDEN = {
    "Order Management": ("/product/get_item_list", "/product/search_item"),
    "Customer Service": ("/order/cancel_order",),
}


def error(code, message):
    return Reply({"error": code, "message": message, "request_id": "r"})


def need(is_so, what):
    if not is_so:
        raise error("error_param", f"Wrong parameters, detail: {what}.")


def _priced(price, stock):
    return {
        "price_info": [{"currency": "VND", "current_price": float(price)}],
        "stock_info_v2": {"summary_info": {"total_available_stock": stock}},
    }


def _described(text):
    """Formats a description. Several paragraphs make an extended one, with a picture at its top."""
    if "\n" not in text:
        return {"description_type": "normal", "description": text}
    fields = [{"field_type": "image", "image_info": {"image_id": "1"}}]
    fields += [{"field_type": "text", "text": each} for each in text.split("\n")]
    info = {"extended_description": {"field_list": fields}}
    return {"description_type": "extended", "description": "", "description_info": info}


class Shopee(Store):
    def __init__(self):
        super().__init__()
        self.orders[ORDER] = "READY_TO_SHIP"
        self.after_cancelling, self.parcels = "CANCELLED", {"OFG1": "LOGISTICS_READY"}
        self.app_type, self.unavailable_models, self.bundle_price = "ERP System", set(), None

    def sort(self, request):
        return "token" if "/auth/" in request.path else "write" if request.method == "POST" else "read"

    def throttled(self):
        return error("error_rate_limit", "Too many requests.")

    def error_in_200(self):
        return error("error_param", "The request was turned down.")

    def server_error(self):
        return error("error_server", "System error.")

    def answer(self, request):
        query, is_token = request.query, self.sort(request) == "token"
        need(query.get("partner_id") == str(PARTNER_ID), "partner_id")
        need(abs(int(query.get("timestamp", 0)) - time.time()) < 300, "timestamp")
        signed = f"{PARTNER_ID}{request.path}{query['timestamp']}"
        signed += "" if is_token else f"{query.get('access_token')}{SHOP_ID}"
        if query.get("sign") != hmac.new(PARTNER_KEY.encode(), signed.encode(), hashlib.sha256).hexdigest():
            return error("error_sign", "Wrong sign.")
        if is_token:
            return self._token(request)
        need(query.get("shop_id") == str(SHOP_ID), "shop_id")
        if query["access_token"] not in self.access_tokens:
            return error("invalid_acceess_token", "Invalid access_token.")
        need("page_size" not in query or 1 <= int(query["page_size"]) <= 100, "page_size")
        path = request.path.removeprefix("/api/v2")
        if path in FORBIDDEN.get(self.app_type, ()):
            return error("error_api_permission", "This app type has no permission to this API.")
        call = self.CALLS[request.method, path]
        response = call(self, request.json if request.raw else query)
        return Reply({"error": "", "message": "", "request_id": "r", "response": response})

    def _token(self, request):
        body = request.json
        need(
            request.method == "POST" and (body["partner_id"], body["shop_id"]) == (PARTNER_ID, SHOP_ID), "ids"
        )
        grants, name = {
            "/api/v2/auth/token/get": (self.codes, "code"),
            "/api/v2/auth/access_token/get": (self.refresh_tokens, "refresh_token"),
        }[request.path]
        if tokens := self.redeem(grants, body.get(name)):
            return Reply({"error": "", "expire_in": 14400, **tokens})
        return error("error_auth", f"Invalid {name}.")

    def _search(self, query):
        name, sku = query.get("item_name"), query.get("item_sku")
        need("page_size" in query and (name or sku), "item_name")
        hits = [
            w.id
            for w in self.on_sale
            if (w.variants[0][2] == sku if sku else name.lower() in w.title.lower())
        ]
        return {"total_count": len(hits)} | (
            {"item_id_list": hits[: int(query["page_size"])]} if hits else {}
        )

    def _list(self, query):
        need({"offset", "page_size"} <= set(query) and query.get("item_status") == "NORMAL", "item_status")
        start, end = int(query["offset"]), int(query["offset"]) + int(query["page_size"])
        items, total = [{"item_id": product.id} for product in self.on_sale[start:end]], len(self.on_sale)
        return {"item": items, "total_count": total, "has_next_page": end < total, "next_offset": end}

    def _items(self, query):
        ids = query["item_id_list"].split(",")
        need(len(ids) <= 50 and all(map(str.isdigit, ids)), "item_id_list")
        items = []
        for product in (product for product in self.products if str(product.id) in ids):
            _, options, sku, price, stock = product.variants[0]
            item = {"item_id": product.id, "item_name": product.title} | _described(product.description)
            item |= {"has_model": bool(options), "item_status": "NORMAL" if product.on_sale else "UNLIST"}
            items.append(item | ({} if options else {"item_sku": sku, **_priced(price, stock)}))
        return {"item_list": items}

    def _models(self, query):
        variants = next(product for product in self.products if str(product.id) == query["item_id"]).variants
        tiers = {name: sorted({each[1][name] for each in variants}) for name in variants[0][1]}
        return {
            "tier_variation": [
                {"name": n, "option_list": [{"option": v} for v in vs]} for n, vs in tiers.items()
            ],
            "model": [
                {
                    "model_id": pk,
                    "model_sku": sku,
                    "model_status": "MODEL_UNAVAILABLE" if pk in self.unavailable_models else "MODEL_NORMAL",
                    "tier_index": [tiers[n].index(v) for n, v in options.items()],
                }
                | _priced(price, stock)
                for pk, options, sku, price, stock in variants
            ],
        }

    def _numbers(self, query):
        need(query.get("time_range_field") == "create_time" and "page_size" in query, "time_range_field")
        need(0 < int(query["time_to"]) - int(query["time_from"]) <= 15 * 86400, "time range")
        return {"order_list": [{"order_sn": each} for each in self.orders], "more": False, "next_cursor": ""}

    def _details(self, query):
        numbers = query["order_sn_list"].split(",")
        need(len(numbers) <= 50, "order_sn_list")
        if not set(numbers) <= set(self.orders):
            raise error("error_not_found", "The order is not found.")
        line = {"item_name": "Lotus Tea", "model_name": "", "item_sku": "007", "model_sku": ""}
        line |= {"model_quantity_purchased": 2, "model_discounted_price": 120000.0, "promotion_type": ""}
        if self.bundle_price is not None:
            line |= {"model_discounted_price": self.bundle_price, "promotion_type": "bundle_deal"}
        optional = {
            "buyer_user_id": BUYER_ID,
            "buyer_username": USERNAME,
            "total_amount": 255000.0,
            "recipient_address": {"name": "L******n", "phone": self.phone, "full_address": "******, Hà Nội"},
            "item_list": [line],
            "package_list": [
                {"package_number": number, "logistics_status": status, "shipping_carrier": "SPX Express"}
                for number, status in self.parcels.items()
            ],
        }
        asked = {
            name: optional[name] for name in query.get("response_optional_fields", "").split(",") if name
        }
        always = {"currency": "VND", "create_time": 1712601591}
        orders = [{"order_sn": n, "order_status": self.orders[n]} | always | asked for n in numbers]
        for order in orders:
            if order["order_status"] == "UNPAID":
                order.pop("total_amount", None)
        return {"order_list": orders}

    def _tracking_number(self, query):
        need(query.get("order_sn") in self.orders, "order_sn")
        if len(self.parcels) > 1 and "package_number" not in query:
            raise error("logistics.package_number_not_exist", "Please request with package_number.")
        return {"tracking_number": f"SPX-{query.get('package_number', 'OFG1')}"}

    def _cancel(self, body):
        need(
            body.get("cancel_reason") == "CUSTOMER_REQUEST" and body.get("order_sn") in self.orders,
            "order_sn",
        )
        if self.orders[body["order_sn"]] not in ("UNPAID", "READY_TO_SHIP"):
            raise error("order.error_limit", "Can not cancel this order.")
        self.orders[body["order_sn"]] = self.after_cancelling
        self.effects += 1
        return {"update_time": int(time.time())}

    CALLS = {
        ("GET", "/product/search_item"): _search,
        ("GET", "/product/get_item_list"): _list,
        ("GET", "/product/get_item_base_info"): _items,
        ("GET", "/product/get_model_list"): _models,
        ("GET", "/order/get_order_list"): _numbers,
        ("GET", "/order/get_order_detail"): _details,
        ("GET", "/logistics/get_tracking_number"): _tracking_number,
        ("POST", "/order/cancel_order"): _cancel,
    }
