"""Signs in to a Shopify store, sends GraphQL to it, and reads the errors that come inside a 200."""

import json
import re
import time
from collections.abc import Iterator
from typing import Any, Generic

import httpx2
from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic import AliasPath, BaseModel, Field
from pydantic.alias_generators import to_camel

from agents.connectors.client import ApiRequest, T
from agents.connectors.commerce.base import CommerceConnector
from agents.connectors.errors import Broken, Rejected, Throttled, UnknownOutcomeError
from agents.connectors.fields import SecretField
from agents.connectors.tokens import Tokens
from console.errors import Refusal
from console.text import N_

VERSION = "2026-10"
ADDRESS = "https://{}.myshopify.com"
PATH = f"/admin/api/{VERSION}/graphql.json"
_NAME = "([a-z0-9][a-z0-9-]{0,62})"
_STORE = re.compile(
    rf"(?:https?://)?(?:admin\.shopify\.com/store/{_NAME}|{_NAME}\.myshopify\.com)(?:/.*)?|{_NAME}"
)
CLOSED = N_("Shopify says that this store is closed, frozen or not there. Check its address and its plan.")


class Form(forms.Form):
    store = forms.CharField(
        label=_("Store address"),
        max_length=300,
        help_text=_("The one that ends in .myshopify.com. Shopify shows it under Settings, Domains."),
    )
    client_id = forms.CharField(
        label=_("Client ID"),
        max_length=200,
        required=False,
        help_text=_(
            "The store's owner makes an app in Shopify's Dev Dashboard, and installs it in the store."
        ),
    )
    client_secret = SecretField(label=_("Client secret"), required=False)
    token = SecretField(
        label=_("Admin API access token"),
        required=False,
        help_text=_("Only for an older custom app, in place of the client ID and secret."),
    )
    cash_on_delivery = forms.BooleanField(
        label=_("Offer cash on delivery"),
        required=False,
        help_text=_("Such an order is placed at once, with its payment pending. Others get a checkout link."),
    )

    def clean_store(self) -> str:
        """Keep only the store's name, so that credentials can go to no host but Shopify's."""
        if not (found := _STORE.fullmatch(self.cleaned_data["store"].lower())):
            raise forms.ValidationError(_("Use the address that ends in .myshopify.com, not the shop's own."))
        return next(filter(None, found.groups()))


class Shape(BaseModel, alias_generator=to_camel):
    """A part of an answer, whose fields Shopify names in camel case."""


def at(*path: str, default: Any = ...) -> Any:
    """Declare a field that lies deeper in an answer."""
    return Field(default, validation_alias=AliasPath(*path))


class Page(Shape, Generic[T]):
    nodes: list[T]
    has_next: bool = at("pageInfo", "hasNextPage")
    cursor: str | None = at("pageInfo", "endCursor")


class _Error(Shape):
    message: str = ""
    path: list[str | int] | None = None
    code: str | None = at("extensions", "code", default=None)


class _Cost(Shape):
    requested_query_cost: float = Field(allow_inf_nan=False)
    available: float = at("throttleStatus", "currentlyAvailable")
    rate: float = at("throttleStatus", "restoreRate")

    @property
    def wait(self) -> float | None:
        shortfall = self.requested_query_cost - self.available
        return min(shortfall / self.rate, 60) if shortfall > 0 and self.rate > 0 else None


class _Answer(Shape):
    data: dict[str, Any] | None = None
    errors: list[_Error] = []
    cost: _Cost | None = at("extensions", "cost", default=None)


class _Refusals(Shape):
    user_errors: list[_Error]


class _Grant(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$")
    expires_in: int = Field(gt=0, lt=2**31)


class ShopifyApi(CommerceConnector):
    form = Form

    @property
    def address(self) -> str:
        return ADDRESS.format(self.settings.get("store", ""))

    def on_save(self, former: Any) -> None:
        if not self.credentials.get("client_secret" if self.settings["client_id"] else "token"):
            raise Refusal("Enter the client ID and its secret, or else an access token and no client ID.")

    def renew(self) -> Tokens:
        if not self.settings["client_id"]:
            return Tokens(self.credentials["token"])
        form = {
            "grant_type": "client_credentials",
            "client_id": self.settings["client_id"],
            "client_secret": self.credentials["client_secret"],
        }
        response = self.send(httpx2.Request("POST", f"{self.address}/admin/oauth/access_token", data=form))
        if "shop_not_permitted" in response.text:
            raise Broken(
                "The app and the store belong to different Shopify organisations. Make it in the store's."
            )
        if response.status_code in (400, 401):
            raise Broken(
                "Shopify refused the client ID or secret. Check both, and that the app is installed."
            )
        self._check(response)
        grant = self.validate(_Grant, self.json_of(response))
        return Tokens(grant.access_token, time.time() + grant.expires_in)

    def build(self, request: ApiRequest, token: str) -> httpx2.Request:
        headers = {"X-Shopify-Access-Token": token}
        return httpx2.Request("POST", self.address + request.path, headers=headers, json=request.body)

    def parse(self, response: httpx2.Response) -> Any:
        self._check(response)
        answer = self.validate(_Answer, self.json_of(response))
        if answer.errors:
            raise _error_for(answer, json.loads(response.request.content)["query"].startswith("mutation"))
        for payload in (answer.data or {}).values():
            if isinstance(payload, dict) and payload.get("userErrors"):
                raise Rejected(
                    f"Shopify refused ({_text_of(self.validate(_Refusals, payload).user_errors)})."
                )
        return answer.data

    def ask(self, shape: type[T], query: str, at: str = "", **variables: object) -> T:
        """Send a query, or a mutation that saves nothing."""
        return self.read(shape, "POST", PATH, body={"query": query, "variables": variables}, at=at)

    def mutate(self, shape: type[T], query: str, at: str, **variables: object) -> T:
        return self.write(shape, "POST", PATH, body={"query": query, "variables": variables}, at=at)

    def nodes(self, page: type[Page[T]], query: str, at: str, **variables: object) -> Iterator[T]:
        """Yield the whole of a list that comes in pages."""
        for _number in self.pages():
            found = self.ask(page, query, at, **variables)
            yield from found.nodes
            if not found.has_next:
                return
            variables["after"] = found.cursor

    def _check(self, response: httpx2.Response) -> None:
        if response.status_code in (402, 404, 423):  # None of them is about a record.
            raise Broken(CLOSED)
        self.check_status(response)


def _error_for(answer: _Answer, is_mutation: bool) -> Refusal:
    codes, said = {each.code for each in answer.errors}, f"Shopify answered “{_text_of(answer.errors)}”."
    has_run = any((answer.data or {}).values()) or any(len(each.path or ()) > 1 for each in answer.errors)
    if is_mutation and has_run:  # Only reading its result failed.
        return UnknownOutcomeError(said)
    if "THROTTLED" in codes:
        return Throttled(
            "Shopify wants fewer requests; try later.", answer.cost.wait if answer.cost else None
        )
    if "SHOP_INACTIVE" in codes:
        return Broken(CLOSED)
    if "ACCESS_DENIED" in codes or "not approved to access" in said:
        return Broken(f"{said} Check the app's scopes, and its access to customer data.")
    if answer.data is None and not any(
        each.path or each.code == "INTERNAL_SERVER_ERROR" for each in answer.errors
    ):
        return Rejected(said)  # The request was invalid, and so never ran.
    return UnknownOutcomeError(said)


def _text_of(errors: list[_Error]) -> str:
    return "; ".join(dict.fromkeys(each.message for each in errors))[:300]


def gid(kind: str, pk: int | str) -> str:
    return f"gid://shopify/{kind}/{pk}"


def search(field: str, *values: str) -> str:
    """Write a search for any of some values. Compare what it finds: one that Shopify misreads finds all."""
    return " OR ".join(f"{field}:{json.dumps(each, ensure_ascii=False)}" for each in values)
