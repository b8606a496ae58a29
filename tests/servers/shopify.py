"""A stand-in for Shopify's Admin GraphQL API. With Shopify's published `schema`, it executes under that."""

import re
from datetime import UTC, datetime
from secrets import token_hex
from unittest import mock

from graphql import graphql_sync

from tests.servers import graphql
from tests.servers.provider import Reply
from tests.servers.stores import BUYER_ID, PHONE, Store

NAME, CLIENT_ID, SECRET, TOKEN = "tea-house", "app-client-id", "shpss_client-secret", "shpat_older-token"
ORDER, FIRST_ID = "1001", 5001
SITE = "https://tea.example"
SCOPES = "read_products read_inventory read_customers write_orders write_draft_orders write_returns"
ADDRESS = "firstName lastName company phone address1 address2 city provinceCode zip"
RATES = {"express": 60000, "standard": 30000}
CODE = "TEA10"


def error(code, message, **more):
    return Reply({"errors": [{"message": message, "extensions": {"code": code}}], **more})


def _money(amount):
    return {"presentmentMoney": {"amount": f"{amount:.1f}", "currencyCode": "VND"}}


def _pk(gid):
    return int(gid.rpartition("/")[2])


def _now():
    return f"{datetime.now(UTC):%FT%TZ}"


def _page(rows, first, after=None, reverse=False, **_):
    assert first <= 250
    rows, start = rows[::-1] if reverse else rows, int(after or 0)
    more = {"hasNextPage": start + first < len(rows), "endCursor": str(start + first)}
    return {"nodes": rows[start : start + first], "pageInfo": more}


def _paged(rows):
    return lambda _, **given: _page(rows, **given)


def _address(given):
    fields = given and {name: given.get(name) or None for name in ADDRESS.split()}
    return fields and fields | {"countryCodeV2": given["countryCode"]}


class Shopify(Store):
    def __init__(self, schema=None):
        super().__init__()
        self.schema, self.drafts, self.jobs = schema, {}, {}
        self.scopes = [*SCOPES.split(), "read_legal_policies", "read_online_store_pages"]
        self.variant_fields, self.alerts, self.rates = {}, [], dict(RATES)
        self.tax, self.is_tax_included, self.job_looks = 0, False, 1
        self.ignores_searches = self.search_lags = self.ignores_pending = False
        delivery = {
            "lastName": "Lan",
            "phone": PHONE,
            "address1": "1 Lê Lợi",
            "city": "Huế",
            "countryCode": "VN",
        }
        first = self.add_order(
            {"lineItems": [{"variantId": "/11", "quantity": 2}], "shippingAddress": delivery}
        )
        first["customer"] = {"legacyResourceId": str(BUYER_ID)}
        first["totalPriceSet"] = first["currentTotalPriceSet"] = _money(255000)

    def __enter__(self):
        self._moved = mock.patch("agents.connectors.commerce.shopify.api.ADDRESS", self.url + "/{}")
        self._moved.start()
        return super().__enter__()

    def __exit__(self, *details):
        self._moved.stop()
        super().__exit__(*details)

    def sort(self, request):
        if request.path.endswith("/access_token"):
            return "token"
        query = request.json["query"]
        return "write" if query.startswith("mutation") and "Calculate" not in query else "read"

    def throttled(self, available=99):
        status = {"currentlyAvailable": available, "restoreRate": 100.0}
        cost = {"requestedQueryCost": 100, "throttleStatus": status}
        return error("THROTTLED", "Throttled", extensions={"cost": cost})

    def error_in_200(self):
        return error("INTERNAL_SERVER_ERROR", "Internal error. Looks like something went wrong on our end.")

    def answer(self, request):
        if request.path == f"/{NAME}/admin/oauth/access_token":
            if request.form != {
                "grant_type": "client_credentials",
                "client_id": CLIENT_ID,
                "client_secret": SECRET,
            }:
                return Reply({"error": "invalid_client"}, 400)
            self.access_tokens.add(token := token_hex(16))
            return Reply({"access_token": token, "scope": ",".join(self.scopes), "expires_in": 86399})
        if request.path != f"/{NAME}/admin/api/2026-10/graphql.json":
            return Reply({"errors": "Not Found"}, 404)
        if request.headers.get("X-Shopify-Access-Token") not in {TOKEN, *self.access_tokens}:
            return Reply({"errors": "[API] Invalid API key or access token"}, 401)
        query, variables = request.json["query"], request.json["variables"]
        if graphql.cost(query, variables) > 1000:
            return error("MAX_COST_EXCEEDED", "Query cost exceeds the single query max cost limit (1000).")
        if self.schema:
            return Reply(graphql_sync(self.schema, query, self._root(), variable_values=variables).formatted)
        return Reply({"data": graphql.execute(query, variables, self._root())})

    def _root(self):
        products = {each.id: self._product(each) for each in self.products}
        skus = [
            {"sku": variant[2], "product": products[each.id]}
            for each in self.products
            for variant in each.variants
        ]
        refunds = "<h2>Returns</h2><p>Unopened tea can go back within 30 days.</p>"
        shop = {
            "name": "Tea House",
            "currencyCode": "VND",
            "shopAddress": {"countryCodeV2": "VN"},
            "primaryDomain": {"url": SITE},
            "shopPolicies": [
                {"title": "Refund policy", "body": refunds, "url": f"{SITE}/policies/refund"},
                {"title": "Legal notice", "body": "", "url": f"{SITE}/policies/legal"},
            ],
        }
        pages = [
            {"title": "Cửa hàng", "handle": "shop", "body": "<p>Mở cửa từ 8 giờ.</p>", "isPublished": True},
            {"title": "Next sale", "handle": "sale", "body": "<p>Not yet told.</p>", "isPublished": False},
        ]
        return {
            "shop": shop,
            "pages": _paged(pages),
            "currentAppInstallation": {"accessScopes": [{"handle": each} for each in self.scopes]},
            "products": self._searched(products.values(), status=lambda row: [row["status"]]),
            "productVariants": self._searched(skus, sku=lambda row: [row["sku"]]),
            "product": lambda _, id: products.get(_pk(id)),
            "nodes": lambda _, ids: [products.get(_pk(each)) for each in ids],
            "order": lambda _, id: self.orders.get(_pk(id)),
            "orders": self._searched(
                self.orders.values(),
                name=lambda row: [row["name"]],
                email=lambda row: [row["email"] or ""],
                customer_id=lambda row: [*(row["customer"] or {}).values()],
            ),
            "draftOrder": lambda _, id: self.drafts.get(_pk(id)),
            "draftOrders": self._searched(
                [] if self.search_lags else self.drafts.values(), tag=lambda row: row["tags"]
            ),
            "job": self._job,
            "returnableFulfillments": self._returnable,
            "draftOrderCalculate": lambda _, input: {
                "calculatedDraftOrder": self._priced(input),
                "userErrors": [],
            },
            "draftOrderCreate": self._create,
            "draftOrderComplete": self._complete,
            "orderCancel": self._cancel,
            "orderUpdate": self._update,
            "returnRequest": self._request_return,
        }

    def _searched(self, rows, **fields):
        """A search finds whatever begins with its text, and everything if it names an unknown field."""

        def resolve(_, query=None, **given):
            terms = re.findall(r'(\w+):"?([^"]*?)"?(?: OR |$)', query or "")
            if self.ignores_searches or not terms or any(name not in fields for name, _ in terms):
                return _page([*rows], **given)
            found = [
                row
                for row in rows
                if any(
                    each.lower().startswith(text.lower())
                    for name, text in terms
                    for each in fields[name](row)
                )
            ]
            return _page(found, **given)

        return resolve

    def _product(self, product):
        variants = [
            {"legacyResourceId": str(pk), "sku": sku, "price": f"{price}.00", "compareAtPrice": None}
            | {"inventoryQuantity": stock, "availableForSale": stock > 0, "inventoryPolicy": "DENY"}
            | {"inventoryItem": {"tracked": True}}
            | {
                "selectedOptions": [
                    {"name": n, "value": v} for n, v in (options or {"Title": "Default Title"}).items()
                ]
            }
            | self.variant_fields.get(pk, {})
            for pk, options, sku, price, stock in product.variants
        ]
        return {
            "__typename": "Product",
            "legacyResourceId": str(product.id),
            "title": product.title,
            "status": "ACTIVE" if product.on_sale else "DRAFT",
            "productType": "Drinks" if "Tea" in product.title else "",
            "category": {"name": "Clothing"} if product.id == 2 else None,
            "descriptionHtml": f"<p>{product.description}</p>",
            "onlineStoreUrl": f"{SITE}/products/{product.id}",
            "requiresSellingPlan": False,
            "featuredMedia": {
                "__typename": "MediaImage",
                "preview": {"image": {"url": f"{SITE}/{product.id}.jpg"}},
            },
            "variants": _paged(variants),
        }

    def _priced(self, given):
        offers = {variant[0]: (product, variant) for product in self.products for variant in product.variants}
        lines, goods = [], 0
        for line in given["lineItems"]:
            product, (pk, options, sku, price, _) = offers[_pk(line["variantId"])]
            goods += price * line["quantity"]
            lines.append(
                {"title": product.title, "variantTitle": " / ".join(options.values()) or None, "sku": sku}
                | {
                    "quantity": line["quantity"],
                    "currentQuantity": line["quantity"],
                    "requiresShipping": True,
                }
                | {"originalUnitPriceSet": _money(price), "variant": {"legacyResourceId": str(pk)}}
            )
        has_code = CODE in map(str.upper, given.get("discountCodes", ()))  # Any other is skipped in silence.
        discount, address = goods // 10 * has_code, given.get("shippingAddress")
        rates = self.rates if address and address["countryCode"] == "VN" else {}
        fee = rates[given["shippingLine"]["shippingRateHandle"]] if "shippingLine" in given else 0
        return {
            "lineItems": lines,
            "totalPriceSet": _money(goods - discount + fee + self.tax * (not self.is_tax_included)),
            "totalDiscountsSet": _money(discount),
            "totalTaxSet": _money(self.tax),
            "taxesIncluded": self.is_tax_included,
            "platformDiscounts": [{"code": CODE}] * has_code,
            "alerts": self.alerts,
            "warnings": [],
            "availableShippingRates": [
                {"handle": name, "price": _money(each)["presentmentMoney"]} for name, each in rates.items()
            ],
        }

    def _sale(self, pk, name, given):
        priced = self._priced(given)
        return {
            "legacyResourceId": str(pk),
            "name": name,
            "createdAt": _now(),
            "email": None,
            "phone": given.get("phone"),
            "customer": None,
            "shippingAddress": _address(given.get("shippingAddress")),
            "lines": priced["lineItems"],
            "lineItems": _paged(priced["lineItems"]),
            "totalPriceSet": priced["totalPriceSet"],
        }

    def add_order(self, given, is_paid=False):
        pk, requests = FIRST_ID + len(self.orders), []
        order = self._sale(pk, f"#{int(ORDER) + len(self.orders)}", given)
        self.orders[pk] = order | {
            "id": f"gid://shopify/Order/{pk}",
            "cancelledAt": None,
            "displayFinancialStatus": "PAID" if is_paid else "PENDING",
            "displayFulfillmentStatus": "UNFULFILLED",
            "currentTotalPriceSet": order["totalPriceSet"],
            "totalReceivedSet": order["totalPriceSet"] if is_paid else _money(0),
            "totalRefundedSet": _money(0),
            "fulfillments": [],
            "returnStatus": "NO_RETURN",
            "requests": requests,
            "returns": _paged(requests),
        }
        return self.orders[pk]

    def ship(self, *statuses, whole="FULFILLED"):
        parcels = [
            {
                "status": "SUCCESS",
                "displayStatus": each,
                "deliveredAt": _now() if each == "DELIVERED" else None,
            }
            | {"trackingInfo": [{"company": "GHN", "number": f"GHN{n}", "url": f"https://ghn.example/{n}"}]}
            for n, each in enumerate(statuses)
        ]
        self.orders[FIRST_ID] |= {"displayFulfillmentStatus": whole, "fulfillments": parcels}

    def pay(self, pk=1):
        """The customer pays at a draft's link."""
        self._complete(None, f"/{pk}")

    def _create(self, _, input):
        if any(len(each) > 40 for each in input["tags"]):
            return {"draftOrder": None, "userErrors": [{"message": "Tag exceeds the maximum length"}]}
        pk = len(self.drafts) + 1
        self.drafts[pk] = self._sale(pk, f"#D{pk}", input) | {
            "given": input,
            "tags": input["tags"],
            "order": None,
        }
        self.drafts[pk] |= {"status": "OPEN", "ready": True, "invoiceUrl": f"{SITE}/invoices/{pk}a7"}
        self.effects += 1
        return {"draftOrder": self.drafts[pk], "userErrors": []}

    def _complete(self, _, id, paymentPending=False):
        draft = self.drafts[_pk(id)]
        if draft["order"]:
            return {"draftOrder": None, "userErrors": [{"message": "This order has already been paid"}]}
        order = self.add_order(draft["given"], is_paid=self.ignores_pending or not paymentPending)
        draft |= {"status": "COMPLETED", "order": order}
        return {"draftOrder": draft, "userErrors": []}

    def _cancel(self, _, orderId, **given):
        order = self.orders[_pk(orderId)]
        if order["cancelledAt"] or order["displayFinancialStatus"] == "AUTHORIZED":
            return {"job": None, "orderCancelUserErrors": [{"message": "Cannot cancel this order"}]}
        job = f"gid://shopify/Job/{len(self.jobs)}"
        self.jobs[job] = [order, self.job_looks]
        return {"job": {"id": job, "done": False}, "orderCancelUserErrors": []}

    def _job(self, _, id):
        """A job is done at the `job_looks`th look. With 0, it is done and has cancelled nothing."""
        self.jobs[id][1] -= 1
        order, looks = self.jobs[id]
        if looks == 0:
            order |= {"cancelledAt": _now(), "currentTotalPriceSet": _money(0)}
            for line in order["lines"]:
                line["currentQuantity"] = 0
            self.effects += 1
        return {"id": id, "done": looks <= 0}

    def _update(self, _, input):
        """It replaces the whole address, even of an order that was sent, and works the tax out again."""
        order = self.orders[_pk(input["id"])]
        total = float(order["totalPriceSet"]["presentmentMoney"]["amount"]) + self.tax
        order |= {
            "shippingAddress": _address(input["shippingAddress"]),
            "currentTotalPriceSet": _money(total),
        }
        self.effects += 1
        return {"order": order, "userErrors": []}

    def _sent_lines(self, order):
        return {
            f"gid://shopify/FulfillmentLineItem/{n}": line
            for n, line in enumerate(order["lines"] if order["fulfillments"] else ())
        }

    def _returnable(self, _, orderId, **given):
        order = self.orders[_pk(orderId)]
        left = [
            {
                "quantity": line["quantity"] - line.get("asked", 0),
                "fulfillmentLineItem": {"id": pk, "lineItem": line},
            }
            for pk, line in self._sent_lines(order).items()
        ]
        return _page([{"returnableFulfillmentLineItems": _paged(left)}], **given)

    def _request_return(self, _, input):
        order, items = self.orders[_pk(input["orderId"])], []
        for item in input["returnLineItems"]:
            line = self._sent_lines(order)[pk := item["fulfillmentLineItemId"]]
            if len(item["customerNote"]) > 300 or item["quantity"] > line["quantity"] - line.get("asked", 0):
                return {"return": None, "userErrors": [{"message": "Return line item is invalid"}]}
            line["asked"] = line.get("asked", 0) + item["quantity"]
            items.append(
                item | {"__typename": "ReturnLineItem", "fulfillmentLineItem": {"id": pk, "lineItem": line}}
            )
        made = {"id": "gid://shopify/Return/1", "status": "REQUESTED", "createdAt": _now()}
        order["requests"].append(made | {"returnLineItems": _paged(items)})
        order["returnStatus"] = "RETURN_REQUESTED"
        self.effects += 1
        return {"return": made, "userErrors": []}
