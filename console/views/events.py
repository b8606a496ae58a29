"""The stream of server-sent events that tells an open page to refresh its live regions."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import ExitStack, suppress

from django.http import StreamingHttpResponse

from console import live
from console.access import MEMBERS, MERCHANTS, ShopRequest, shop_view, shops_with_role
from console.database import release_connection

MAX_TOPICS = 20
KEEP_ALIVE_SECONDS = 20


@shop_view(MEMBERS)
def events(request: ShopRequest) -> StreamingHttpResponse:
    """Stream a shop's events, and with `shops=all` those of each shop whose conversations the user sees."""
    shop_ids = {request.shop.pk}
    if request.GET.get("shops") == "all":
        shop_ids.update(shops_with_role(request.user, MERCHANTS).values_list("pk", flat=True))
    stream = changes(shop_ids, request.GET.getlist("topic")[:MAX_TOPICS])
    release_connection()
    return StreamingHttpResponse(
        stream, content_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
    )


async def changes(shop_ids: Iterable[int], topics: list[str]) -> AsyncGenerator[str]:
    """Yield a server-sent event whenever one of the topics is published, and comments in between."""
    loop, changed = asyncio.get_running_loop(), asyncio.Event()
    with ExitStack() as subscriptions:
        for shop_id in shop_ids:
            subscriptions.enter_context(
                live.subscribe(shop_id, topics, lambda: loop.call_soon_threadsafe(changed.set))
            )
        # The first event covers whatever changed between drawing the page and subscribing.
        yield "retry: 1000\ndata: changed\n\n"
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), KEEP_ALIVE_SECONDS)
            message = "data: changed\n\n" if changed.is_set() else ": still here\n\n"
            changed.clear()
            yield message
