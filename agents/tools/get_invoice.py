"""Tells how an e-invoice stands, with its provider and with the tax authority."""

from pydantic import AliasChoices, Field

from agents.base.results import Result
from agents.connectors.base import Family
from agents.connectors.invoicing.base import InvoicingConnector
from agents.connectors.invoicing.sales import OrderArguments, find_sale
from agents.store.requests import Text
from agents.tools.base import Context
from agents.tools.connected import Connected
from console.errors import Refusal


class Lookup(OrderArguments, frozen=True):
    lookup_code: Text = Field(
        "",
        max_length=64,
        description="Only for staff, in place of an order",
        validation_alias=AliasChoices("lookup_code", "code", "transaction_id"),
    )


class GetInvoice(Connected[InvoicingConnector, Lookup]):
    name = "get_invoice"
    label = "Look up invoices"
    description = "Get an order's e-invoice: its number, its lookup code and the tax authority's answer."
    arguments = Lookup
    family = Family.INVOICING
    changes = False
    for_customers = True
    is_personal = True

    def act(self, context: Context, arguments: Lookup) -> Result:
        about: tuple[str, ...] = ()
        if arguments.order:
            sale = find_sale(context.conversation, arguments)
            invoice, about = self.provider.find_by_key(sale.key), sale.subjects
            missing = f"No invoice for order {sale.order} was found."
        elif arguments.lookup_code and context.principal.is_staff:
            invoice, missing = (
                self.provider.find_by_code(arguments.lookup_code),
                "No invoice has that lookup code.",
            )
        else:
            raise Refusal("An invoice is found by its order. Ask for the order's number.")
        if invoice is None:
            return Result.succeeded(missing, data={"state": "none"}, subjects=about)
        subjects = about + invoice.subjects
        return Result.succeeded(str(invoice), data=invoice.data(), subjects=subjects)


TOOL = GetInvoice()
