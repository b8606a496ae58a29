"""Sends a link's due replies over its open connection, and shows "typing" where a turn is running."""

import asyncio
import logging
import time
from contextlib import suppress
from uuid import UUID

from django.db import DatabaseError

from agents.base.outgoing import SendError
from agents.channels.persistent import OpenConnection, in_thread
from agents.models import Link, Turn
from agents.runtime import deliveries
from agents.runtime.deliveries import Attempt
from console import live

POLL_SECONDS = 2.0  # Polling is only for retries that fall due. New replies are announced.
TYPING_SECONDS = 8
SEND_SECONDS = 60

log = logging.getLogger(__name__)


class Sender:
    def __init__(self, link: Link, lease: UUID, connection: OpenConnection) -> None:
        self.link, self.lease, self.connection = link, lease, connection
        self.changed = asyncio.Event()
        # The places being sent to. Each gets one reply at a time, so that a group's do not interleave.
        self.busy: set[str] = set()
        self.typed_at: dict[str, float] = {}

    async def run(self) -> None:
        loop, shop_id = asyncio.get_running_loop(), self.link.agent.shop_id
        with live.subscribe(shop_id, ["conversations"], lambda: loop.call_soon_threadsafe(self.changed.set)):
            async with asyncio.TaskGroup() as tasks:
                while True:
                    self.changed.clear()
                    with suppress(DatabaseError):  # The runner logs it.
                        await self._start_due_work(tasks)
                    with suppress(TimeoutError):
                        async with asyncio.timeout(POLL_SECONDS):
                            await self.changed.wait()

    async def _start_due_work(self, tasks: asyncio.TaskGroup) -> None:
        busy = self.busy.copy()  # A delivery that ends during the query could still be among its rows.
        for delivery_id, place in await in_thread(deliveries.due, self.link):
            if place not in busy:
                busy.add(place)
                self.busy.add(place)
                tasks.create_task(self._deliver(delivery_id, place))
        running, now = await in_thread(self._places_with_open_turns), time.monotonic()
        self.typed_at = {place: at for place, at in self.typed_at.items() if now - at < TYPING_SECONDS}
        for place in running - self.typed_at.keys():
            self.typed_at[place] = now
            tasks.create_task(self._show_typing(place))

    async def _show_typing(self, place: str) -> None:
        with suppress(DatabaseError):
            await self.connection.show_typing(place)

    def _places_with_open_turns(self) -> set[str]:
        turns = Turn.objects.filter(
            answered_at=None,
            conversation__agent=self.link.agent_id,
            conversation__channel=self.link.kind,
            conversation__taken_by="",
        )
        return set(turns.values_list("conversation__name", flat=True))

    async def _deliver(self, delivery_id: int, place: str) -> None:
        try:
            with suppress(DatabaseError):  # The delivery stays due, and its outcome is unknown.
                if error := await self._send_parts(delivery_id):
                    await in_thread(deliveries.fail, delivery_id, error)
                self.changed.set()
        finally:
            self.busy.discard(place)
            self.typed_at.pop(place, None)  # Sending a message clears the typing indicator.

    async def _send_parts(self, delivery_id: int) -> SendError | None:
        """Send a reply's remaining parts in order. Returns the error that stopped it, if any."""
        try:
            while attempt := await in_thread(deliveries.begin, delivery_id, self.link, self.lease):
                await in_thread(deliveries.succeed, attempt, await self._send(attempt))
        except SendError as error:
            return error
        except TimeoutError:
            return SendError(f"The channel did not answer within {SEND_SECONDS} seconds.", is_in_doubt=True)
        except DatabaseError:
            raise
        except Exception:  # One reply's fault must not hold up the others.
            log.exception("Delivery %s broke", delivery_id)
            return SendError("Sending broke unexpectedly. The channels log has the cause.", is_in_doubt=True)
        return None

    async def _send(self, attempt: Attempt) -> str:
        """Send a part unless an earlier attempt did, and return its id if that is known."""
        part, since = attempt.part, attempt.in_doubt_since
        try:
            async with asyncio.timeout(SEND_SECONDS):
                if since and (part.cards or await self.connection.has_arrived(part, since)):
                    return ""
                return await self.connection.send(part)
        except SendError as error:
            if part.cards and (error.is_final or error.is_in_doubt):
                log.warning("Delivery %s goes on without a card: %s", attempt.delivery_id, error)
                return ""
            raise
