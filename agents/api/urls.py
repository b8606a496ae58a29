"""The API's routes, its OpenAPI document and the shape of its errors."""

from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, ValidationError

from agents.api import containers, conversations, messages, orders
from agents.api.auth import NO_DATABASE, NO_KEY
from agents.api.mcp import views as mcp
from agents.runtime.inbox import MAX_TEXT, TooManyWaiting
from console.access import public
from console.errors import Outage

TOO_LARGE = f"The body is too large. A message can be {MAX_TEXT:,} characters long at most."

# No documentation page: it would load from a CDN. The document itself is at openapi.json.
api = NinjaAPI(
    title="Keepword", version="1", urls_namespace="api", docs_url=None, openapi_url="/api/v1/openapi.json"
)
api.add_router("/api/v1", messages.router)
api.add_router("/api/v1", orders.router)
api.add_router("/api/v1", conversations.router)
api.add_router("/containers", containers.router)  # Where operators' scripts already look for it.


def _problem(status: int, detail: str, headers: dict[str, str] | None = None) -> HttpResponse:
    return JsonResponse(
        {"detail": detail}, status=status, headers=headers, content_type=api.get_content_type()
    )


def _describe_faults(error: Any) -> str:
    return "; ".join(f"{str(each['loc'][-1])[:50]}: {each['msg']}" for each in error.errors[:10])


on_error = api.add_exception_handler
on_error(AuthenticationError, lambda *_: _problem(401, NO_KEY, {"WWW-Authenticate": "Bearer"}))
on_error(RequestDataTooBig, lambda *_: _problem(413, TOO_LARGE))
on_error(ValidationError, lambda _, error: _problem(422, _describe_faults(error)))
on_error(TooManyWaiting, lambda _, error: _problem(429, str(error)))
on_error(OperationalError, lambda *_: _problem(503, NO_DATABASE, {"Retry-After": "5"}))
on_error(Outage, lambda _, error: _problem(503, str(error)))


@public
@csrf_exempt
def no_route(request: HttpRequest) -> HttpResponse:
    return _problem(404, "No such route. /api/v1/openapi.json lists them.")


urlpatterns = [
    path("", api.urls),
    re_path("^mcp/(?P<agent>[^/]+)/?$", mcp.endpoint, name="mcp"),
    re_path("^(?:api/v1|containers)/", no_route, name="api-no-route"),
]
