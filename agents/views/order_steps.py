"""The forms of an order's page: one for each step that staff can take."""

from decimal import Decimal

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.models import Order, Return
from agents.runtime import order_status, payments, returns
from agents.store.returns import RETURNABLE, units_left
from agents.store.terms import PaymentMethod
from console.changes import Actor
from console.errors import Refusal
from knowledge.money import decimal_places, money

Status = Order.Status


class StepForm(forms.Form):
    """A step, which is taken only if the order is still as the page showed it."""

    seen = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, order: Order, step: str, data: QueryDict | None = None) -> None:
        super().__init__(data, auto_id=f"{step}-%s")
        self.order, self.step = order, step
        self.prepare()

    def prepare(self) -> None:
        """Fit the fields to the order."""

    @property
    def is_offered(self) -> bool:
        return self.order.status in order_status.FOLLOWS[self.step]

    def submit(self, actor: Actor) -> None:
        with order_status.working_on(actor, self.order):
            order_status.require_unchanged(self.order, self.cleaned_data["seen"])
            self.perform(actor)

    def perform(self, actor: Actor) -> None:
        order_status.set_status(actor, self.order, self.step)

    def record_payment(self, actor: Actor, amount: Decimal) -> None:
        payments.record_by_staff(actor, self.order, amount, f"step {self.cleaned_data['seen']}")


class ShipForm(StepForm):
    carrier = forms.CharField(label=_("Carrier"), max_length=60, required=False)
    tracking_number = forms.CharField(label=_("Tracking number"), max_length=60, required=False)

    def prepare(self) -> None:
        self.initial = {"carrier": self.order.carrier, "tracking_number": self.order.tracking_number}

    def perform(self, actor: Actor) -> None:
        carrier, number = (" ".join(self.cleaned_data[name].split()) for name in self.initial)
        order_status.set_status(actor, self.order, self.step, carrier, number)


class HandOverForm(StepForm):
    """Marks an order as delivered or fulfilled, and offers to record the cash that was due then."""

    def prepare(self) -> None:
        order = self.order
        if order.payment_method == PaymentMethod.CASH and order.balance > 0:
            label = gettext("We received %(amount)s in cash") % {
                "amount": money(order.balance, order.currency)
            }
            self.fields["cash"] = forms.BooleanField(label=label, required=False)

    def perform(self, actor: Actor) -> None:
        super().perform(actor)
        if self.cleaned_data.get("cash"):
            self.record_payment(actor, self.order.balance)


class AmountForm(StepForm):
    amount = forms.DecimalField(label=_("Amount"), max_digits=16, decimal_places=4)

    def clean_amount(self) -> Decimal:
        """Refuse "500.000" where nothing has three decimals: it was meant as thousands, and reads as 500."""
        amount: Decimal = self.cleaned_data["amount"]
        if amount.as_tuple().exponent == -3 and decimal_places(self.order.total, self.order.currency) < 3:
            raise forms.ValidationError(_("That could be two amounts. Write it without separators."))
        return amount

    def suggest(self, amount: Decimal) -> None:
        if amount > 0:
            self.initial["amount"] = f"{amount:.{decimal_places(amount, self.order.currency)}f}"


class PaymentForm(AmountForm):
    def prepare(self) -> None:
        order = self.order
        self.suggest(order.balance if order.balance > 0 else order.total - order.paid)

    @property
    def is_offered(self) -> bool:
        """Also after a return, as cash that was never recorded has to be before it can be refunded."""
        order = self.order
        if order.status == Status.CANCELLED or (order.refunded and not order.paid):
            return False
        return order.balance > 0 or order.paid == 0 < order.total

    def perform(self, actor: Actor) -> None:
        self.record_payment(actor, self.cleaned_data["amount"])


class RefundForm(AmountForm):
    def prepare(self) -> None:
        self.suggest(self.order.refund_due)

    @property
    def is_offered(self) -> bool:
        return self.order.refundable > 0

    def perform(self, actor: Actor) -> None:
        returns.record_refund(actor, self.order, self.cleaned_data["amount"])


class NewReturnForm(StepForm):
    kind = forms.ChoiceField(label=_("Kind"), choices=Return.Kind.choices)

    def prepare(self) -> None:
        self.left = units_left(self.order)
        for line, most in self.left.items():
            label = f"{line.product} ({line.variant})" if line.variant else line.product
            self.fields[f"line_{line.pk}"] = forms.IntegerField(
                label=label, min_value=0, max_value=most, initial=most, required=False
            )

    @property
    def is_offered(self) -> bool:
        return self.order.status in RETURNABLE and bool(self.left)

    def perform(self, actor: Actor) -> None:
        units = {line: count for line in self.left if (count := self.cleaned_data[f"line_{line.pk}"])}
        returns.start(actor, self.order, self.cleaned_data["kind"], units)


class ReturnStepForm(StepForm):
    """Decides a return, or receives its goods. The page draws its buttons beside each return."""

    request = forms.IntegerField()
    restock = forms.BooleanField(required=False)
    message = forms.CharField(max_length=500, required=False)

    @property
    def is_offered(self) -> bool:
        return False

    def perform(self, actor: Actor) -> None:
        if not (request := self.order.returns.filter(pk=self.cleaned_data["request"]).first()):
            raise Refusal("This form is incomplete. Open the page again.")
        if self.step == "receive":
            returns.receive(actor, request, restock=self.cleaned_data["restock"])
        else:
            decide = returns.approve if self.step == "approve" else returns.decline
            decide(actor, request, " ".join(self.cleaned_data["message"].split()))


STEPS: dict[str, type[StepForm]] = {
    "paid": PaymentForm,
    "packed": StepForm,
    "shipped": ShipForm,
    "delivered": HandOverForm,
    "fulfilled": HandOverForm,
    "cancelled": StepForm,
    "refunded": RefundForm,
    "new_return": NewReturnForm,
    **dict.fromkeys(("approve", "decline", "receive"), ReturnStepForm),
}


def offered_steps(order: Order) -> dict[str, StepForm]:
    every = (form(order, step) for step, form in STEPS.items())
    return {form.step: form for form in every if form.is_offered}
