"""A stand-in for Haravan's Omni API. It refuses any filter that Haravan does not document."""

import re
from datetime import UTC, datetime

from tests.servers.provider import Reply
from tests.servers.stores import BUYER_ID, PHONE, Store

TOKEN = "haravan-private-token"
ORDER, FIRST_ID = "10001", 1138637001


def need(is_so, field):
    if not is_so:
        raise Reply({"errors": {field: ["is invalid"]}}, 422)


def _product(product):
    variants = [
        {"id": pk, "sku": sku, "price": float(price), "inventory_quantity": stock, "inventory_advance": None}
        | {"inventory_management": "haravan", "inventory_policy": "deny"}
        | {f"option{n}": value for n, value in enumerate(options.values() or ["Default Title"], 1)}
        for pk, options, sku, price, stock in product.variants
    ]
    return {
        "id": product.id,
        "title": product.title,
        "body_html": f"<p>{product.description}</p>",
        "published_at": "2020-10-22T03:37:00.905Z" if product.on_sale else None,
        "options": [{"name": name} for name in product.variants[0][1] or ["Title"]],
        "variants": variants,
    }


def _page(query, rows, *filters):
    need(set(query) <= {"page", "limit", "fields", *filters}, "filter")
    limit, page = int(query.get("limit", 50)), int(query.get("page", 1))
    need(1 <= limit <= 50 and page >= 1, "limit")
    fields = query["fields"].split(",") if "fields" in query else None
    return [{name: row[name] for name in fields or row} for row in rows[(page - 1) * limit : page * limit]]


class Haravan(Store):
    def __init__(self):
        super().__init__()
        self.tax, self.ignores_updates = 0, False
        delivery = {"first_name": "Lan", "phone": PHONE, "address1": "1 Lê Lợi"}
        first = self.add_order(
            {"line_items": [{"variant_id": 11, "quantity": 2}], "shipping_address": delivery}
        )
        first |= {"customer": {"id": BUYER_ID, "phone": None}, "total_price": 255000.0}

    def sort(self, request):
        return "read" if request.method == "GET" else "write"

    def throttled(self):
        return Reply(
            {"error": "Too many requests"}, 429, {"Retry-After": "0.01", "X-Haravan-Api-Call-Limit": "80/80"}
        )

    def add_order(self, given):
        offers = {variant[0]: (product, variant) for product in self.products for variant in product.variants}
        lines = []
        for line in given.get("line_items", []):
            need(line.get("variant_id") in offers and line.get("quantity", 0) > 0, "line_items")
            product, (_, options, sku, price, _) = offers[line["variant_id"]]
            name = " / ".join(options.values()) or "Default Title"
            lines.append(
                {"title": product.title, "variant_title": name, "sku": sku, "price": float(price)} | line
            )
        need(lines, "line_items")
        shipping = sum(line["price"] for line in given.get("shipping_lines", []))
        delivery, pk = given.get("shipping_address"), FIRST_ID + len(self.orders)
        self.orders[pk] = {
            "id": pk,
            "name": f"#{int(ORDER) + len(self.orders)}",
            "created_at": f"{datetime.now(UTC):%FT%T}.000Z",
            "currency": "VND",
            "line_items": lines,
            "total_price": sum(line["price"] * line["quantity"] for line in lines) + shipping + self.tax,
            "cancelled_status": "uncancelled",
            "fulfillment_status": None,
            "fulfillments": [],
            "financial_status": given.get("financial_status"),
            "customer": None,
            "email": "guest@haravan.com",
            "shipping_address": delivery and delivery | {"name": delivery.get("first_name")},
            "note_attributes": given.get("note_attributes", []),
        }
        return self.orders[pk]

    def ship(self, *codes, status="fulfilled"):
        """Puts the first order in parcels, which makes it "fulfilled" wherever they are."""
        parcels = [
            {"carrier_status_code": code, "tracking_company": "GHN", "tracking_number": f"GHN{n}"}
            for n, code in enumerate(codes)
        ]
        self.orders[FIRST_ID] |= {"fulfillment_status": status, "fulfillments": parcels}

    def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Reply(b"", 401)
        query, asked = request.query, f"{request.method} {request.path}"
        if asked == "GET /com/products.json":
            wanted = [w for w in self.products if "ids" not in query or str(w.id) in query["ids"].split(",")]
            return Reply({"products": _page(query, list(map(_product, wanted)), "ids")})
        if asked == "GET /com/orders.json":
            return Reply({"orders": _page(query, self._listed(query), "status", "order", "created_at_min")})
        if asked == "POST /com/orders.json":
            order = self.add_order(request.json["order"])
            self.effects += 1
            return Reply({"order": order}, 201)
        found = re.fullmatch(
            r"(?:GET|PUT) /com/orders/(\d+)\.json|POST /com/orders/(\d+)/cancel\.json", asked
        )
        if not (order := found and self.orders.get(int(found[1] or found[2]))):
            return Reply({"errors": "Not Found"}, 404)
        if request.method == "PUT":
            given = request.json["order"]
            need(
                given.get("id") == order["id"] and not given.keys() & {"line_items", "financial_status"},
                "order",
            )
            if not self.ignores_updates:
                delivery = given["shipping_address"]
                order["shipping_address"] |= delivery | {"name": f" {delivery.get('first_name', '')}"}
                self.effects += 1
        if found[2]:
            need(
                request.json.get("reason") in ("customer", "inventory", "fraud", "declined", "other"),
                "reason",
            )
            order["cancelled_status"] = "cancelled"
            self.effects += 1
        return Reply({"order": order})

    def _listed(self, query):
        orders = [
            order
            for order in self.orders.values()
            if order["created_at"] >= query.get("created_at_min", "")
            and (query.get("status") == "any" or order["cancelled_status"] == "uncancelled")
        ]
        return orders[::-1] if query.get("order") == "created_at desc" else orders
