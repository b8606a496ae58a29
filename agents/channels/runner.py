"""The `keepword channels` process, which keeps the connection of each persistent channel's link open.

A lease gives each link to one process, however many are running.
"""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from uuid import UUID, uuid4

from django.db import DatabaseError
from django.db.models import Q
from django.db.models.functions import Now

from agents.channels import links
from agents.channels.persistent import Account, in_thread, persistent_channels
from agents.channels.sender import Sender
from agents.models import Link
from console.errors import Refusal
from console.health import touch_heartbeat_file
from console.text import N_

LEASE_TIME = timedelta(seconds=10)
POLL_SECONDS = 1.0
END_SECONDS = 2
MAX_THREADS = 500  # Each poll and each send holds one while it waits.
FIRST_PAUSE_SECONDS = 1.0
MAX_PAUSE_SECONDS = 120  # Discord allows a bot 1,000 sign-ins a day.
REFUSED_PAUSE_SECONDS = 300
UNEXPECTED = N_("The connection broke unexpectedly. Keepword keeps trying; its channels log has the cause.")

log = logging.getLogger(__name__)


async def run(stop: asyncio.Event) -> None:
    """Claim links and keep their connections open, until `stop` is set."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MAX_THREADS))
    lease, tasks_by_link = uuid4(), dict[tuple[int, int], asyncio.Task[None]]()
    try:
        while not stop.is_set():
            try:
                claimed = {(link.pk, link.revision): link for link in await in_thread(_claim, lease)}
            except DatabaseError as error:  # Keep the connections open: a second runner would repeat nothing.
                log.warning("Channels cannot reach the database: %s", error)
            else:
                touch_heartbeat_file()
                await _cancel([tasks_by_link.pop(key) for key in tasks_by_link.keys() - claimed.keys()])
                for key in claimed.keys() - tasks_by_link.keys():
                    tasks_by_link[key] = asyncio.create_task(_LinkRunner(claimed[key], lease).keep_open())
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), POLL_SECONDS)
    finally:
        await _cancel([*tasks_by_link.values()])
    if tasks_by_link:
        with suppress(DatabaseError):
            await in_thread(Link.objects.filter(lease=lease).update, lease=None, lease_until=Now())


def _claim(lease: UUID) -> list[Link]:
    """Take or renew the lease on every link that is free or ours, and return those links."""
    wanted = Link.objects.filter(enabled=True, kind__in=persistent_channels())
    free = Q(lease=lease) | Q(lease=None) | Q(lease_until__lt=Now())
    if not wanted.filter(free).update(lease=lease, lease_until=Now() + LEASE_TIME):
        return []
    return list(wanted.filter(lease=lease).select_related("agent__shop"))


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    """Cancel tasks until they end, since Python 3.11's `wait_for` can swallow a cancellation."""
    while pending := [task for task in tasks if task.cancel()]:
        await asyncio.wait(pending, timeout=END_SECONDS)


class _LinkRunner:
    """Keeps one link connected, and reconnects with a growing pause."""

    def __init__(self, link: Link, lease: UUID) -> None:
        self.link, self.lease, self.pause = link, lease, FIRST_PAUSE_SECONDS
        self.reporting = asyncio.Lock()  # Keeps the reports of a drop and of the reconnection in order.

    async def keep_open(self) -> None:
        await self._report(None)
        while True:
            error = links.UNREACHED
            try:
                await self._connect()
            except Refusal as refusal:
                error, self.pause = str(refusal), REFUSED_PAUSE_SECONDS
            except ConnectionError as dropped:
                error = str(dropped)
            except DatabaseError:  # What was polled is not acknowledged, so it comes again.
                pass
            except Exception:  # One link's fault must not end the others.
                log.exception("The connection of link %s broke", self.link.pk)
                error = UNEXPECTED
            with suppress(DatabaseError):
                async with self.reporting:
                    await in_thread(links.mark_failed, self.link, error)
            await asyncio.sleep(self.pause)
            self.pause = min(self.pause * 2, MAX_PAUSE_SECONDS)

    async def _connect(self) -> None:
        channel = persistent_channels()[self.link.kind]
        async with channel.open(self.link, self._report) as connection:
            sender = Sender(self.link, self.lease, connection)
            both = [asyncio.create_task(connection.listen()), asyncio.create_task(sender.run())]
            try:
                ended, _ = await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
                ended.pop().result()
            finally:
                await _cancel(both)

    async def _report(self, account: Account | None) -> None:
        """Record that the link is connected as `account`, or has dropped. Waits out a database outage."""
        async with self.reporting:
            while True:
                try:
                    if account is None:
                        return await in_thread(links.mark_dropped, self.link)
                    self.pause = FIRST_PAUSE_SECONDS
                    return await in_thread(links.mark_connected, self.link, account)
                except DatabaseError:
                    await asyncio.sleep(POLL_SECONDS)
