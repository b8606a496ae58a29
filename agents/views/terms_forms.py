"""The forms of the terms of sale: one for the shop, and one for each shipping rule and discount code."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from babel import Locale
from babel.core import get_global
from babel.numbers import get_territory_currencies
from django import forms
from django.utils.dates import WEEKDAYS
from django.utils.translation import get_language, gettext
from django.utils.translation import gettext_lazy as _

from agents.store import terms as limits
from agents.store.terms import BankAccount, DiscountCode, PaymentMethod, ShippingRule, Terms
from agents.store.vietqr import BANKS
from console.models import Shop
from knowledge.currencies import is_too_small
from knowledge.layouts.prices import PriceColumn
from knowledge.money import MAX_PRICE, decimal_places, money, resolve_currency

WAYS = [
    (PaymentMethod.CASH.value, _("Cash on delivery")),
    (PaymentMethod.TRANSFER.value, _("Bank transfer")),
    (PaymentMethod.CARD.value, _("Card")),
]


def read_amount(text: str, currency: str) -> Decimal | None:
    """Read an amount as people type it. None if it is empty. Raises ValidationError if it is in doubt."""
    if not text:
        return None
    if re.fullmatch(r"0+([.,]0+)?", text):
        return Decimal(0)
    if not currency:
        raise forms.ValidationError(_("Choose the shop’s currency before you give an amount."))
    price = PriceColumn(merchant_currency=currency).read(text)
    if price.readings or (price.amount and is_too_small(price.amount, currency)):
        raise forms.ValidationError(
            _("That could be two amounts. Write it in full, like 30000, or like 30k.")
        )
    if price.amount is None or price.amount >= MAX_PRICE or "/" in text:
        raise forms.ValidationError(_("Write one amount, such as 30000, 30k or 4.99."))
    is_too_fine = price.amount != round(price.amount, decimal_places(Decimal(0), currency))
    if is_too_fine or resolve_currency(price.currency, currency) != currency:
        raise forms.ValidationError(
            gettext("That is not an amount in %(currency)s.") % {"currency": currency}
        )
    return price.amount


def _typed(amount: Decimal | None, currency: str) -> str:
    """Write an amount so that `read_amount` reads it back."""
    if amount is None:
        return ""
    if currency == "VND":
        return money(amount, currency).removesuffix(" ₫")
    return f"{amount:.{decimal_places(amount, currency)}f}"


def _text(label: Any, max_length: int = 40, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, max_length=max_length, required=False, **options)


def _currencies() -> Iterable[tuple[str, str]]:
    names = Locale.parse(get_language(), sep="-").currencies
    countries = set(get_global("zone_territories").values())
    codes = {code for each in countries for code in get_territory_currencies(each)}
    return [(code, f"{code} · {names.get(code, code)}") for code in sorted(codes)]


def _countries() -> Iterable[tuple[str, str]]:
    import phonenumbers  # Slow to load.

    names = Locale.parse(get_language(), sep="-").territories
    known = ((code, names.get(code, code)) for code in phonenumbers.SUPPORTED_REGIONS)
    return [("", gettext("Any country")), *sorted(known, key=lambda each: each[1])]


class RowForm(forms.Form):
    """One of a list of rows. One that is left empty is dropped."""

    use_required_attribute = False
    currency = ""

    def amount(self, name: str) -> Decimal | None:
        return read_amount(self.cleaned_data[name], self.currency)


class RuleForm(RowForm):
    regions = _text(_("Regions"), 8000, widget=forms.TextInput({"placeholder": _("Everywhere else")}))
    fee = _text(_("Fee"))
    free_from = _text(_("Free from"))
    is_separate = forms.BooleanField(label=_("The fee is settled separately"), required=False)

    @staticmethod
    def shown(rule: ShippingRule, currency: str) -> dict[str, Any]:
        return {
            "regions": ", ".join(rule.regions),
            "fee": _typed(rule.fee, currency),
            "free_from": _typed(rule.free_from, currency),
            "is_separate": rule.fee is None,
        }

    def clean_regions(self) -> tuple[str, ...]:
        regions = tuple(filter(None, map(str.strip, re.split("[,;]", self.cleaned_data["regions"]))))
        if len(regions) > limits.MAX_REGIONS or any(len(each) > 80 for each in regions):
            raise forms.ValidationError(_("List at most 100 regions, each of at most 80 characters."))
        return regions

    def clean_fee(self) -> Decimal | None:
        if (fee := self.amount("fee")) is None and not self["is_separate"].data:
            raise forms.ValidationError(
                _("Give a fee, 0 if it is free, or tick that it is settled separately.")
            )
        if fee is not None and self["is_separate"].data:
            raise forms.ValidationError(_("Give a fee or tick that it is settled separately, but not both."))
        return fee

    def clean_free_from(self) -> Decimal | None:
        return self.amount("free_from")

    @property
    def rule(self) -> ShippingRule:
        return ShippingRule.model_validate(self.cleaned_data)


class CodeForm(RowForm):
    code = forms.RegexField(
        r"\A[A-Za-z0-9_-]{2,30}\Z",
        label=_("Discount code"),
        strip=True,
        error_messages={"invalid": _("Use 2 to 30 letters without accents, digits, - or _.")},
    )
    off = forms.CharField(label=_("Takes off"), max_length=40, help_text=_("A share like 10%, or an amount."))
    minimum = _text(_("For goods from"))
    last_day = forms.DateField(
        label=_("Last day"), required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )
    max_uses = forms.IntegerField(label=_("Most uses"), required=False, min_value=1, max_value=10**9)

    @staticmethod
    def shown(code: DiscountCode, currency: str) -> dict[str, Any]:
        off = f"{code.percent.normalize():f}%" if code.percent else _typed(code.amount, currency)
        return code.model_dump() | {"off": off, "minimum": _typed(code.minimum or None, currency)}

    def clean_off(self) -> dict[str, Decimal]:
        text = self.cleaned_data["off"]
        if "%" not in text and (amount := self.amount("off")):
            return {"amount": amount}
        share = re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]{1,2})?) ?%", text.replace(",", "."))
        if share and 0 < Decimal(share[1]) <= 100:
            return {"percent": Decimal(share[1])}
        raise forms.ValidationError(_("Give an amount above zero, or a share of up to 100%."))

    def clean_minimum(self) -> Decimal:
        return self.amount("minimum") or Decimal(0)

    @property
    def discount(self) -> DiscountCode:
        return DiscountCode.model_validate(self.cleaned_data | self.cleaned_data["off"])


class TermsForm(forms.Form):
    """All of the terms but the rows."""

    seen = forms.CharField(max_length=64, widget=forms.HiddenInput)
    currency = forms.ChoiceField(
        label=_("Currency"), help_text=_("Of the amounts on this page, and of prices that name none.")
    )
    keeps_amounts = forms.BooleanField(label=_("Change the currency, and keep the numbers"), required=False)
    country = forms.ChoiceField(
        label=_("Country for phone numbers"),
        choices=_countries,
        required=False,
        help_text=_("For numbers without a country code."),
    )
    delivers = forms.BooleanField(label=_("The shop delivers"), required=False)
    needs = forms.MultipleChoiceField(
        label=_("A delivery needs"),
        choices=[("name", _("The recipient’s name")), ("phone", _("Phone")), ("address", _("Address"))],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    checks_details = forms.BooleanField(
        label=_("Refuse phone numbers that cannot exist, and incomplete addresses"), required=False
    )
    ways_to_pay = forms.MultipleChoiceField(
        label=_("Ways to pay"), choices=WAYS, required=False, widget=forms.CheckboxSelectMultiple
    )
    first_way = forms.ChoiceField(
        label=_("Offered first"), choices=[("", _("The first that is ticked")), *WAYS], required=False
    )
    hours_to_pay = forms.IntegerField(
        label=_("Hours to pay"),
        min_value=1,
        max_value=limits.MAX_HOURS_TO_PAY,
        help_text=_("For a transfer or a card. After that, an unpaid order is cancelled."),
    )
    bank = forms.ChoiceField(
        label=_("Bank"), choices=[("", _("None, or another bank")), *BANKS.items()], required=False
    )
    bin = _text(_("Another bank’s six-digit BIN"))
    number = _text(_("Account number"))
    holder = _text(_("Account holder"), 80)
    return_days = forms.IntegerField(
        label=_("Days to return goods"),
        min_value=0,
        max_value=limits.MAX_RETURN_DAYS,
        help_text=_("Counted from delivery. With 0, agents take no requests for returns."),
    )

    def __init__(self, shop: Shop, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.shop = shop
        unchosen = [] if shop.currency else [("", gettext("Not chosen"))]
        offered = dict([*unchosen, *_currencies()])
        offered.setdefault(shop.currency, shop.currency)
        currency = self.fields["currency"]
        assert isinstance(currency, forms.ChoiceField)
        currency.choices, currency.required = [*offered.items()], bool(shop.currency)
        for day, name in WEEKDAYS.items():
            for end, label in (("opens", _("Opens")), ("closes", _("Closes"))):
                widget = forms.TimeInput({"type": "time", "aria-label": f"{name}: {label}"}, "%H:%M")
                self.fields[f"{end}_{day}"] = forms.TimeField(required=False, widget=widget)

    @staticmethod
    def shown(terms: Terms, currency: str) -> dict[str, Any]:
        values: dict[str, Any] = terms.model_dump(mode="json") | {"currency": currency}
        ways = values["ways_to_pay"]
        values["first_way"] = ways[0] if ways and ways[0] != min(ways, key=[*PaymentMethod].index) else ""
        bank: dict[str, str] = values.pop("bank") or {}
        values |= bank | ({"bank": bank["bin"], "bin": ""} if bank.get("bin", "") in BANKS else {})
        for day, (opens, closes) in terms.hours.items():
            values |= {f"opens_{day}": opens, f"closes_{day}": closes}
        return values | {"seen": limits.fingerprint(terms, currency)}

    @property
    def days(self) -> list[tuple[Any, forms.BoundField, forms.BoundField]]:
        return [(name, self[f"opens_{day}"], self[f"closes_{day}"]) for day, name in WEEKDAYS.items()]

    @property
    def changes_currency(self) -> bool:
        return bool(self.shop.currency) and self["currency"].value() != self.shop.currency

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if self.changes_currency and not data["keeps_amounts"]:
            message = _(
                "Amounts are not converted. Fees, discounts and prices that name no currency keep their "
                "numbers, and past orders stay as they are. Tick this to go on."
            )
            self.add_error("keeps_amounts", message)
        data["hours"] = {}
        for day in WEEKDAYS:
            ends = data.get(f"opens_{day}"), data.get(f"closes_{day}")
            if all(ends):
                data["hours"][day] = ends
            elif any(ends):
                self.add_error(f"closes_{day}", _("Give both times, or neither if the shop is closed."))
        self._clean_ways(data)
        data["bank"] = self._account(data)
        return data

    def _clean_ways(self, data: dict[str, Any]) -> None:
        first, ticked = data.get("first_way"), data.get("ways_to_pay", ())
        data["ways_to_pay"] = sorted(
            (way for way in PaymentMethod if way in ticked), key=lambda w: w != first
        )
        data["needs"] = [each for each in limits.DETAILS if each in data.get("needs", ())]
        if first and first not in ticked:
            self.add_error("first_way", _("Choose one of the ways that are ticked."))
        if PaymentMethod.TRANSFER in ticked and data.get("currency") != "VND":
            self.add_error("ways_to_pay", _("Bank transfer is by VietQR, so it needs the currency VND."))
        if PaymentMethod.CARD in ticked and not self.shop.connections.filter(kind="stripe", enabled=True):
            self.add_error("ways_to_pay", _("Cards need Stripe. An operator can add it under Connections."))

    def _account(self, data: dict[str, Any]) -> BankAccount | None:
        bank, other, holder = (data.get(name, "") for name in ("bank", "bin", "holder"))
        number = re.sub(r"[ .-]", "", data.get("number", ""))
        if not (bank or other or number or holder or PaymentMethod.TRANSFER in self["ways_to_pay"].data):
            return None
        if not re.fullmatch("[0-9]{6}", bank or other) or (bank and other and bank != other):
            self.add_error("bin", _("Either choose a bank, or give the six digits of another bank’s BIN."))
        if not re.fullmatch("[0-9A-Za-z]{4,19}", number):
            self.add_error("number", _("Give the account’s number: 4 to 19 digits or letters."))
        if not holder:
            self.add_error("holder", _("Give the name that the bank shows for this account."))
        return None if self.errors else BankAccount(bin=bank or other, number=number, holder=holder)
