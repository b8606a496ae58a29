"""Hands a file to the browser."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header


def download(name: str, data: bytes, kind: str) -> HttpResponse:
    return HttpResponse(data, kind, headers={"Content-Disposition": content_disposition_header(True, name)})
