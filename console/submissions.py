"""Makes a form act once, however often the browser sends it, and shows a new secret once.

Django masks the CSRF token afresh for each page that it renders. So the same token with the same fields is a
double click or a reload, and gets the first submission's redirect in place of a second run.
"""

import hashlib
import json
import time
from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import render
from django.utils import timezone, translation

from console.database import release_connection
from console.middleware import Handler
from console.models import Submission
from console.secrets import digest, seal, unseal

RETENTION = timedelta(hours=1)
WAIT_SECONDS = 60
POLL_SECONDS = 0.1


def deduplicate_submissions(get_response: Handler) -> Handler:
    """Middleware that answers a repeated form with the first one's redirect.

    A view redirects once it has acted, so after any other response the form may be sent again.
    """

    def handle(request: HttpRequest) -> HttpResponse:
        from_browser = request.method == "POST" and settings.CSRF_COOKIE_NAME in request.COOKIES
        token = request.POST.get("csrfmiddlewaretoken", "") if from_browser else ""
        if len(token) != CSRF_TOKEN_LENGTH:
            return get_response(request)
        fingerprint = _fingerprint(request)
        if earlier := _claim(request, digest(token), fingerprint):
            return earlier
        response, claimed = get_response(request), Submission.objects.filter(pk=fingerprint)
        if isinstance(response, HttpResponseRedirect):
            cookies = [cookie.OutputString() for cookie in response.cookies.values()]
            claimed.update(answer=seal(json.dumps([response.url, cookies]), bound_to=fingerprint))
        else:
            claimed.delete()
        return response

    return handle


def show_once(request: HttpRequest, secret: str) -> HttpResponse:
    """Redirect to the same page, whose view then gets the new key or link from `take_secret`."""
    request.session[request.path] = seal(secret, bound_to=request.path).hex()
    return HttpResponseRedirect(request.path)


def take_secret(request: HttpRequest) -> str:
    """Return what `show_once` left for this page, and forget it."""
    if "X-Live" in request.headers:  # A redraw in the background would not show it.
        return ""
    sealed = request.session.pop(request.path, "")
    return unseal(bytes.fromhex(sealed), bound_to=request.path) if sealed else ""


def _fingerprint(request: HttpRequest) -> str:
    cookies = [*map(request.COOKIES.get, (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME))]
    submitted = json.dumps([request.get_full_path(), cookies, [*request.POST.lists()]])
    fingerprint = hashlib.sha256(submitted.encode())
    for _, files in request.FILES.lists():
        for file in files:
            for chunk in file.chunks():
                fingerprint.update(chunk)
            file.seek(0)
    return fingerprint.hexdigest()


def _claim(request: HttpRequest, page: str, fingerprint: str) -> HttpResponse | None:
    """Return None if this request may run, or else the response to the one that it repeats.

    Only a page's latest submission counts, so that switching on, off and on again from one page all act.
    """
    superseded = Q(page=page, answer__isnull=False) & ~Q(pk=fingerprint)
    Submission.objects.filter(superseded | Q(sent_at__lt=timezone.now() - RETENTION)).delete()
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        first, is_new = Submission.objects.get_or_create(pk=fingerprint, defaults={"page": page})
        if is_new:
            return None
        if first.answer:
            return _replay(unseal(first.answer, bound_to=fingerprint))
        if time.monotonic() >= deadline:
            with translation.override(
                translation.get_language_from_request(request)
            ):  # No user is known yet.
                return render(request, "console/already_sent.html", status=409)
        release_connection()
        time.sleep(POLL_SECONDS)


def _replay(answer: str) -> HttpResponse:
    """Rebuild a redirect that a second click hid from the browser, with its message and sign-in cookies."""
    address, cookies = json.loads(answer)
    response = HttpResponseRedirect(address)
    for cookie in cookies:
        response.cookies.load(cookie)
    return response
