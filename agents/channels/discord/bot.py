"""One bot's connection to Discord, through discord.py.

Its HTTP client reads no proxy or password from the machine.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from typing import TypeVar

import discord
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.utils import timezone
from yarl import URL

from agents.base.outgoing import Part, SendError
from agents.channels.discord import BAD_TOKEN, CHANNEL, NO_INTENT, UNREACHED, history, inbound, messages
from agents.channels.discord.history import MAX_HISTORY, NETWORK_ERRORS
from agents.channels.persistent import Account, OpenConnection, StatusCallback, in_thread
from agents.models import Link
from console.errors import Refusal
from console.text import N_

INTENTS = discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=True)
USER_MESSAGE_TYPES = (discord.MessageType.default, discord.MessageType.reply)
NONCE_LIFE = timedelta(minutes=1)  # Discord promises "a few minutes".
SERVERS_WAIT_SECONDS = 2.0  # A new session describes its servers one by one, and marks no end.
DATABASE_PAUSE_SECONDS = 2
AUTHENTICATION_FAILED = 4004
REFUSALS = {
    10003: N_("The Discord channel or thread no longer exists."),
    50001: N_("The bot can no longer see that Discord channel. Let it in again."),
    50007: N_("This person does not accept the bot’s direct messages. They may have blocked it."),
    50013: N_("The bot may not write there. Give it Send Messages and Read Message History in Discord."),
    50278: N_("This person no longer shares a server with the bot, so Discord lets it send them nothing."),
}

T = TypeVar("T")

discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


@asynccontextmanager
async def open_bot(link: Link, token: str, report: StatusCallback) -> AsyncIterator[OpenConnection]:
    """Sign a bot in. Raises as `PersistentChannel.open` says."""
    discord.http.Route.BASE = CHANNEL.address
    if settings.DISCORD_URL:
        gateway = f"ws{settings.DISCORD_URL.removeprefix('http')}/gateway"
        discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = URL(gateway)
    try:
        async with Bot(link.pk, report) as bot:
            await bot.login(token)
            yield bot
    except discord.LoginFailure:
        raise Refusal(BAD_TOKEN) from None
    except discord.PrivilegedIntentsRequired:
        raise Refusal(NO_INTENT) from None
    except discord.ConnectionClosed as closed:
        if closed.code == AUTHENTICATION_FAILED:
            raise Refusal(BAD_TOKEN) from None
        raise Refusal(f"Discord closed the connection with code {closed.code}. Choose Test.") from None
    except NETWORK_ERRORS:
        raise ConnectionError(N_(f"{UNREACHED} Keepword keeps trying.")) from None


class Bot(discord.Client):
    def __init__(self, link_id: int, report: StatusCallback) -> None:
        super().__init__(
            intents=INTENTS,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            guild_ready_timeout=SERVERS_WAIT_SECONDS,
        )
        self._link_id, self._report = link_id, report
        self._in_order = asyncio.Lock()  # The library runs each event as a task of its own.
        self._servers_known = asyncio.Event()
        self._caught_up: set[int] = set()  # The latest of these may come over the gateway too.

    async def listen(self) -> None:
        try:
            await self.connect()
        except AttributeError:  # The library tries to resume even a first connection that never opened.
            if self.ws is not None:
                raise
            raise ConnectionError from None
        finally:
            self._servers_known.set()

    async def on_connect(self) -> None:
        """Begin a new session by catching up, while new messages wait. A resumed one misses nothing."""
        reporting = asyncio.create_task(self.on_resumed())
        self._servers_known.clear()
        async with self._in_order:
            await self._servers_known.wait()
            if gap := await self._in_database(history.find_gap, self._link_id):
                missed = await history.read(self, gap)
                self._caught_up = {each.id for each in missed}
                for message in missed:
                    await self._receive(message)
        await reporting

    async def on_ready(self) -> None:
        self._servers_known.set()

    async def on_resumed(self) -> None:
        assert self.user
        await self._report(Account(str(self.application_id), self.user.name))

    async def on_disconnect(self) -> None:
        await self._report(None)

    async def on_message(self, message: discord.Message) -> None:
        async with self._in_order:
            if message.id not in self._caught_up:
                await self._receive(message)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if interaction.type is not discord.InteractionType.component:
            return
        with suppress(*NETWORK_ERRORS):  # Discord shows a failure unless it hears within three seconds.
            await interaction.response.defer()
        origin = inbound.Origin(
            str(interaction.channel_id), str(interaction.guild_id or ""), str(interaction.user.id)
        )
        payload = str(dict[str, object](interaction.data or {}).get("custom_id"))
        async with self._in_order:
            await self._in_database(inbound.press, self._link_id, origin, payload)

    async def send(self, part: Part) -> str:
        channel = self.get_partial_messageable(int(part.place))
        try:
            if part.answers:
                with suppress(discord.Forbidden):  # Replying takes a permission that writing does not.
                    asked = channel.get_partial_message(int(part.answers))
                    reference = asked.to_reference(fail_if_not_exists=False)
                    return str((await channel.send(**messages.to_fields(part), reference=reference)).id)
            return str((await channel.send(**messages.to_fields(part))).id)
        except NETWORK_ERRORS as error:
            raise _to_send_error(error) from None

    async def has_arrived(self, part: Part, since: datetime) -> bool:
        """Whether a part that may have been sent is already in the channel's history.

        While Discord remembers the nonce, this returns False without looking, since resending is harmless.
        """
        if timezone.now() - since < NONCE_LIFE:
            return False
        channel = self.get_partial_messageable(int(part.place))
        try:
            async for each in channel.history(limit=MAX_HISTORY, after=since):
                answers = str(each.reference.message_id) if each.reference else ""
                if each.author == self.user and (each.content, answers) == (part.text.strip(), part.answers):
                    return True
        except discord.Forbidden:
            return False
        except NETWORK_ERRORS as error:
            raise _to_send_error(error) from None
        return False

    async def show_typing(self, place: str) -> None:
        with suppress(ValueError, *NETWORK_ERRORS):
            await self.get_partial_messageable(int(place)).typing()

    async def _receive(self, message: discord.Message) -> None:
        if message.author.bot or message.webhook_id or message.type not in USER_MESSAGE_TYPES:
            return
        assert self.user
        incoming = messages.to_incoming(message, self.user)
        if notice := await self._in_database(inbound.receive, self._link_id, incoming):
            with suppress(SendError):
                await self.send(Part(incoming.place, notice, incoming.id, incoming.server and incoming.id))

    async def _in_database(self, work: Callable[..., T], *arguments: object) -> T | None:
        """Do database work, retrying while the database is down. Returns None if the bot closes first."""
        while not self.is_closed():
            try:
                return await in_thread(work, *arguments)
            except (OperationalError, InterfaceError):
                await asyncio.sleep(DATABASE_PAUSE_SECONDS)
        return None


def _to_send_error(error: Exception) -> SendError:
    """Word a failure. Each leaves its part in doubt, which costs nothing, since Discord can be asked."""
    if not isinstance(error, discord.HTTPException):
        return SendError(UNREACHED, is_in_doubt=True)
    if error.status == 401:
        return SendError(BAD_TOKEN, is_in_doubt=True)
    reason = REFUSALS.get(error.code, N_(f"Discord answered with status {error.status} (code {error.code})."))
    return SendError(reason, is_final=error.status < 500 and error.status != 429, is_in_doubt=True)
