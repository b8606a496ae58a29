"""One bot's connection to Discord, through discord.py.

Its HTTP client reads no proxy or password from the machine.
"""

import asyncio
import hashlib
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta

import aiohttp
import discord
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.utils import timezone
from yarl import URL

from agents.base.outgoing import Part, SendError
from agents.channels.discord import BAD_TOKEN, CHANNEL, NO_INTENT, UNREACHED
from agents.channels.discord.inbound import IncomingMessage, receive
from agents.channels.persistent import Account, OpenConnection, StatusCallback, in_thread
from agents.models import Link
from console.errors import Refusal
from console.text import N_

INTENTS = discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=True)
USER_MESSAGE_TYPES = (discord.MessageType.default, discord.MessageType.reply)
NETWORK_ERRORS = (discord.HTTPException, aiohttp.ClientError, OSError)
NONCE_LIFE = timedelta(minutes=1)  # Discord promises "a few minutes".
MAX_HISTORY = 300
DATABASE_PAUSE_SECONDS = 2
AUTHENTICATION_FAILED = 4004
REFUSALS = {
    10003: N_("The Discord channel or thread no longer exists."),
    50001: N_("The bot can no longer see that Discord channel. Let it in again."),
    50007: N_("This person does not accept the bot’s direct messages. They may have blocked it."),
    50013: N_("The bot may not write there. Give it Send Messages and Read Message History in Discord."),
    50278: N_("This person no longer shares a server with the bot, so Discord lets it send them nothing."),
}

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
        super().__init__(intents=INTENTS, allowed_mentions=discord.AllowedMentions.none(), max_messages=None)
        self._link_id, self._report = link_id, report
        self._in_order = asyncio.Lock()  # The library runs each event as a task of its own.

    async def listen(self) -> None:
        try:
            await self.connect()
        except AttributeError:  # The library tries to resume even a first connection that never opened.
            if self.ws is not None:
                raise
            raise ConnectionError from None

    async def on_connect(self) -> None:
        assert self.user
        await self._report(Account(str(self.application_id), self.user.name))

    async def on_resumed(self) -> None:
        await self.on_connect()

    async def on_disconnect(self) -> None:
        await self._report(None)

    async def on_message(self, message: discord.Message) -> None:
        if message.author.bot or message.webhook_id or message.type not in USER_MESSAGE_TYPES:
            return
        incoming = self._to_incoming(message)
        if answer := await self._store(incoming):
            answers = incoming.id if incoming.server else ""
            with suppress(SendError):
                await self.send(Part(incoming.place, answer, incoming.id, answers))

    async def send(self, part: Part) -> str:
        channel = self.get_partial_messageable(int(part.place))
        nonce = hashlib.sha256(part.key.encode()).hexdigest()[:25]
        try:
            if part.answers:
                with suppress(discord.Forbidden):  # Replying takes a permission that writing does not.
                    asked = channel.get_partial_message(int(part.answers))
                    reference = asked.to_reference(fail_if_not_exists=False)
                    return str((await channel.send(part.text, nonce=nonce, reference=reference)).id)
            return str((await channel.send(part.text, nonce=nonce)).id)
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

    async def _store(self, incoming: IncomingMessage) -> str:
        """Store a message, retrying while the database is down, since Discord will not send it again."""
        async with self._in_order:
            while not self.is_closed():
                try:
                    return await in_thread(receive, self._link_id, incoming)
                except (OperationalError, InterfaceError):
                    await asyncio.sleep(DATABASE_PAUSE_SECONDS)
        return ""

    def _to_incoming(self, message: discord.Message) -> IncomingMessage:
        assert self.user
        channel, guild = message.channel, message.guild
        role = guild and guild.self_role  # Discord suggests this role under the bot's own name.
        bot_mention = re.compile(rf"<@!?{self.user.id}>" + (f"|<@&{role.id}>" if role else ""))
        answered = message.reference and message.reference.resolved
        addressed = {*message.mentions, *([answered.author] if isinstance(answered, discord.Message) else [])}
        return IncomingMessage(
            id=str(message.id),
            place=str(channel.id),
            # The library may not know the server yet, but that does not make this a direct message.
            server=str(guild.id if guild else getattr(channel, "guild_id", "")),
            author=str(message.author.id),
            author_name=message.author.name,
            text=bot_mention.sub("", message.content).replace("\0", "").strip(),
            in_thread=isinstance(channel, discord.Thread),
            to_bot=self.user in addressed or bool(bot_mention.search(message.content)),
            to_others=bool(addressed or message.raw_role_mentions),
        )


def _to_send_error(error: Exception) -> SendError:
    """Word a failure. Each leaves its part in doubt, which costs nothing, since Discord can be asked."""
    if not isinstance(error, discord.HTTPException):
        return SendError(UNREACHED, is_in_doubt=True)
    if error.status == 401:
        return SendError(BAD_TOKEN, is_in_doubt=True)
    reason = REFUSALS.get(error.code, N_(f"Discord answered with status {error.status} (code {error.code})."))
    return SendError(reason, is_final=error.status < 500 and error.status != 429, is_in_doubt=True)
