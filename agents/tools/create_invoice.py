"""Issues an e-invoice for an order, once. Only staff may give lines of their own."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, AliasChoices, BaseModel, Field

from agents.base.messages import Message, Money, joined, phrase
from agents.base.proposals import Proposal, quoted
from agents.base.results import Result
from agents.base.voice import IN_ENGLISH
from agents.connectors.base import Family
from agents.connectors.errors import UnknownOutcomeError
from agents.connectors.invoicing.amounts import MAX_TOTAL, SoldItem
from agents.connectors.invoicing.base import (
    TAX_CODE,
    TAX_CODE_FORM,
    Buyer,
    Draft,
    DuplicateInvoice,
    Invoice,
    InvoiceState,
    InvoicingConnector,
)
from agents.connectors.invoicing.sales import MAX_NAME, OrderArguments, Sale, find_sale
from agents.store.requests import MAX_ITEMS, MAX_QUANTITY, Text
from agents.tools.base import Context
from agents.tools.connected import Connected
from audit.protocol.receipts import Risk
from console.errors import Refusal

WHY_STAFF = "An e-invoice is a legal document, and its connection has staff approve each one."
_BUYER = {
    "name": phrase("Buyer: {value}"),
    "company": phrase("Company: {value}"),
    "tax_code": phrase("Tax code: {value}"),
    "address": phrase("Address: {value}"),
}


def _tax_code(text: str) -> str:
    code = re.sub(r"\A([0-9]{10})([0-9]{3})\Z", r"\1-\2", re.sub(r"[ .]", "", text))
    if code and not TAX_CODE.match(code):
        raise ValueError(TAX_CODE_FORM)
    return code


class FreeLine(BaseModel, frozen=True):
    name: Text = Field(min_length=1, max_length=MAX_NAME, validation_alias=AliasChoices("name", "product"))
    quantity: int = Field(ge=1, le=MAX_QUANTITY, validation_alias=AliasChoices("quantity", "qty"))
    price: int = Field(
        ge=0, le=MAX_TOTAL, description="Of one, in VND", validation_alias=AliasChoices("price", "unit_price")
    )


class Request(OrderArguments, frozen=True):
    name: Text = Field(
        "", max_length=100, description="The buyer's own name", validation_alias=AliasChoices("name", "buyer")
    )
    company: Text = Field("", max_length=400, validation_alias=AliasChoices("company", "company_name"))
    tax_code: Annotated[Text, Field(max_length=30), AfterValidator(_tax_code)] = ""
    address: Text = Field("", max_length=400)
    lines: list[FreeLine] = Field(
        [], max_length=MAX_ITEMS, description="Only for staff, in place of an order"
    )


class CreateInvoice(Connected[InvoicingConnector, Request]):
    name = "create_invoice"
    label = "Issue invoices"
    description = (
        "Issue a VAT e-invoice for an order when the customer asks for one. Lines and prices come from the "
        "order. For a company, give its name, tax code and address."
    )
    arguments = Request
    family = Family.INVOICING
    changes = True
    for_customers = True
    is_personal = True
    figures = {"total": Decimal}
    risk = Risk.HIGH

    def propose(self, context: Context, arguments: Request) -> Proposal | Result:
        sale = _sale(context, arguments)
        if sale.order and (invoice := self.provider.find_by_key(sale.key)):
            return _already_issued_result(sale, invoice)
        return self._proposal(sale, self._draft(sale, arguments))

    def act(self, context: Context, arguments: Request) -> Result:
        sale = _sale(context, arguments)
        draft = self._draft(sale, arguments)
        if self._proposal(sale, draft) != context.proposal:
            raise Refusal("No invoice was issued: the order changed just now. Try again.")
        try:
            return _issued_result(
                sale, self.provider.issue(draft), total=IN_ENGLISH.say(_dong(draft.bill.total))
            )
        except DuplicateInvoice as duplicate:
            with suppress(Refusal):
                if invoice := self.provider.find_by_key(sale.key):
                    return _already_issued_result(sale, invoice)
            raise UnknownOutcomeError(str(duplicate)) from None

    def look_up(self, context: Context, arguments: Request) -> Result | None:
        sale = _sale(context, arguments)
        invoice = self.provider.find_by_key(sale.key)
        return _issued_result(sale, invoice) if invoice and invoice.state is InvoiceState.ISSUED else None

    def confirmation(self, result: Result) -> Message:
        code = str(result.data["lookup_code"])
        number = str(result.data.get("number", code))
        issued = phrase(
            "Invoice {number} has been issued. Its lookup code is {code}.", number=number, code=code
        )
        if result.data["tax_authority"] == "granted":
            return issued
        return phrase("{invoice} The tax authority's approval is not confirmed yet.", invoice=issued)

    def _draft(self, sale: Sale, request: Request) -> Draft:
        if sale.obstacle:
            raise Refusal(f"Order {sale.order} cannot be invoiced: {sale.obstacle}. Offer a person's help.")
        bill = self.provider.bill(sale.sold)
        if not 0 < bill.total <= MAX_TOTAL:
            raise Refusal(f"No invoice was issued: its total has to be from 1 to {MAX_TOTAL:,} đồng.")
        return Draft(sale.key, _buyer(request, sale), bill)

    def _proposal(self, sale: Sale, draft: Draft) -> Proposal:
        bill = draft.bill
        # Free lines are the model's words, and an order's are the catalogue's.
        items = ", ".join(
            f"{each.quantity} × {each.name if sale.order else quoted(each.name)}" for each in sale.sold
        )
        buyer = [
            _BUYER[name].with_values(value=quoted(fact)) for name, fact in vars(draft.buyer).items() if fact
        ]
        sums = phrase(
            "Before VAT: {net}. VAT ({rate}): {vat}. Total: {total}.",
            rate=str(bill.rate),
            net=_dong(bill.net),
            vat=_dong(bill.vat),
            total=_dong(bill.total),
        )
        for_order = phrase("Issue an invoice for order {number}", number=str(sale.order))
        return Proposal(
            title=for_order if sale.order else phrase("Issue an invoice"),
            detail=joined("\n", [phrase("{items}.", items=items), *buyer, sums]),
            figures={"total": str(bill.total)},
            needs_staff=WHY_STAFF * self.provider.needs_staff,
            subjects=sale.subjects,
        )


def _sale(context: Context, request: Request) -> Sale:
    if request.order:  # Lines that come with an order are never used.
        return find_sale(context.conversation, request)
    if not (request.lines and context.principal.is_staff):
        raise Refusal("No invoice was issued: it is made from an order. Ask for the order's number.")
    return Sale(
        context.call_id,
        tuple(SoldItem(each.name, "", each.quantity, Decimal(each.price)) for each in request.lines),
    )


def _buyer(request: Request, sale: Sale) -> Buyer:
    name = request.name or ("" if request.company else sale.buyer)
    if not (name or request.company):
        raise Refusal(
            "No invoice was issued. Ask for the buyer's name, or a company's name, tax code and address."
        )
    if (request.company or request.tax_code) and not (
        request.company and request.tax_code and request.address
    ):
        raise Refusal(
            "No invoice was issued: a company needs its name, tax code and address. Ask for all three."
        )
    return Buyer(name, request.company, request.tax_code, request.address)


def _issued_result(sale: Sale, invoice: Invoice, **more: str) -> Result:
    return Result.succeeded(
        str(invoice),
        data=invoice.data() | ({"order": sale.order} if sale.order else {}) | more,
        subjects=sale.subjects + invoice.subjects,
    )


def _already_issued_result(sale: Sale, invoice: Invoice) -> Result:
    summary = f"No new invoice was issued, as there is one already, which only staff can change. {invoice}"
    subjects = sale.subjects + invoice.subjects
    return Result.failed(summary, data=invoice.data(), subjects=subjects)


def _dong(amount: int) -> Money:
    return Money(amount=Decimal(amount), currency="VND")


TOOL = CreateInvoice()
