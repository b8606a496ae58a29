"""A stand-in for WooCommerce's REST API, over TLS. Like the real one, it checks neither stock nor status."""

import json
import re
import ssl
import subprocess
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from console import outbound
from tests.servers.provider import Reply
from tests.servers.stores import BUYER_ID, PHONE, Store

KEY, SECRET = "ck_" + "1a" * 20, "cs_" + "2b" * 20
FIRST_ID = 727
ORDER = str(FIRST_ID)
NOTICE = b"<br />\n<b>Notice</b>:  Undefined index [x] in <b>/plugin.php</b> on line <b>7</b><br />\n"
ADDRESS = (
    "first_name",
    "last_name",
    "address_1",
    "address_2",
    "city",
    "state",
    "postcode",
    "country",
    "phone",
)
TAKES_STOCK = ("processing", "on-hold", "completed")
LOCAL = timedelta(hours=7)


@cache
def _tls():
    """The server's context. This process then trusts its certificate."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    making = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=shop -addext subjectAltName=IP:127.0.0.1"
    with TemporaryDirectory() as folder:
        certificate, key = Path(folder, "cert.pem"), Path(folder, "key.pem")
        subprocess.run(
            [*making.split(), "-out", certificate, "-keyout", key], capture_output=True, check=True
        )
        context.load_cert_chain(certificate, key)
        outbound.default_tls_context().load_verify_locations(certificate)
    return context


def error(status, code, message, **data):
    return Reply({"code": code, "message": message, "data": {"status": status, **data}}, status)


def need(is_so, name):
    if not is_so:
        raise error(400, "rest_invalid_param", f"Invalid parameter(s): {name}")


class WooCommerce(Store):
    def __init__(self):
        super().__init__()
        self.socket = _tls().wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"https://{self.host}"
        self.strips_header = self.has_plain_permalinks = self.is_read_only = self.ignores_updates = False
        self.sees_https = self.names_drafts = True
        self.prefix, self.tax, self.page_cap = b"", 0, 100
        self.fields = {}  # What differs in a product or variation, by id.
        self.gateways = {"cod": True, "bacs": False, "stripe": True}
        self.coupons, self.notes, self.refused_coupons = [], [], set()
        to = {"first_name": "Lan", "phone": PHONE, "address_1": "1 Lê Lợi"}
        shipping = [{"method_id": "flat_rate", "total": "15000"}]
        self.first = self.add_order(
            {"line_items": [{"product_id": 1, "quantity": 2}], "shipping_lines": shipping}
            | {"billing": to, "shipping": to, "payment_method": "cod"}
        )
        self.first |= {"customer_id": BUYER_ID, "status": "processing"}

    def sort(self, request):
        if request.method != "GET":
            return "write"
        return "token" if request.query.get("_fields") == "id" else "read"

    def throttled(self):
        return Reply(b"<h1>Too Many Requests</h1>", 429, {"Retry-After": "0.01"})

    def handle_error(self, *_):
        """A client that has given up leaves a broken TLS stream."""

    def answer(self, request):
        try:
            reply = self._route(request)
        except Reply as refusal:
            reply = refusal
        if not self.prefix or isinstance(reply.body, bytes):
            return reply
        return Reply(self.prefix + json.dumps(reply.body).encode())  # The status and headers came too late.

    def _route(self, request):
        query = request.query
        if request.path == "/" and "rest_route" in query:
            route = query["rest_route"]
        elif request.path.startswith("/wp-json/") and not self.has_plain_permalinks:
            route = request.path.removeprefix("/wp-json")
        else:
            return Reply(b"<!DOCTYPE html><title>Not Found</title>", 404)
        self._authenticate(request)
        asked = f"{request.method} {route.removeprefix('/wc/v3')}"
        if asked == "GET /data/currencies/current":
            return Reply({"code": "VND", "name": "Vietnamese đồng", "symbol": "&#8363;"})
        if asked == "GET /products":
            return self._page(query, self._products(query))
        if found := re.fullmatch(r"GET /products/(\d+)/variations", asked):
            return self._page(query, [each for each in self._goods() if each["parent_id"] == int(found[1])])
        if asked == "GET /payment_gateways":
            return Reply([{"id": name, "enabled": is_on} for name, is_on in self.gateways.items()])
        if asked == "GET /coupons":
            code = query.get("code", "").lower()
            return self._page(query, [each for each in self.coupons if code in ("", each["code"])])
        if asked == "GET /orders":
            return self._page(query, self._orders(query))
        if asked == "POST /orders":
            return self._create(request.json)
        if not (
            found := re.fullmatch(r"(GET|PUT|DELETE) /orders/(\d+)|(GET|POST) /orders/(\d+)/notes", asked)
        ):
            return error(404, "rest_no_route", "No route was found matching the URL and request method.")
        if not (order := self.orders.get(int(found[2] or found[4]))):
            return error(
                400 if found[1] == "PUT" else 404, "woocommerce_rest_shop_order_invalid_id", "Invalid ID."
            )
        if found[3]:
            return self._notes(request, order)
        if found[1] == "DELETE":
            order["status"] = "trash"
            if query.get("force") == "true":
                del self.orders[order["id"]]
        elif found[1] == "PUT" and not self.ignores_updates:
            self._update(order, request.json)
            self.effects += 1
        return Reply(order)

    def _authenticate(self, request):
        key, secret = request.query.get("consumer_key"), request.query.get("consumer_secret")
        header = "" if self.strips_header else request.headers.get("Authorization", "")
        if not key and header.startswith("Basic " + b64encode(KEY.encode()).decode()[:56]):
            key, secret = KEY, header == "Basic " + b64encode(f"{KEY}:{SECRET}".encode()).decode() and SECRET
        if key != KEY or not self.sees_https:
            raise error(401, "woocommerce_rest_cannot_view", "Sorry, you cannot list resources.")
        if secret != SECRET:
            raise error(401, "woocommerce_rest_authentication_error", "Consumer secret is invalid.")
        if self.is_read_only and request.method != "GET":
            message = "The API key provided does not have write permissions."
            raise error(401, "woocommerce_rest_authentication_error", message)

    def _page(self, query, rows):
        size, page = int(query.get("per_page", 10)), int(query.get("page", 1))
        need(1 <= size <= 100 and page >= 1, "per_page")
        size, status = min(size, self.page_cap), query.get("status", "any")
        rows = [each for each in rows if status in ("any", each["status"])]
        fields = query["_fields"].split(",") if "_fields" in query else None
        shown = [
            {name: row[name] for name in fields or row if name in row}
            for row in rows[(page - 1) * size : page * size]
        ]
        return Reply(
            shown, headers={"X-WP-Total": str(len(rows)), "X-WP-TotalPages": str(-(-len(rows) // size))}
        )

    def _goods(self):
        """Every product and variation."""

        def stocked(sku, price, stock):
            return {"sku": sku, "price": str(price), "regular_price": str(price), "purchasable": True} | {
                "manage_stock": stock is not None,
                "stock_quantity": stock,
                "stock_status": "outofstock" if stock == 0 else "instock",
                "backorders": "no",
            }

        rows = []
        for product in self.products:
            _, names, *first = product.variants[0]
            rows.append(
                {"id": product.id, "name": product.title.replace("&", "&amp;"), "parent_id": 0}
                | {"type": "variable" if names else "simple", "catalog_visibility": "visible"}
                | {"status": "publish" if product.on_sale else "draft", "short_description": ""}
                | {"description": f"<p>{product.description}</p>\n", "images": [], "categories": []}
                | {"permalink": f"{self.url}/product/{product.id}/"}
                | (stocked("", first[1], None) if names else stocked(*first))
                | {
                    "attributes": [
                        {"name": name, "variation": True}
                        | {"options": [*dict.fromkeys(each[1][name] for each in product.variants)]}
                        for name in names
                    ]
                }
            )
            rows += [
                {
                    "id": pk,
                    "name": product.title,
                    "parent_id": product.id,
                    "type": "variation",
                    "menu_order": 0,
                }
                | {"status": "publish", "attributes": [{"name": n, "option": o} for n, o in options.items()]}
                | stocked(*rest)
                for pk, options, *rest in product.variants
                if names
            ]
        return [row | self.fields.get(row["id"], {}) for row in rows]

    def _products(self, query):
        if sku := query.get("sku"):  # Only this filter finds variations too.
            return [each for each in self._goods() if each["sku"].lower() == sku.lower()]
        ids = query.get("include")
        return [
            w for w in self._goods() if not w["parent_id"] and (not ids or str(w["id"]) in ids.split(","))
        ]

    def _orders(self, query):
        date = "date_created_gmt" if query.get("dates_are_gmt") == "true" else "date_created"
        found = [
            each
            for each in self.orders.values()
            if each[date] > query.get("after", "")
            and each["status"] != "trash"
            and query.get("search", "") in json.dumps([each["id"], each["billing"], each["shipping"]])
        ]
        return found if query.get("order") == "asc" else found[::-1]

    def _notes(self, request, order):
        if request.method == "GET":  # It takes no paging.
            return Reply([note for pk, note in self.notes if pk == order["id"]])
        need(request.json.get("note"), "note")
        note = {
            "id": len(self.notes) + 1,
            "customer_note": False,
            "date_created_gmt": f"{datetime.now(UTC):%FT%T}",
        }
        note |= request.json
        self.notes.append((order["id"], note))
        self.effects += 1
        return Reply(note, 201)

    def add_order(self, given):
        goods, lines = {each["id"]: each for each in self._goods()}, []
        for line in given.get("line_items", []):
            item = goods[line.get("variation_id") or line["product_id"]]
            options = item["attributes"] if item["parent_id"] else []
            meta = [{"key": each["name"].lower(), "value": each["option"]} for each in options]
            lines.append(
                {"name": " - ".join([item["name"], *(each["option"] for each in options)]), "variation_id": 0}
                | {
                    "id": 310 + len(lines),
                    "parent_name": item["name"] if item["parent_id"] else None,
                    "sku": item["sku"],
                }
                | {"subtotal": str(int(item["price"]) * line["quantity"]), "subtotal_tax": "0"}
                | line
                | {"meta_data": [w | {"display_value": w["value"]} for w in meta + line.get("meta_data", [])]}
            )
        for each in given.get("shipping_lines", []):
            need(each.get("method_id") and isinstance(each["total"], str), "shipping_lines")
        need(given.get("billing", {}).get("email") != "", "billing")
        pk, now = max(self.orders, default=FIRST_ID - 1) + 1, datetime.now(UTC)
        order = self.orders[pk] = {
            **{"id": pk, "number": str(pk), "status": "pending", "currency": "VND", "customer_id": 0},
            **{
                "date_created": f"{now + LOCAL:%FT%T}",
                "date_created_gmt": f"{now:%FT%T}",
                "date_paid_gmt": None,
            },
            "billing": dict.fromkeys((*ADDRESS, "email"), "") | given.get("billing", {}),
            "shipping": dict.fromkeys(ADDRESS, "") | given.get("shipping", {}),
            "payment_url": f"{self.url}/checkout/order-pay/{pk}/?pay_for_order=true&key=wc_order_k{pk}",
            **{name: given.get(name, "") for name in ("payment_method", "customer_note")},
            **{name: given.get(name, []) for name in ("meta_data", "shipping_lines")},
            **{"line_items": lines, "coupon_lines": [], "refunds": [], "discount_total": "0"},
        }
        self._add_up(order)
        return order

    def _add_up(self, order):
        goods = sum(int(each["subtotal"]) for each in order["line_items"]) - int(order["discount_total"])
        order["total"] = str(
            goods + sum(int(float(each["total"])) for each in order["shipping_lines"]) + self.tax
        )

    def _create(self, given):
        order = self.add_order(given)  # It is saved before its coupon is looked at.
        for line in given.get("coupon_lines", []):
            coupon = next((each for each in self.coupons if each["code"] == line["code"].lower()), None)
            if not coupon or coupon["code"] in self.refused_coupons:
                draft = {"new_draft_order_id": order["id"]} if self.names_drafts else {}
                order["status"] = "checkout-draft" if draft else "pending"
                return error(
                    400, "woocommerce_rest_invalid_coupon", "Coupon usage limit has been reached.", **draft
                )
            amount, goods = float(coupon["amount"]), sum(int(w["subtotal"]) for w in order["line_items"])
            off = round(goods * amount / 100 if coupon["discount_type"] == "percent" else amount)
            order |= {"coupon_lines": [{"code": coupon["code"]}], "discount_total": str(min(off, goods))}
            self._add_up(order)
        self._update(order, {name: given[name] for name in ("status", "set_paid") if name in given})
        self.effects += 1
        return Reply(order, 201)

    def _update(self, order, given):
        if "shipping" in given:
            need(all(isinstance(each, str) for each in given["shipping"].values()), "shipping")
            order["shipping"] |= given["shipping"]
            self._add_up(order)
        if "coupon_lines" in given:
            order["coupon_lines"] = given["coupon_lines"]
        status = "processing" if given.get("set_paid") else given.get("status", order["status"])
        self._move_stock(order, (order["status"] in TAKES_STOCK) - (status in TAKES_STOCK))
        order["status"] = status
        is_paid = status == "completed" or (status == "processing" and order["payment_method"] != "cod")
        if is_paid or given.get("set_paid"):
            order["date_paid_gmt"] = order["date_paid_gmt"] or f"{datetime.now(UTC):%FT%T}"

    def _move_stock(self, order, sign):
        variants = {each[0] if each[1] else w.id: each for w in self.products for each in w.variants}
        for line in order["line_items"]:
            variants[line["variation_id"] or line["product_id"]][4] += sign * line["quantity"]
