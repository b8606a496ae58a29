"""Reads what was written on Discord while the bot had no session."""

import asyncio
import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

import aiohttp
import discord
from django.utils import timezone

from agents.models import Link

NETWORK_ERRORS = (discord.HTTPException, aiohttp.ClientError, OSError)
MAX_AGE = timedelta(hours=24)
MAX_PLACES = 200  # Of direct messages, and again of channels and threads: the most recently active.
MAX_HISTORY = 300  # The latest messages of each.
AT_ONCE = 5
RETRY_SECONDS = (1, 5, 0)  # After each failure. Meanwhile, new messages wait.

Place = discord.TextChannel | discord.Thread | discord.PartialMessageable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gap:
    since: datetime
    until: datetime
    direct: list[int]  # The channels of those who have written before. Discord lists none to a bot.


def find_gap(link_id: int) -> Gap | None:
    if not (link := Link.objects.filter(pk=link_id, enabled=True).first()):
        return None
    now = timezone.now()
    known = link.agent.conversations.filter(channel=link.kind, is_group=False, name__regex=r"^[0-9]+$")
    names = known.order_by("-active_at").values_list("name", flat=True)[:MAX_PLACES]
    return Gap(max(link.read_until, now - MAX_AGE), now, [*map(int, {*names})])


async def read(bot: discord.Client, gap: Gap) -> list[discord.Message]:
    """Return the messages of a gap, oldest first, from every place that the bot may read."""
    first, slots = discord.utils.time_snowflake(gap.since), asyncio.Semaphore(AT_ONCE)
    rooms: list[discord.TextChannel | discord.Thread] = []
    for guild in bot.guilds:
        rooms += [*guild.text_channels, *guild.threads]
    rooms.sort(key=lambda room: room.last_message_id or 0, reverse=True)
    places: list[Place] = [room for room in rooms[:MAX_PLACES] if (room.last_message_id or 0) >= first]
    places += map(bot.get_partial_messageable, gap.direct)

    async def read_one(place: Place) -> list[discord.Message]:
        async with slots:
            return [] if bot.is_closed() else await _latest(place, discord.Object(first - 1), gap.until)

    found = await asyncio.gather(*map(read_one, places))
    return sorted((message for each in found for message in each), key=lambda message: message.id)


async def _latest(place: Place, after: discord.Object, before: datetime) -> list[discord.Message]:
    for pause in RETRY_SECONDS:
        try:
            pages = place.history(limit=MAX_HISTORY, after=after, before=before, oldest_first=False)
            return [each async for each in pages]
        except (discord.Forbidden, discord.NotFound):
            return []
        except NETWORK_ERRORS:
            await asyncio.sleep(pause)
    log.warning("Discord did not give a channel's history, so what was written there meanwhile is unanswered")
    return []
