"""A shop's terms of sale: delivery, shipping fees, discount codes, ways to pay, returns and opening hours."""

import hashlib
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from babel.core import get_global
from babel.numbers import get_territory_currencies
from django.db import transaction
from pydantic import BaseModel, Field, StringConstraints, model_validator

from agents.models import Store
from console import live
from console.changes import Actor, announce
from console.errors import Refusal
from console.models import Shop
from console.text import N_
from knowledge.currencies import zone_country
from knowledge.money import MAX_PRICE
from knowledge.pipeline.drafts import rebase_all

MAX_RULES = 100
MAX_REGIONS = 100
MAX_CODES = 200
MAX_RETURN_DAYS = 365
MAX_HOURS_TO_PAY = 14 * 24

Amount = Annotated[Decimal, Field(ge=0, lt=MAX_PRICE, decimal_places=4)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Detail = Literal["name", "phone", "address"]
DETAILS: tuple[Detail, ...] = ("name", "phone", "address")


class PaymentMethod(StrEnum):
    CASH = "cash_on_delivery"
    TRANSFER = "bank_transfer"
    CARD = "card"


class ShippingRule(BaseModel, frozen=True):
    regions: Annotated[tuple[Name, ...], Field(max_length=MAX_REGIONS)] = ()
    """The provinces, cities or countries that it covers. With none, it covers every other address."""
    fee: Amount | None = None
    """None where the fee is settled apart from the order, and so is no part of its total."""
    free_from: Amount | None = None
    """The price of the goods, after any discount, from which shipping is free."""


class DiscountCode(BaseModel, frozen=True):
    code: Annotated[str, StringConstraints(to_upper=True, pattern=r"^[A-Za-z0-9_-]{2,30}$")]
    percent: Annotated[Decimal, Field(gt=0, le=100, decimal_places=2)] | None = None
    amount: Amount | None = None
    minimum: Amount = Decimal(0)
    """The least that the goods must cost."""
    last_day: date | None = None
    max_uses: Annotated[int, Field(ge=1, le=10**9)] | None = None
    """How many orders may use it, not counting cancelled ones."""

    @model_validator(mode="after")
    def _validate(self) -> Self:
        if bool(self.percent) == bool(self.amount):
            raise ValueError(N_("Give either a percentage or an amount."))
        return self


class BankAccount(BaseModel, frozen=True):
    """A Vietnamese bank account that takes transfers by VietQR."""

    bin: Annotated[str, StringConstraints(pattern=r"^[0-9]{6}$")]
    number: Annotated[str, StringConstraints(pattern=r"^[0-9A-Za-z]{4,19}$")]
    holder: Name


class Terms(BaseModel, frozen=True):
    """The defaults are those of a new shop. Amounts are in the shop's currency."""

    delivers: bool = True
    needs: tuple[Detail, ...] = DETAILS
    """What a customer has to give for a delivery."""
    checks_details: bool = True
    country: Annotated[str, StringConstraints(pattern=r"^([A-Z]{2})?$")] = ""
    """Where a phone number without a country's code belongs."""
    shipping: Annotated[tuple[ShippingRule, ...], Field(max_length=MAX_RULES)] = (ShippingRule(),)
    """With no rule, orders say nothing of shipping. With some, an address that none covers is refused."""
    codes: Annotated[tuple[DiscountCode, ...], Field(max_length=MAX_CODES)] = ()
    ways_to_pay: tuple[PaymentMethod, ...] = (PaymentMethod.CASH,)
    """An order takes the first, unless the customer chooses another. With none, orders say nothing of it."""
    bank: BankAccount | None = None
    hours_to_pay: Annotated[int, Field(ge=1, le=MAX_HOURS_TO_PAY)] = 24
    return_days: Annotated[int, Field(ge=0, le=MAX_RETURN_DAYS)] = 7
    """Counted from delivery. With 0, no return can be requested through an agent."""
    hours: dict[Annotated[int, Field(ge=0, le=6)], tuple[time, time]] = {}
    """When the shop opens and closes, by weekday from Monday. Empty if it has not said."""

    @property
    def required(self) -> tuple[Detail, ...]:
        return self.needs if self.delivers else ()

    def is_open(self, local: datetime) -> bool:
        """Whether the shop is open. Hours that end at or before their start run into the next day."""
        now = local.time()
        if (today := self.hours.get(local.weekday())) and today[0] <= now and not today[0] < today[1] <= now:
            return True
        before = self.hours.get((local.weekday() - 1) % 7)
        return bool(before and now < before[1] <= before[0])

    def next_opening(self, local: datetime) -> datetime | None:
        """Return when a closed shop opens, in `local`'s zone. None if it is open, or has given no hours."""
        if self.is_open(local):
            return None
        # Two weeks, since the clocks may go forward over all of a week's hours.
        days = (local.date() + timedelta(days=ahead) for ahead in range(15))
        starts = (datetime.combine(day, each[0]) for day in days if (each := self.hours.get(day.weekday())))
        instants = (at for start in starts for at in _instants(start, local.tzinfo))
        return next((at for at in instants if at.timestamp() > local.timestamp() and self.is_open(at)), None)


def _instants(clock: datetime, zone: tzinfo | None) -> list[datetime]:
    """Return when a zone's clocks show a time, which may be twice. If they skip it, return when they do."""
    first, second = (
        clock.replace(tzinfo=zone, fold=fold).astimezone(UTC).astimezone(zone) for fold in (0, 1)
    )
    is_skipped = first.replace(tzinfo=None) != clock
    return _instants(clock + timedelta(minutes=1), zone) if is_skipped else [first, second]


def terms_of(shop: Shop) -> Terms:
    return read_terms(shop, Store.objects.filter(shop=shop).values_list("terms", flat=True).first())


def read_terms(shop: Shop, stored: Any) -> Terms:
    """Return the terms in a store's row, or those that a shop starts with if it has saved none."""
    return Terms(country=_likely_country(shop)) if stored is None else Terms.model_validate(stored)


@transaction.atomic
def save_terms(actor: Actor, shop: Shop, terms: Terms) -> None:
    stored = terms.model_dump(mode="json")
    Store.objects.update_or_create(shop=shop, defaults={"terms": stored})
    announce(shop, actor, "store.update", "store", N_("changed the terms of sale"), terms=stored)
    live.publish(shop.pk, "orders")


def fingerprint(terms: Terms, currency: str) -> str:
    """Return a digest by which a page can tell whether the terms that it showed still hold."""
    ordered = terms.model_copy(update={"hours": dict(sorted(terms.hours.items()))})
    return hashlib.sha256(f"{currency}{ordered.model_dump_json()}".encode()).hexdigest()[:16]


@transaction.atomic
def revise_terms(actor: Actor, shop: Shop, terms: Terms, currency: str, seen: str) -> None:
    """Save a shop's terms and currency. Raises Refusal unless `seen` is the present ones' fingerprint."""
    locked = Shop.objects.select_for_update(no_key=True).get(pk=shop.pk)
    shop.currency, present = locked.currency, terms_of(locked)
    if (terms, currency) == (present, shop.currency):
        return
    if seen != fingerprint(present, shop.currency):
        raise Refusal(
            "The terms have changed since you opened this page, so nothing was saved. Open it in another tab "
            "to see them, or save again to replace them with yours."
        )
    if currency != shop.currency:
        summary = N_(f"set the shop's currency to {currency}")
        shop.currency, shop.awaits_currency = currency, False
        shop.save(update_fields=["currency", "awaits_currency"])
        announce(
            shop,
            actor,
            "shop.update",
            f"shop:{shop.slug}",
            summary,
            currency=currency,
            before=locked.currency,
        )
        rebase_all(shop)
    save_terms(actor, shop, terms)


def _likely_country(shop: Shop) -> str:
    """Return the country of the shop's time zone if it uses the shop's currency, or the only one to."""
    zones, local = get_global("zone_territories"), zone_country(shop)
    using = [each for each in set(zones.values()) if shop.currency in get_territory_currencies(each)]
    return str(local if local in using else using[0] if len(using) == 1 else "")
