"""Connects to HubSpot's contacts and tickets, through its date-versioned API."""

import time
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

import httpx2
from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic import AwareDatetime, BaseModel, Field

from agents.connectors.client import retry_after
from agents.connectors.crm.base import (
    MAX_PAGES,
    Contact,
    ContactDetails,
    CrmConnector,
    DuplicateContact,
    NewTicket,
    Ticket,
)
from agents.connectors.errors import (
    Broken,
    NotFound,
    Rejected,
    Throttled,
    UnknownOutcomeError,
    before_writing,
)
from agents.connectors.fields import ONE_WORD, AddressField, SecretField
from agents.connectors.tokens import Tokens
from console.text import N_

VERSION = "2026-03"
OBJECTS = f"/crm/objects/{VERSION}"
PROPERTIES = ["firstname", "lastname", "email", "phone", "mobilephone"]
TICKET_TO_CONTACT = {"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": 16}
DAILY_QUIET_SECONDS = 900


class Form(forms.Form):
    key = SecretField(
        label=_("Service key or refresh token"),
        help_text=_("With the scopes crm.objects.contacts.read, crm.objects.contacts.write and tickets."),
    )
    client_id = forms.CharField(
        label=_("Client ID"),
        required=False,
        max_length=200,
        validators=[ONE_WORD],
        help_text=_("Only with an OAuth app's refresh token."),
    )
    client_secret = SecretField(
        label=_("Client secret"), required=False, help_text=_("Only with a client ID.")
    )
    pipeline = forms.CharField(
        label=_("Ticket pipeline"),
        required=False,
        max_length=100,
        help_text=_("Its name or id. Blank is the first."),
    )
    stage = forms.CharField(
        label=_("Stage of a new ticket"), required=False, max_length=100, help_text=_("Blank is the first.")
    )
    url = AddressField(initial="https://api.hubapi.com")


class _TokenResponse(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$")
    refresh_token: str | None = None
    expires_in: int


class _Record(BaseModel):
    id: Annotated[str, Field(pattern=r"^[0-9]{1,30}$")]
    properties: dict[str, str | None]
    created_at: AwareDatetime = Field(alias="createdAt")

    def contact(self) -> Contact:
        first, last, email, *phones = (self.properties.get(name) or "" for name in PROPERTIES)
        return Contact(
            self.id, f"{first} {last}".strip(), email, tuple(filter(None, phones)), self.created_at
        )


class _Next(BaseModel):
    after: str


class _Paging(BaseModel):
    next: _Next | None = None


class _Page(BaseModel):
    results: list[_Record]
    paging: _Paging | None = None


class _Stage(BaseModel):
    id: str
    label: str
    order: int = Field(0, alias="displayOrder")
    archived: bool = False


class _Pipeline(_Stage):
    stages: list[_Stage]


Step = TypeVar("Step", bound=_Stage)


class HubSpot(CrmConnector):
    kind = "hubspot"
    label = "HubSpot"
    about = N_("Agents find and add contacts, and open support tickets.")
    form = Form
    address_field = "url"
    pace = 0.25  # Its search allows four requests a second.

    def test(self) -> str:
        self._search("contacts", {}, 1)
        pipeline, stage = self._pipeline_and_stage()
        return N_(f"Contacts can be read. New tickets go to “{pipeline.label}”, as “{stage.label}”.")

    def contact(self, contact_id: str, **params: str) -> Contact | None:
        path = f"{OBJECTS}/contacts/{quote(contact_id, safe='')}"
        try:
            return self.read(_Record, "GET", path, {"properties": ",".join(PROPERTIES), **params}).contact()
        except NotFound:
            return None

    def find_by_email(self, email: str, most: int) -> list[Contact]:
        """Fetch a contact directly by its address, since HubSpot's search index lags behind writes."""
        return [found] if (found := self.contact(email, idProperty="email")) else []

    def search(self, text: str, most: int) -> list[Contact]:
        found = self._search("contacts", {"query": text, "properties": PROPERTIES}, most)
        return [record.contact() for record in found]

    def add_contact(self, person: ContactDetails) -> Contact:
        given = zip(
            PROPERTIES, (person.first_name, person.last_name, person.email, person.phone), strict=False
        )
        body = {"properties": {name: value for name, value in given if value}, "associations": []}
        return self.write(_Record, "POST", f"{OBJECTS}/contacts", body=body).contact()

    def add_ticket(self, ticket: NewTicket, contact: Contact | None) -> Ticket:
        with before_writing():
            pipeline, stage = self._pipeline_and_stage()
        place = {"hs_pipeline": pipeline.id, "hs_pipeline_stage": stage.id}
        body = {
            "properties": {"subject": ticket.subject, "content": ticket.body, **place},
            "associations": [{"to": {"id": contact.id}, "types": [TICKET_TO_CONTACT]}] if contact else [],
        }
        made = self.write(_Record, "POST", f"{OBJECTS}/tickets", body=body)
        return Ticket(made.id, made.id)

    def find_ticket(self, ticket: NewTicket) -> Ticket | None:
        having = {"propertyName": "content", "operator": "CONTAINS_TOKEN", "value": ticket.key.hex}
        found = self._search(
            "tickets", {"filterGroups": [{"filters": [having]}], "properties": ["content"]}, 5
        )
        ours = (each for each in found if ticket.is_in(each.properties.get("content")))
        return next((Ticket(each.id, each.id) for each in ours), None)

    def parse(self, response: httpx2.Response) -> Any:
        body = self.json_of(response)
        fields = body if isinstance(body, dict) else {}
        message = str(fields.get("message") or fields.get("errors") or "")
        if response.status_code == 409:
            raise DuplicateContact("HubSpot already has such a record.")
        if response.status_code == 429 and fields.get("policyName") == "DAILY":
            wait = retry_after(response) or DAILY_QUIET_SECONDS
            raise Throttled("The HubSpot account has used up today's requests. Try later.", wait)
        self.check_status(response, message)
        if response.status_code == 207 or fields.get("errors"):
            raise UnknownOutcomeError(f"HubSpot did not do all of it ({message}).")
        if fields.get("status") == "error":
            raise Rejected(f"HubSpot refused ({message}).")
        return body

    def renew(self) -> Tokens:
        key, client = self.credentials["key"], self.settings.get("client_id")
        if not client:
            return Tokens(key)
        if not (secret := self.credentials.get("client_secret")):
            raise Broken(
                "A client ID needs its client secret. Enter it, or clear the ID to use a service key."
            )
        form = {
            "grant_type": "refresh_token",
            "client_id": client,
            "client_secret": secret,
            "refresh_token": key,
        }
        response = self.send(httpx2.Request("POST", f"{self.address}/oauth/{VERSION}/token", data=form))
        if response.status_code in (400, 401):
            raise Broken("HubSpot refused the refresh token, client ID or client secret. Enter them again.")
        granted = self.validate(_TokenResponse, self.parse(response))
        return Tokens(
            granted.access_token, time.time() + granted.expires_in, {"key": granted.refresh_token or key}
        )

    def _search(self, objects: str, query: dict[str, Any], most: int) -> list[_Record]:
        found: list[_Record] = []
        for _number in range(MAX_PAGES):
            page = self.read(_Page, "POST", f"{OBJECTS}/{objects}/search", body={**query, "limit": most})
            found += page.results
            if len(found) >= most or not (page.paging and page.paging.next):
                break
            query = {**query, "after": page.paging.next.after}
        return found[:most]

    def _pipeline_and_stage(self) -> tuple[_Pipeline, _Stage]:
        """Look up the configured pipeline and stage: tickets need ids, and operators know names."""
        pipelines = self.read(list[_Pipeline], "GET", f"/crm/pipelines/{VERSION}/tickets", at="results")
        pipeline = _choose(pipelines, self.settings.get("pipeline", ""), N_("ticket pipeline"))
        return pipeline, _choose(pipeline.stages, self.settings.get("stage", ""), N_("stage"))


def _choose(steps: list[Step], wanted: str, what: str) -> Step:
    """Return the pipeline or stage with this id or label, or the first if `wanted` is blank."""
    live = sorted((step for step in steps if not step.archived), key=lambda step: step.order)
    for step in live:
        if wanted.casefold() in ("", step.id.casefold(), step.label.casefold()):
            return step
    names = ", ".join(f"“{step.label[:40]}”" for step in live[:10]) or "none"
    raise Broken(f"HubSpot has no {what} “{wanted}”. It has {names}. Choose one, under Connections.")


CONNECTOR = HubSpot
