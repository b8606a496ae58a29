"""Lists a shop's orders in the built-in store, and shows one."""

from datetime import datetime
from decimal import Decimal

from django.db.models import QuerySet
from ninja import Query, Router
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from agents.api.auth import KeyAuth, KeyRequest, Problem, ShopName, agent_id_named, shop_named
from agents.api.conversations import ERRORS, Person, person_of
from agents.api.paging import ListQuery, Page, Since, one_page
from agents.models import Order, OrderLine
from agents.store.order_reports import payment_state
from agents.store.reports import PaymentState
from console.access import MERCHANTS, OPERATORS
from console.models import ApiKey, Shop
from knowledge.money import decimal_places


class OrderQuery(ListQuery):
    status: Order.Status | None = None
    since: Since | None = Field(None, description="Placed at or after this time, which names its zone.")
    test: bool = Field(False, description="List the test chat's orders in place of the real ones.")


class ShopOrderLine(BaseModel):
    product: str
    variant: str
    sku: str
    quantity: int
    unit_price: str
    total: str


class ShopOrder(BaseModel):
    """Amounts are decimal strings in `currency`. An erased customer's details read `(erased)`."""

    number: int
    status: Order.Status
    is_test: bool
    placed_at: datetime
    agent: str
    channel: str
    conversation: int | None = Field(description="Null if this key may not read it.")
    customer: Person
    name: str
    phone: str
    address: str
    note: str
    lines: list[ShopOrderLine]
    currency: str = Field(
        description="A code such as VND, or the catalogue's symbol if the shop has no currency."
    )
    discount_code: str | None
    discount: str
    shipping: str | None = Field(description="Null if the total holds no fee.")
    total: str
    payment_method: str | None
    payment: PaymentState | None = Field(description="Null if the shop keeps no account of it.")
    paid: str
    credited: str = Field(description="What returns have taken off the total.")
    refunded: str
    carrier: str
    tracking_number: str


class OrderPage(Page):
    orders: list[ShopOrder]


router = Router(auth=KeyAuth(MERCHANTS), tags=["Orders"])


@router.get("/shops/{shop}/orders", response={200: OrderPage, ERRORS: Problem}, url_name="orders")
def list_orders(request: KeyRequest, shop: ShopName, query: Query[OrderQuery]) -> OrderPage:
    """The built-in store's orders, newest first. Follow `next` until it is null."""
    key = request.auth
    orders = _orders(shop_named(key, shop)).filter(is_test=query.test)
    filters = {
        "status": query.status,
        "placed_at__gte": query.since,
        "conversation__channel": query.channel,
        "conversation__agent": query.agent and agent_id_named(key, query.agent),
    }
    orders = orders.filter(**{name: value for name, value in filters.items() if value})
    page, next_url = one_page(request, query, orders, "number")
    return OrderPage(orders=[_describe(key, order) for order in page], next=next_url)


@router.get("/shops/{shop}/orders/{int:number}", response={200: ShopOrder, ERRORS: Problem}, url_name="order")
def get_order(request: KeyRequest, shop: ShopName, number: int) -> ShopOrder:
    """One order of the built-in store, as it now stands."""
    if not (order := _orders(shop_named(request.auth, shop)).filter(number=number).first()):
        raise HttpError(404, "This shop's built-in store has no such order.")
    return _describe(request.auth, order)


def _orders(shop: Shop) -> QuerySet[Order]:
    related = ("principal", "conversation__principal", "conversation__agent__shop")
    return shop.orders.select_related(*related).prefetch_related("lines")


def _describe(key: ApiKey, order: Order) -> ShopOrder:
    conversation, currency = order.conversation, order.currency
    may_read = key.role in OPERATORS or not conversation.principal.is_staff
    return ShopOrder(
        number=order.number,
        status=Order.Status(order.status),
        is_test=order.is_test,
        placed_at=order.placed_at,
        agent=conversation.agent.full_name,
        channel=conversation.channel,
        conversation=conversation.pk if may_read else None,
        customer=person_of(order.principal),
        name=order.name,
        phone=order.phone,
        address=order.address,
        note=order.note,
        lines=[_describe_line(line, currency) for line in order.lines.all()],
        currency=currency,
        discount_code=order.discount_code["code"] if order.discount_code else None,
        discount=_amount(order.discount, currency),
        shipping=None if order.shipping is None else _amount(order.shipping, currency),
        total=_amount(order.total, currency),
        payment_method=order.payment_method or None,
        payment=payment_state(order),
        paid=_amount(order.paid, currency),
        credited=_amount(order.credited, currency),
        refunded=_amount(order.refunded, currency),
        carrier=order.carrier,
        tracking_number=order.tracking_number,
    )


def _describe_line(line: OrderLine, currency: str) -> ShopOrderLine:
    return ShopOrderLine(
        product=line.product,
        variant=line.variant,
        sku=line.sku,
        quantity=line.quantity,
        unit_price=_amount(line.unit_price, currency),
        total=_amount(line.total, currency),
    )


def _amount(amount: Decimal, currency: str) -> str:
    return f"{amount:.{decimal_places(amount, currency)}f}"
