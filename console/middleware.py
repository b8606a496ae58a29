"""Middleware for proxies, security headers and outages."""

import logging
from collections.abc import Callable
from functools import lru_cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponsePermanentRedirect
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from console.errors import Outage
from console.translation import localize

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

PROBES = ("/healthz", "/metrics")

Handler = Callable[[HttpRequest], HttpResponse]

log = logging.getLogger(__name__)


def behind_proxy(get_response: Handler) -> Handler:
    """Redirect proxied HTTP to HTTPS, let probes use any host name, and warn of an untrusted proxy.

    Uvicorn has already taken the scheme and the client's address from a trusted proxy's headers.
    """

    def handle(request: HttpRequest) -> HttpResponse:
        forwarded = request.META.get("HTTP_X_FORWARDED_PROTO")
        if request.path in PROBES:  # They come from inside, to whatever name or address this process has.
            request.META["HTTP_HOST"] = "localhost"
        elif forwarded == "http" and settings.PUBLIC_URL.startswith("https:"):
            address = settings.PUBLIC_URL + request.get_full_path()
            return HttpResponsePermanentRedirect(address, preserve_request=True)
        elif forwarded == "https" and not request.is_secure():
            _warn_once_about(request.META.get("REMOTE_ADDR", ""))
        return get_response(request)

    return handle


@lru_cache
def _warn_once_about(proxy: str) -> None:
    log.warning(
        "Forwarded headers from %s are ignored, so its clients share one address's limits. "
        "If it is your proxy, add it to KEEPWORD_TRUSTED_PROXIES.",
        proxy,
    )


def add_security_headers(get_response: Handler) -> Handler:
    """Add the content security policy and `no-store`, and refuse addresses with a NUL character."""

    def handle(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            # PostgreSQL cannot compare such text.
            return HttpResponseBadRequest("The address holds a NUL character.", content_type="text/plain")
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return handle


class ExplainOutages(MiddlewareMixin):
    """Turns an `Outage` into a 503 response that shows its message."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Outage):
            return None
        if request.headers.get("HX-Request"):
            return HttpResponse(localize(error), "text/plain", status=503)
        return render(request, "503.html", {"outage": error}, status=503)
