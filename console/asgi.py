"""The web application, behind a limit on the size of requests."""

import os
import warnings
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from django.core.asgi import get_asgi_application

# The largest upload, and room for the rest of its form. Django stores a whole body before any view runs.
MAX_REQUEST_BYTES = 52 * 1024 * 1024
TOO_LARGE = b"This request is too large. Files may have up to 50 MB: split it, and send the parts."

Message = Mapping[str, Any]

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
# WhiteNoise streams small static files synchronously, and reads them in place instead of collected.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
django_application = get_asgi_application()


async def application(
    scope: dict[str, Any],
    receive: Callable[[], Awaitable[Message]],
    send: Callable[[Message], Awaitable[None]],
) -> None:
    declared = int(dict(scope.get("headers", ())).get(b"content-length", 0))
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        if declared <= MAX_REQUEST_BYTES:
            message = await receive()
            received += len(message.get("body", b""))
            if received <= MAX_REQUEST_BYTES:
                return message
        headers = [(b"content-type", b"text/plain"), (b"connection", b"close")]
        await send({"type": "http.response.start", "status": 413, "headers": headers})
        await send({"type": "http.response.body", "body": TOO_LARGE})
        return {"type": "http.disconnect"}

    await django_application(scope, receive_within_limit, send)
