"""The connector for an HTTP action: one request to the shop's own service, which agents call as a tool."""

import json
import ssl
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote
from uuid import UUID

import httpx2
from pydantic import JsonValue, TypeAdapter, ValidationError

from agents.base.results import CallStatus
from agents.connectors import health
from agents.connectors.base import MIN_SECRET, Family
from agents.connectors.client import ApiRequest, HttpConnector
from agents.connectors.errors import Broken, Rejected, TokenRejected, UnknownOutcomeError, Unreachable
from agents.connectors.http import url_templates
from agents.connectors.http.conditions import holds
from agents.connectors.http.forms import HttpActionForm
from agents.connectors.tokens import Tokens
from agents.models import Principal
from console import outbound
from console.errors import Refusal
from console.text import N_

MAX_REPLY_BYTES = 1024 * 1024
NO_KEY = "-"  # A placeholder token for actions without authentication. It is never sent.
_JSON: TypeAdapter[JsonValue] = TypeAdapter(JsonValue)


@dataclass(frozen=True)
class Reply:
    status: int
    body: Any
    """The parsed JSON, or None if the reply is not JSON."""
    text: str


class HttpAction(HttpConnector):
    kind = "http_action"
    label = N_("HTTP action")
    family = Family.OWN_TOOLS
    icon = "webhook"
    about = N_("Turns one request to your own service into a tool. You say what proves that it worked.")
    form = HttpActionForm
    name_help = N_("The model sees it as http__name, so say what it does: extend_loan.")
    check_every = None  # A test may prove too little to clear an error, so none runs automatically.

    @property
    def address(self) -> str:
        return " ".join(self.settings.get(name, "") for name in ("url", "read_back", "test_url"))

    @property
    def account(self) -> str:
        return str(self.settings.get("url", ""))

    @cached_property
    def schema(self) -> dict[str, Any]:
        return dict(json.loads(self.settings["schema"]))

    def on_save(self, former: Mapping[str, str]) -> None:
        if self.settings["authentication"] != "none" and "key" not in self.credentials:
            raise Refusal(
                "Enter the token, key or password. A stored one goes only to the URLs it was entered for."
            )

    def test(self) -> str:
        untried = N_(
            "The action itself was not called, so its URL, arguments and proof of success are untried."
        )
        if not (url := self.settings["test_url"]):
            self._check_reachable()
            return N_(f"The host took a connection. No request was sent, so no key was checked. {untried}")
        reply = self.read(Reply, "GET", url)
        if holds(self.settings["refused"], reply.body):
            raise Rejected(f"The test URL refused ({self.scrub(reply.text)}). Check the key.")
        if self.settings["authentication"] == "none":
            return N_(f"The test URL answered {reply.status}. {untried}")
        return N_(f"The test URL answered {reply.status} to a request with the key. {untried}")

    def prepare(self, call_id: UUID, principal: Principal, arguments: Mapping[str, JsonValue]) -> ApiRequest:
        """Build the request for a call. Raises a `Refusal` that names any argument that cannot be sent."""
        if unknown := set(arguments) - set(self.schema.get("properties", {})):
            raise Refusal(f"There is no argument named {min(unknown)[:80]}. Leave it out.")
        method, template = self.settings["method"], self.settings["url"]
        url = url_templates.fill(template, {**arguments, url_templates.CALL_ID: str(call_id)})
        in_url = url_templates.placeholders(template)
        rest = {name: value for name, value in arguments.items() if name not in in_url}
        has_body = method not in ("GET", "DELETE")
        if len(url := url if has_body else url_templates.with_query(url, rest)) > url_templates.MAX_URL:
            raise Refusal(
                f"The arguments make a URL of over {url_templates.MAX_URL:,} characters. Shorten them."
            )
        headers = {"Idempotency-Key": str(call_id), **_principal_headers(principal)}
        return ApiRequest(method, url, body=rest if has_body else None, headers=headers)

    def call(self, request: ApiRequest) -> tuple[CallStatus, Reply]:
        """Send a request, and return its status and reply. Raises unless it succeeded or was accepted."""
        reply = self._exchange(Reply, request, is_repeatable=not self.settings["changes"])
        with health.tracking(self):
            if status := self._proven_status(reply):
                return status, reply
            message = self.scrub(reply.text)[:300] or N_("it was empty")
            if holds(self.settings["refused"], reply.body):
                raise Rejected(f"The service refused ({message}).")
            raise UnknownOutcomeError(f"The service's reply does not show that it worked ({message}).")

    def read_back(
        self, call_id: UUID, principal: Principal, arguments: Mapping[str, JsonValue]
    ) -> tuple[CallStatus, Reply] | None:
        """Ask the read-back URL what became of a call. Returns None unless it succeeded or was accepted.

        A refusal proves nothing, since it may be about the read-back request itself.
        """
        if not (template := self.settings["read_back"]):
            return None
        url = url_templates.fill(template, {**arguments, url_templates.CALL_ID: str(call_id)})
        reply = self._exchange(Reply, ApiRequest("GET", url, headers=_principal_headers(principal)))
        return (status, reply) if (status := self._proven_status(reply)) else None

    def renew(self) -> Tokens:
        """Return the key as the token. For Basic it is the encoded form, so that this is redacted too."""
        scheme_name, key = self.settings["authentication"], self.credentials.get("key", "")
        if scheme_name == "basic":
            return Tokens(b64encode(f"{self.settings['key_name']}:{key}".encode()).decode())
        return Tokens(NO_KEY if scheme_name == "none" else key)

    def build(self, request: ApiRequest, token: str) -> httpx2.Request:
        url = request.path  # An action's path is a whole URL.
        headers = {"Accept": "application/json", "User-Agent": "Keepword", **request.headers}
        match self.settings["authentication"]:
            case "bearer" | "basic" as scheme:
                headers["Authorization"] = f"{scheme.title()} {token}"
            case "header":
                headers[self.settings["key_name"]] = token
            case "query":
                url = url_templates.with_query(url, {self.settings["key_name"]: token})
        return httpx2.Request(request.method, url, headers=headers, json=request.body)

    def parse(self, response: httpx2.Response) -> Reply:
        is_whole = len(response.content) <= MAX_REPLY_BYTES
        reply = _parse_reply(response) if is_whole else Reply(response.status_code, None, "")
        message = "" if response.is_success else self.scrub(reply.text)[:300]
        if response.status_code == 403:  # It may concern only this customer, so it is not `Broken`.
            raise Rejected(f"The service does not permit this ({message or 403}).")
        try:
            self.check_status(
                response, N_("a redirect, which is not followed") if response.is_redirect else message
            )
        except TokenRejected as rejected:  # There is no other token to try.
            raise Broken(str(rejected)) from None
        if not is_whole:
            raise UnknownOutcomeError(f"The service's reply is over {MAX_REPLY_BYTES >> 20} MB.")
        return reply

    def redact(self, text: str) -> str:
        """Also redact the last word of a key such as "Token abc", which a service may quote by itself."""
        end = self.credentials.get("key", "").rpartition(" ")[2]
        text = super().redact(text)
        return text.replace(end, "[hidden]") if len(end) >= MIN_SECRET else text

    def _proven_status(self, reply: Reply) -> CallStatus | None:
        """Return the status that a reply proves under the operator's conditions, or None."""
        if holds(self.settings["refused"], reply.body):
            return None
        if reply.status == 202 or holds(self.settings["accepted"], reply.body):
            return CallStatus.PENDING
        proof = self.settings["success"]
        return CallStatus.SUCCEEDED if not proof or holds(proof, reply.body) else None

    def _check_reachable(self) -> None:
        """Open and close a connection to the host. Even a HEAD or OPTIONS request triggers some webhooks."""
        scheme, host, port = url_templates.origin_of(self.settings["url"])
        tls = outbound.default_tls_context() if scheme == "https" else None
        try:
            outbound.connect(host, port, outbound.CONNECT_SECONDS, tls=tls).close()
        except ssl.SSLCertVerificationError:
            raise Broken(f"The certificate of {host} could not be verified. Check the URL.") from None
        except OSError:
            raise Unreachable(f"{host} could not be reached. Check the URL, or try later.") from None


def _parse_reply(response: httpx2.Response) -> Reply:
    """Parse a response. JSON is serialised again, so that no escape hides a credential from `redact`."""
    try:
        body = _JSON.validate_json(response.content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError:
        return Reply(response.status_code, None, response.content.decode(errors="replace"))
    return Reply(response.status_code, body, json.dumps(body, ensure_ascii=False))


def _principal_headers(principal: Principal) -> dict[str, str]:
    if principal.is_staff:
        return {"Keepword-Role": "staff"}
    return {"Keepword-Role": "customer", "Keepword-Customer": quote(principal.handle, safe=":@")}


CONNECTOR = HttpAction
