"""Finds, places, changes and cancels a Shopify store's orders, and asks for returns."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from agents.base.names import normalize_code
from agents.connectors import ownership
from agents.connectors.commerce.base import EditingConnector, PricingConnector, ReturningConnector, non_empty
from agents.connectors.commerce.orders import require_open
from agents.connectors.commerce.shopify import pricing, queries
from agents.connectors.commerce.shopify.addresses import address_fields, name_fields
from agents.connectors.commerce.shopify.api import Page, Shape, at, gid, search
from agents.connectors.commerce.shopify.orders import (
    DRAFT_PREFIX,
    Draft,
    Order,
    Return,
    SentLine,
    Summary,
    remote_lines,
)
from agents.connectors.commerce.shopify.products import ShopifyProducts
from agents.connectors.errors import Broken, Rejected, UnknownOutcomeError, before_writing
from agents.store.quotes import Quote
from agents.store.remote import RemoteLine, RemoteOrder
from agents.store.reports import Declined, Obstacle, PaymentState, Problem
from agents.store.requests import OrderRequest
from agents.store.terms import PaymentMethod, Terms
from console.errors import Refusal
from console.text import N_

SCOPES = (
    "read_products",
    "read_inventory",
    "read_customers",
    "write_orders",
    "write_draft_orders",
    "write_returns",
)
PAGE_SCOPES = ("read_legal_policies", "read_online_store_pages")
CASH_TAG = "cash-on-delivery"
MAX_LATEST = 6  # Each takes a request.
TOO_LARGE = "No return was requested: this order has too many parcels or items. Offer a person."
WAITS = (0.3, 0.7, 1.5)  # Seconds between looks at work that Shopify finishes in the background.


class _Scope(Shape):
    handle: str


class _Scopes(Shape):
    access_scopes: list[_Scope]


class _Orders(Shape):
    nodes: list[Summary]


class _Found(Shape):
    order: Order | None


class _FoundDraft(Shape):
    draft_order: Draft | None


class _Tagged(Shape):
    legacy_resource_id: int
    tags: list[str]


class _Drafts(Shape):
    nodes: list[_Tagged]


class _SavedDraft(Shape):
    pk: int = at("draftOrder", "legacyResourceId")


class _Job(Shape):
    id: str = at("job", "id")
    done: bool = at("job", "done")


class _Updated(Shape):
    id: str = at("order", "id")


class _Requested(Shape):
    id: str = at("return", "id")


class _Returns(Shape):
    returns: Page[Return]


class _SentParcel(Shape):
    lines: Page[SentLine] = at("returnableFulfillmentLineItems")


class Shopify(ShopifyProducts, PricingConnector, EditingConnector, ReturningConnector):
    kind = "shopify"
    label = "Shopify"
    about = N_(
        "Search a Shopify store's products, give checkout links, and track, change or cancel its orders."
    )
    proof = "the phone number or email address on the order"

    def test(self) -> str:
        given = {
            each.handle for each in self.ask(_Scopes, queries.SCOPES, "currentAppInstallation").access_scopes
        }
        given |= {each.replace("write_", "read_") for each in given}
        if missing := ", ".join(each for each in SCOPES if each not in given):
            raise Broken(f"The app lacks these scopes: {missing}. Add them, and install it again.")
        self._summaries()  # Access to customer data is granted apart from scopes.
        if missing := ", ".join(each for each in PAGE_SCOPES if each not in given):
            return N_(f"Products and orders can be used. Policies and pages need these scopes: {missing}.")
        return N_("Products, orders, policies and pages can be used.")

    def is_draft(self, order_id: str) -> bool:
        return order_id.startswith(DRAFT_PREFIX)

    def order(self, order_id: str) -> RemoteOrder | None:
        if self.is_draft(order_id):
            draft = self._draft(order_id.removeprefix(DRAFT_PREFIX))
            return self._follow(draft) if draft else None
        if (order := self._order(order_id)) is None:
            return None
        if order.return_status == "NO_RETURN":
            return order.remote()
        latest = self.ask(_Returns, queries.RETURNS, "order", id=gid("Order", order_id)).returns
        is_cut = latest.has_next or any(each.has_more_lines for each in latest.nodes)
        found, returns = order.remote(), tuple(each.remote() for each in reversed(latest.nodes))
        return replace(found, returns=returns, incomplete=found.incomplete + ("returns",) * is_cut)

    def order_numbered(self, number: str) -> RemoteOrder | None:
        found = (
            each for each in self._summaries(search("name", f"#{number}", number)) if each.number == number
        )
        return next((self.order(str(each.legacy_resource_id)) for each in found), None)

    def latest_orders(self, buyer: str = "") -> list[RemoteOrder]:
        is_id = buyer.isdecimal() and not buyer.startswith("0")
        found = self._summaries(
            search("email", buyer) if "@" in buyer else f"customer_id:{buyer}" if is_id else None
        )
        if buyer:
            found = [
                each
                for each in found
                if ownership.any_match([buyer], non_empty(*each.details, each.customer_id))
            ]
        return [*filter(None, (self.order(str(each.legacy_resource_id)) for each in found[:MAX_LATEST]))]

    def ways_to_pay(self) -> tuple[PaymentMethod, ...]:
        return (
            (PaymentMethod.CARD, PaymentMethod.CASH)
            if self.settings["cash_on_delivery"]
            else (PaymentMethod.CARD,)
        )

    def price(self, request: OrderRequest, quote: Quote, terms: Terms) -> Quote:
        return pricing.price(self, request, quote, self.facts.country or "")

    def place(self, call_id: UUID, request: OrderRequest, quote: Quote) -> RemoteOrder:
        is_cash = quote.method is PaymentMethod.CASH
        if is_cash and quote.shipping.is_extra:
            message = "Nothing was ordered: cash on delivery needs an address. Ask the customer."
            raise Declined(message, Obstacle(problem=Problem.ADDRESS, missing=("address",)))
        with before_writing():
            given = pricing.draft_input(
                request, quote, self.facts.country or "", quote.by_store.rate if quote.by_store else ""
            )
        given["tags"] = [_tag(call_id), *[CASH_TAG] * is_cash]
        pk = self.mutate(_SavedDraft, queries.CREATE, "draftOrderCreate", input=given).pk
        if is_cash:
            self._complete(pk, quote)
        with _after_writing():
            if placed := self._placed(pk):
                return placed
        raise UnknownOutcomeError("Shopify took the order, and does not show it as it was asked for.")

    def placed_by(self, call_id: UUID, since: datetime) -> RemoteOrder | None:
        found = self.ask(_Drafts, queries.DRAFTS, "draftOrders", search=search("tag", _tag(call_id))).nodes
        return next(
            (self._placed(each.legacy_resource_id) for each in found if _tag(call_id) in each.tags), None
        )

    def cancel(self, order: RemoteOrder) -> None:
        job = self.mutate(_Job, queries.CANCEL, "orderCancel", id=gid("Order", order.id))
        with suppress(Refusal):  # The caller reads the order again, and only that counts.
            for wait in WAITS:
                if job.done:
                    break
                time.sleep(wait)
                job = self.ask(_Job, queries.JOB, id=job.id)

    def change_delivery(self, order: RemoteOrder, details: Mapping[str, str]) -> None:
        """Replace the whole address, as Shopify requires. It would do so even after shipment."""
        with before_writing():
            present = self._order(order.id)
        if not (present and present.shipping_address):
            raise Rejected("This order has no delivery address, so only staff can give it one.")
        require_open(present.remote())
        fields = present.delivery.as_input()
        if "name" in details:
            fields |= name_fields(details["name"])
        if "phone" in details:
            fields["phone"] = details["phone"]
        if "address" in details:
            fields = _moved(fields, details["address"])
        given = {"id": gid("Order", order.id), "shippingAddress": fields}
        self.mutate(_Updated, queries.UPDATE, "orderUpdate", input=given)

    def has_delivery(self, order: RemoteOrder, details: Mapping[str, str]) -> bool:
        others = {name: text for name, text in details.items() if name != "address"}
        if "address" in details:
            present = self._order(order.id)
            stored = present.delivery.as_input() if present else {}
            wanted = _moved(stored, details["address"])
            if any(
                normalize_code(stored.get(name, "")) != normalize_code(wanted[name])
                for name in ("address1", "address2", "zip")
            ):
                return False
        return order.has_details(others)

    def returnable(self, order: RemoteOrder) -> list[RemoteLine]:
        found = self.ask(
            Page[_SentParcel], queries.RETURNABLE, "returnableFulfillments", id=gid("Order", order.id)
        )
        if found.has_next or any(parcel.lines.has_next for parcel in found.nodes):
            raise Declined(TOO_LARGE, Obstacle(problem=Problem.NO_RETURNS))
        return [line for parcel in found.nodes for line in remote_lines(parcel.lines.nodes)]

    def request_return(self, order: RemoteOrder, lines: Sequence[RemoteLine], note: str) -> None:
        items = [
            {"fulfillmentLineItemId": each.key, "quantity": each.quantity, "customerNote": note}
            for each in lines
        ]
        given = {"orderId": gid("Order", order.id), "returnLineItems": items}
        self.mutate(_Requested, queries.REQUEST_RETURN, "returnRequest", input=given)

    def _summaries(self, wanted: str | None = None) -> list[Summary]:
        return self.ask(_Orders, queries.ORDERS, "orders", search=wanted).nodes

    def _order(self, pk: str) -> Order | None:
        return self.ask(_Found, queries.ORDER, id=gid("Order", pk)).order

    def _draft(self, pk: int | str) -> Draft | None:
        return self.ask(_FoundDraft, queries.DRAFT, id=gid("DraftOrder", pk)).draft_order

    def _follow(self, draft: Draft) -> RemoteOrder | None:
        """Return the order that a draft has become, or the draft while it is still open."""
        if draft.status != "COMPLETED":
            return draft.remote()
        order = self.order(str(draft.order_id)) if draft.order_id else None
        return replace(order, was_draft=draft.number) if order else None

    def _placed(self, pk: int) -> RemoteOrder | None:
        """Return what was just placed, or None unless it is a link to pay or an unpaid order for cash."""
        if not ((draft := self._draft(pk)) and (order := self._follow(draft))):
            return None
        if CASH_TAG not in draft.tags:
            return order if order.payment_link or order.was_draft else None
        is_marked_paid = order.total and order.payment_state is PaymentState.PAID
        return order if order.was_draft and not is_marked_paid else None

    def _complete(self, pk: int, quote: Quote) -> None:
        """Turn a draft into an order whose payment is pending, if its total is the one agreed to."""
        with before_writing():
            draft = self._draft(pk)
            for wait in WAITS:
                if draft and draft.ready:
                    break
                time.sleep(wait)
                draft = self._draft(pk)
        if not (draft and draft.ready and draft.total == quote.total):
            raise Rejected(
                "Nothing was ordered: Shopify's draft was not ready at the agreed total. Try again."
            )
        self.mutate(_SavedDraft, queries.COMPLETE, "draftOrderComplete", id=gid("DraftOrder", pk))


def _moved(fields: dict[str, str], address: str) -> dict[str, str]:
    """Return an address's fields with a new street and postcode. The caller has seen that its town stays."""
    new = address_fields(address, fields.get("countryCode", ""))
    if new["countryCode"] != fields.get("countryCode", ""):
        raise Rejected("Nothing was changed: only staff can move an order to another country.")
    if fields.get("zip") and "zip" not in new and new["countryCode"] != "VN":  # Couriers there use none.
        raise Rejected("Nothing was changed: the new address needs its postcode. Ask the customer.")
    town = {"city": new["city"]} if "city" in new else {}
    return (
        fields
        | town
        | {"address1": new["address1"], "address2": "", "zip": new.get("zip", fields.get("zip", ""))}
    )


def _tag(call_id: UUID) -> str:
    return f"kw-{call_id.hex}"  # A tag holds 40 characters.


@contextmanager
def _after_writing() -> Iterator[None]:
    """Wrap the reads that follow a write, so that their failure is not taken for the write's."""
    try:
        yield
    except Rejected as error:
        raise UnknownOutcomeError(str(error)) from None


CONNECTOR = Shopify
