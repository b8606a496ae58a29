"""The ASGI application: Django, behind a limit on the size of requests."""

import asyncio
import os
import warnings

from asgiref.typing import ASGIReceiveCallable, ASGIReceiveEvent, ASGISendCallable, HTTPScope
from django.core.asgi import get_asgi_application

# The largest upload, and room for the rest of its form. Django stores a whole body before any view runs.
MAX_REQUEST_BYTES = 52 * 1024 * 1024
TOO_LARGE = b"This request is too large. Files may have up to 50 MB: split it, and send the parts."

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
# WhiteNoise streams small static files synchronously.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
django_application = get_asgi_application()


async def application(scope: HTTPScope, receive: ASGIReceiveCallable, send: ASGISendCallable) -> None:
    declared = int(dict(scope.get("headers", ())).get(b"content-length", 0))
    received, is_complete = 0, False

    async def receive_within_limit() -> ASGIReceiveEvent:
        nonlocal received, is_complete
        if is_complete and scope["method"] == "POST":
            # A second click drops the connection, and Django would then cancel the rest of the request:
            # the change would be made, but its response not stored. Django ends this wait once it responds.
            await asyncio.Future()
        if declared <= MAX_REQUEST_BYTES:
            event = await receive()
            received += len(event.get("body", b"")) if event["type"] == "http.request" else 0
            if received <= MAX_REQUEST_BYTES:
                is_complete = event["type"] == "http.request" and not event.get("more_body")
                return event
        headers = [(b"content-type", b"text/plain"), (b"connection", b"close")]
        await send({"type": "http.response.start", "status": 413, "headers": headers, "trailers": False})
        await send({"type": "http.response.body", "body": TOO_LARGE, "more_body": False})
        return {"type": "http.disconnect"}

    await django_application(scope, receive_within_limit, send)
