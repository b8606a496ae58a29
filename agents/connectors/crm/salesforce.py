"""Connects to Salesforce's contacts and cases, through its REST API."""

import json
import re
from base64 import b64encode
from contextlib import suppress
from typing import Annotated, Any, Generic, Literal, TypeVar

import httpx2
from django import forms
from django.core.validators import RegexValidator
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic import AwareDatetime, BaseModel, Field

from agents.connectors.client import ApiRequest
from agents.connectors.crm.base import (
    MAX_PAGES,
    Contact,
    ContactDetails,
    CrmConnector,
    DuplicateContact,
    NewTicket,
    Ticket,
)
from agents.connectors.errors import Broken, Rejected, Throttled, UnknownOutcomeError
from agents.connectors.fields import ONE_WORD, AddressField, SecretField
from agents.connectors.tokens import Tokens
from console import outbound
from console.errors import Refusal
from console.text import N_

API = "/services/data/v64.0"
BASE = "(API address)"  # The key, in the credentials, of the API address that comes with each token.
QUOTA_QUIET_SECONDS = 900
MAX_SAME_SUBJECT = 50

RecordId = Annotated[str, Field(pattern=r"^[A-Za-z0-9]{15,18}$")]
Row = TypeVar("Row", bound=BaseModel)


class Form(forms.Form):
    url = AddressField(
        label=_("My Domain address"), help_text=_("Such as https://example.my.salesforce.com.")
    )
    client_id = forms.CharField(
        label=_("Consumer key"),
        max_length=300,
        validators=[ONE_WORD],
        help_text=_("Of an app that has the client credentials flow and the api scope."),
    )
    client_secret = SecretField(label=_("Consumer secret"))
    origin = forms.CharField(label=_("Case origin"), required=False, max_length=255, initial="Web")
    external_id = forms.CharField(
        label=_("External ID field on Case"),
        required=False,
        max_length=80,
        validators=[
            RegexValidator(r"\A[A-Za-z][A-Za-z0-9_]*__c\Z", _("Give its API name, which ends in __c."))
        ],
        help_text=_("Such as Keepword_Id__c. With it, Salesforce itself keeps one request to one case."),
    )


class _TokenResponse(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$")
    instance_url: str = Field(max_length=500)


class _Contact(BaseModel):
    Id: RecordId
    Name: str
    Email: str | None
    Phone: str | None
    MobilePhone: str | None
    CreatedDate: AwareDatetime

    def contact(self) -> Contact:
        phones = tuple(filter(None, (self.Phone, self.MobilePhone)))
        return Contact(self.Id, self.Name, self.Email or "", phones, self.CreatedDate)


class _Case(BaseModel):
    Id: RecordId
    CaseNumber: str = Field(min_length=1, max_length=30)
    Description: str | None


class _Page(BaseModel, Generic[Row]):
    done: bool
    records: list[Row]
    next: str | None = Field(None, alias="nextRecordsUrl", pattern=rf"^{re.escape(API)}/query/[A-Za-z0-9-]+$")


class _Saved(BaseModel):
    id: RecordId
    success: Literal[True]


class Salesforce(CrmConnector):
    kind = "salesforce"
    label = "Salesforce"
    about = N_("Agents find and add contacts, and open cases.")
    form = Form
    address_field = "url"

    def test(self) -> str:
        field = self.settings.get("external_id")
        self._query(_Contact, "Contact", "Email != null", 1)
        self._query(_Case, "Case", f"{field or 'Subject'} != null", 1)
        return N_(
            f"Contacts and cases can be read, and Case has the field {field}."
            if field
            else "Contacts and cases can be read."
        )

    def contact(self, contact_id: str) -> Contact | None:
        return next(iter(self._contacts(f"Id = {literal(contact_id)}", 1)), None)

    def find_by_email(self, email: str, most: int) -> list[Contact]:
        return self._contacts(f"Email = {literal(email)}", most)

    def search(self, text: str, most: int) -> list[Contact]:
        places = (f"{field} LIKE {containing(text)}" for field in ("Name", "Phone", "MobilePhone"))
        return self._contacts(" OR ".join(places), most)

    def add_contact(self, person: ContactDetails) -> Contact:
        names = {"FirstName": person.first_name, "LastName": person.last_name}
        body = _without_blanks({**names, "Email": person.email, "Phone": person.phone})
        saved = self.write(_Saved, "POST", "/sobjects/Contact", body=body)
        with suppress(Refusal):  # The contact exists, even if this read fails.
            if stored := self.contact(saved.id):
                return stored
        return Contact(
            saved.id, person.name, person.email, (person.phone,) * bool(person.phone), timezone.now()
        )

    def add_ticket(self, ticket: NewTicket, contact: Contact | None) -> Ticket:
        """Open a case without SuppliedEmail, since a Salesforce rule might link or write to that address."""
        links = {"Origin": self.settings.get("origin", ""), "ContactId": contact.id if contact else ""}
        body = _without_blanks({"Subject": ticket.subject, "Description": ticket.body, **links})
        if field := self.settings.get("external_id"):
            saved = self.write(_Saved, "PATCH", f"/sobjects/Case/{field}/{ticket.key.hex}", body=body)
        else:
            saved = self.write(_Saved, "POST", "/sobjects/Case", body=body)
        with suppress(Refusal):  # The case exists, even if this read fails.
            return Ticket(saved.id, self.read(_Case, "GET", f"/sobjects/Case/{saved.id}").CaseNumber)
        return Ticket(saved.id, saved.id)

    def find_ticket(self, ticket: NewTicket) -> Ticket | None:
        """Find a case by its external id, or else by subject and key. SOQL cannot filter descriptions."""
        field = self.settings.get("external_id")
        where = f"{field} = {literal(ticket.key.hex)}" if field else f"Subject = {literal(ticket.subject)}"
        cases = self._query(_Case, "Case", where, MAX_SAME_SUBJECT)
        matching = (case for case in cases if field or ticket.is_in(case.Description))
        return next((Ticket(case.Id, case.CaseNumber) for case in matching), None)

    def build(self, request: ApiRequest, token: str) -> httpx2.Request:
        return request.with_bearer(self.credentials[BASE], token)

    def parse(self, response: httpx2.Response) -> Any:
        if response.status_code == 204:  # An upsert that matched an existing case. The caller looks it up.
            raise UnknownOutcomeError("Salesforce did not say which record it saved.")
        if response.status_code == 300:
            raise Rejected("Several cases have this external ID, so none was saved. Make that field unique.")
        body = self.json_of(response)
        message, code = _first_error(body)
        if code == "REQUEST_LIMIT_EXCEEDED":  # The day's quota, or too many slow requests at once.
            wait = QUOTA_QUIET_SECONDS if "TotalRequests" in message else None
            raise Throttled(f"Salesforce's limit on requests is reached ({message}). Try later.", wait)
        if code == "DUPLICATES_DETECTED":
            raise DuplicateContact("Salesforce already has such a record.")
        self.check_status(response, message)
        if code:
            raise Rejected(f"Salesforce refused ({message}).")
        return body

    def renew(self) -> Tokens:
        pair = f"{self.settings['client_id']}:{self.credentials['client_secret']}"
        headers = {"Authorization": f"Basic {b64encode(pair.encode()).decode()}"}
        url, form = f"{self.address}/services/oauth2/token", {"grant_type": "client_credentials"}
        response = self.send(httpx2.Request("POST", url, data=form, headers=headers))
        if response.status_code in (400, 401):
            message = _first_error(self.json_of(response))[0]
            raise Broken(
                f"Salesforce refused to sign in ({message}). Check the key, the secret and the app's flow."
            )
        granted = self.validate(_TokenResponse, self.parse(response))
        if not is_fit_instance(instance := granted.instance_url.rstrip("/"), self.address):
            raise Broken("Salesforce named an instance address that is not safe to use. Check its address.")
        return Tokens(granted.access_token, keep={BASE: instance + API})

    def _contacts(self, where: str, most: int) -> list[Contact]:
        return [row.contact() for row in self._query(_Contact, "Contact", where, most)]

    def _query(self, row: type[Row], table: str, where: str, most: int) -> list[Row]:
        fields = ", ".join(row.model_fields)
        soql = f"SELECT {fields} FROM {table} WHERE {where} ORDER BY CreatedDate DESC LIMIT {most}"
        path, params, found = "/query", {"q": soql}, list[Row]()
        for _number in range(MAX_PAGES):
            page = self.read(_Page[row], "GET", path, params)  # type: ignore[valid-type]
            found += page.records
            if page.done or not page.next:
                break
            path, params = page.next.removeprefix(API), {}
        return found[:most]


def literal(text: str) -> str:
    """Quote text as a SOQL string. Its escapes are JSON's, with one for ' and none for other controls."""
    plain = re.sub(r"[\x00-\x07\x0b\x0e-\x1f]", " ", text)
    return "'" + json.dumps(plain, ensure_ascii=False)[1:-1].replace("'", "\\'") + "'"


def containing(text: str) -> str:
    """Return a LIKE pattern that matches the text anywhere, with its own % and _ escaped."""
    return "'%" + re.sub("[%_]", r"\\\g<0>", literal(text)[1:-1]) + "%'"


def is_fit_instance(instance: str, address: str) -> bool:
    """Whether an instance URL is safe to use: a bare origin, and no less encrypted than the sign-in.

    Private hosts are refused later, on each request.
    """
    schemes = ("https://", "http://") if address.startswith("http://") else ("https://",)
    return instance.startswith(schemes) and instance.count("/") == 2 and not outbound.url_error(instance)


def _without_blanks(fields: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value}


def _first_error(body: Any) -> tuple[str, str]:
    """Return the first error's message and code. Errors come as a list, as an object, or inside a result."""
    errors = body.get("errors") or body if isinstance(body, dict) else body
    first = errors[0] if isinstance(errors, list) and errors else errors
    if not isinstance(first, dict):
        return "", ""
    code = str(first.get("errorCode") or first.get("statusCode") or first.get("error") or "")
    return str(first.get("message") or first.get("error_description") or code), code


CONNECTOR = Salesforce
