"""Translates between discord.py's messages and Keepword's."""

import hashlib
import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import discord

from agents.base.attachments import Attachment, AttachmentKind
from agents.base.outgoing import Card, Part
from agents.channels.discord.inbound import IncomingMessage
from agents.channels.formatting import escape_markdown

MAX_TITLE = 128  # Discord allows 256, and escaping can double it.
MAX_DETAIL = 400
WAVE = "👋"  # What a bare mention says.


def to_incoming(message: discord.Message, bot: discord.ClientUser) -> IncomingMessage:
    channel, guild = message.channel, message.guild
    role = guild and guild.self_role  # Discord suggests this role under the bot's own name.
    bot_mention = re.compile(rf"<@!?{bot.id}>" + (f"|<@&{role.id}>" if role else ""))
    answered = message.reference and message.reference.resolved
    addressed = {*message.mentions, *([answered.author] if isinstance(answered, discord.Message) else [])}
    text, attachments = bot_mention.sub("", message.content).replace("\0", "").strip(), [*_attached(message)]
    return IncomingMessage(
        id=str(message.id),
        at=message.created_at,
        place=str(channel.id),
        # The library may not know the server yet, but that does not make this a direct message.
        server=str(guild.id if guild else getattr(channel, "guild_id", None) or ""),
        author=str(message.author.id),
        author_name=message.author.name,
        text=text if text or attachments else WAVE,
        attachments=tuple(attachments),
        in_thread=isinstance(channel, discord.Thread),
        to_bot=bot in addressed or bool(bot_mention.search(message.content)),
        to_others=bool(addressed or message.raw_role_mentions),
    )


def to_fields(part: Part) -> dict[str, Any]:
    """Return the arguments with which to send a part. Its files can be read only once."""
    fields: dict[str, Any] = {"nonce": hashlib.sha256(part.key.encode()).hexdigest()[:25]}
    if part.cards:
        named = {f"card-{number}.png": card for number, card in enumerate(part.cards)}
        files = [discord.File(BytesIO(card.picture), name) for name, card in named.items() if card.picture]
        return fields | {"embeds": [_embed(card, name) for name, card in named.items()], "files": files}
    if part.buttons:
        fields["view"] = view = discord.ui.View()
        for number, each in enumerate(part.buttons):
            style = discord.ButtonStyle.secondary if number else discord.ButtonStyle.primary
            view.add_item(discord.ui.Button(style=style, label=each.label, custom_id=each.payload))
        view.stop()  # The library need not remember it: presses are read by their payload, after any restart.
    return fields | {"content": part.text}


def _attached(message: discord.Message) -> Iterator[Attachment]:
    for each in message.attachments:
        match (each.content_type or "").partition("/")[0]:
            case "image":
                yield Attachment(AttachmentKind.PHOTO, each.url)
            case "audio":
                yield Attachment(AttachmentKind.VOICE)
            case _:
                yield Attachment(AttachmentKind.FILE)
    yield from (Attachment(AttachmentKind.STICKER) for _ in message.stickers)
    if not (message.content or message.attachments or message.stickers):  # A poll, or a forwarded message.
        yield Attachment(AttachmentKind.FILE)


def _embed(card: Card, filename: str) -> discord.Embed:
    title, detail = escape_markdown(card.title[:MAX_TITLE]), escape_markdown(card.detail[:MAX_DETAIL])
    # Discord refuses a whole message whose embed leads to an address such as localhost.
    link = card.link if card.link.startswith("https://") else None
    embed = discord.Embed(title=title, description=detail, url=link)
    if card.picture:
        return embed.set_image(url=f"attachment://{filename}")
    return embed.set_thumbnail(url=card.picture_url) if card.picture_url.startswith("https://") else embed
