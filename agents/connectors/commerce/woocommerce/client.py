"""Reaches WooCommerce's REST API, whichever way the site's host lets a request through."""

import json
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Generic

import httpx2
from pydantic import AliasPath, BaseModel, Field, ValidationError

from agents.connectors.client import ApiRequest, T
from agents.connectors.commerce.base import CommerceConnector
from agents.connectors.errors import Broken, Rejected, TokenRejected, UnknownOutcomeError
from agents.connectors.tokens import Tokens
from agents.store.remote import one_line

PAGE = 100
PLAIN = "has_plain_permalinks"
PROBE = ApiRequest("GET", "/orders", {"per_page": 1, "_fields": "id"})
KEY_REFUSED = "woocommerce_rest_authentication_error"  # The key arrived, and is wrong or may not do this.


class NoApi(TokenRejected):
    """Something other than the API answered. As after a refused token, the route is looked for again."""


class Invalid(Rejected):
    """WooCommerce refused a request's content. If that was a new order, a draft of it may be left."""

    draft_id: int | None = None


class _Error(BaseModel):
    code: str
    message: str
    status: int | None = Field(None, validation_alias=AliasPath("data", "status"), ge=400, le=599)
    draft_id: int | None = Field(None, validation_alias=AliasPath("data", "new_draft_order_id"))


class _Page(BaseModel, Generic[T]):
    rows: list[T]
    total: int | None


class Client(CommerceConnector):
    def build(self, request: ApiRequest, token: str) -> httpx2.Request:
        return self._build(request, bool(self.connection.learned.get(PLAIN)))

    def renew(self) -> Tokens:
        """Find the route. The key itself never expires, and its encoded form is kept to be redacted."""
        self.find_route()
        return Tokens(self._encoded_key)

    def find_route(self) -> None:
        """Find out with a read whether the site has plain permalinks, and remember it."""
        for is_plain in (False, True):
            with suppress(NoApi):
                self._probe(is_plain)
                self.update(learned={PLAIN: is_plain})
                return
        raise Broken(
            "WooCommerce's API does not answer at this address. Enter the shop's home page, and check that "
            "no firewall or security plugin blocks the REST API."
        )

    def parse(self, response: httpx2.Response) -> Any:
        """Return an object as it is, and a list as a `_Page`."""
        if (body := json_in(response.content)) is None:
            self._refuse_unreadable(response)
        with suppress(ValidationError):
            self._refuse(_Error.model_validate(body), response)
        self.check_status(response)
        return {"rows": body, "total": response.headers.get("X-WP-Total")} if isinstance(body, list) else body

    def first_page(self, row: type[T], path: str, **params: object) -> list[T]:
        return self._page(row, path, params).rows

    def every(self, row: type[T], path: str, **params: object) -> Iterator[T]:
        """Yield a whole list, a page at a time. Raises if it ends before its stated total."""
        received = 0
        for number in self.pages():
            page = self._page(row, path, params | {"page": number})
            received += len(page.rows)
            yield from page.rows
            if page.total is None:  # PHP can send no headers once it has printed a notice.
                if len(page.rows) < PAGE:
                    return
            elif received >= page.total or not page.rows:
                return self.check_whole(received, page.total)

    def _page(self, row: type[T], path: str, params: dict[str, object]) -> _Page[T]:
        """Read one page. Only the fields that `row` declares are asked for, which spares the site work."""
        fields = ",".join(row.model_fields)  # type: ignore[attr-defined]
        return self.read(_Page[row], "GET", path, {"per_page": PAGE, "_fields": fields} | params)  # type: ignore[valid-type]

    @property
    def _encoded_key(self) -> str:
        return b64encode("{consumer_key}:{consumer_secret}".format_map(self.credentials).encode()).decode()

    def _build(self, request: ApiRequest, is_plain: bool) -> httpx2.Request:
        path, params, headers = f"/wc/v3{request.path}", dict(request.params), {"Cache-Control": "no-cache"}
        if is_plain:
            url, params = f"{self.address}/", {"rest_route": path, **params}
        else:
            url = f"{self.address}/wp-json{path}"
        if self.settings.get("key_in_address"):
            params |= {name: self.credentials[name] for name in ("consumer_key", "consumer_secret")}
        else:
            headers["Authorization"] = f"Basic {self._encoded_key}"
        return httpx2.Request(request.method, url, params=params, headers=headers, json=request.body)

    def _probe(self, is_plain: bool) -> None:
        """Read something by one route. Raises `NoApi` if the API is not there."""
        response = self.send(self._build(PROBE, is_plain))
        if response.is_redirect and is_plain:
            raise Broken("This address redirects. Enter the one that a browser ends at, with or without www.")
        if response.status_code < 500 and response.status_code != 429 and json_in(response.content) is None:
            raise NoApi("A page answered.")
        try:
            self.validate(_Page[Any], self.parse(response))
        except NoApi:
            raise
        except TokenRejected:
            raise Broken(
                "WooCommerce does not know this key. Enter it again. If it is right, either WordPress does "
                "not see that the request came over HTTPS, or the host strips the Authorization header. Ask "
                "the host to pass both on."
            ) from None

    def _refuse_unreadable(self, response: httpx2.Response) -> None:
        """Raise for an answer without JSON. A firewall may have replaced it after a write was done."""
        status = response.status_code
        if status == 429 or response.request.method == "GET":
            if status == 404 or response.is_redirect:
                raise NoApi(f"WooCommerce answered {status}. Check its address.")
            self.check_status(response)
        raise UnknownOutcomeError(f"WooCommerce answered {status}, with something that could not be read.")

    def _refuse(self, error: _Error, response: httpx2.Response) -> None:
        """Raise an error by the status in its body, since after a PHP notice the response's own is 200."""
        status, message = error.status or response.status_code, one_line(error.message)
        if error.code == "rest_no_route":
            raise NoApi("This site has no WooCommerce API. Check that the plugin is active.")
        if error.code == KEY_REFUSED:
            raise Broken(f"WooCommerce refused the key ({message}). Enter one with Read/Write permissions.")
        if response.request.method == "POST" and (status == 400 or error.draft_id):
            refusal = Invalid(f"WooCommerce refused it ({message}).")
            refusal.code, refusal.draft_id = error.code, error.draft_id
            raise refusal
        self.check_status(httpx2.Response(status, headers=response.headers), message)
        raise UnknownOutcomeError(f"WooCommerce answered with an error ({message}).")


def json_in(content: bytes) -> Any:
    """Return the object or list in an answer, or None. Plugins print notices and marks around its line."""
    text = content.decode(errors="replace")
    for candidate in (text, *reversed(text.split("\n")[-20:])):
        if (line := candidate.strip("\ufeff \t\r\n")).startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                return json.loads(line)
    return None
