"""The API's routes, its OpenAPI document and the shape of its errors."""

from django.core.exceptions import RequestDataTooBig
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, ValidationError

from agents.api import containers, messages
from agents.api.auth import NO_KEY
from agents.api.mcp import views as mcp
from agents.runtime.inbox import MAX_TEXT
from console.access import public
from console.errors import Outage

# No documentation page: it would load from a CDN. The document itself is at openapi.json.
api = NinjaAPI(
    title="Keepword", version="1", urls_namespace="api", docs_url=None, openapi_url="/api/v1/openapi.json"
)
api.add_router("/api/v1", messages.router)
api.add_router("/containers", containers.router)  # Where operators' scripts already look for it.


@api.exception_handler(AuthenticationError)
def no_key(request: HttpRequest, _error: Exception) -> HttpResponse:
    response = api.create_response(request, {"detail": NO_KEY}, status=401)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(ValidationError)
def bad_fields(request: HttpRequest, error: ValidationError) -> HttpResponse:
    faults = "; ".join(f"{str(each['loc'][-1])[:50]}: {each['msg']}" for each in error.errors[:10])
    return api.create_response(request, {"detail": faults}, status=422)


@api.exception_handler(RequestDataTooBig)
def too_large(request: HttpRequest, _error: Exception) -> HttpResponse:
    detail = f"The body is too large. A message can be {MAX_TEXT:,} characters long at most."
    return api.create_response(request, {"detail": detail}, status=413)


@api.exception_handler(OperationalError)
def no_database(request: HttpRequest, _error: Exception) -> HttpResponse:
    detail = "The database does not answer. Send the same request again shortly."
    response = api.create_response(request, {"detail": detail}, status=503)
    response["Retry-After"] = "5"
    return response


@api.exception_handler(Outage)
def outage(request: HttpRequest, error: Outage) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=503)


@public
@csrf_exempt
def no_route(request: HttpRequest) -> HttpResponse:
    return api.create_response(
        request, {"detail": "No such route. /api/v1/openapi.json lists them."}, status=404
    )


urlpatterns = [
    path("", api.urls),
    re_path("^mcp/(?P<agent>[^/]+)/?$", mcp.endpoint, name="mcp"),
    re_path("^(?:api/v1|containers)/", no_route, name="api-no-route"),
]
