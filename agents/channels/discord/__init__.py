"""The Discord channel: its settings and its test. Only a process that connects a bot loads discord.py."""

import re
from contextlib import AbstractAsyncContextManager
from typing import Any

import httpx2
from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from agents.base.outgoing import Part
from agents.channels import formatting, splitting
from agents.channels.base import ListField, SecretPrompt
from agents.channels.parts import Capabilities
from agents.channels.persistent import OpenConnection, PersistentChannel, StatusCallback
from agents.models import Link, Turn
from console import outbound
from console.database import release_connection
from console.errors import Refusal
from console.text import N_

MAX_IDS = 500
# The Message Content flags of a verified application, and of a smaller one.
CONTENT_INTENT = 1 << 18 | 1 << 19
# View, send, embed links, attach files, read history, send in threads.
PERMISSIONS = 1 << 10 | 1 << 11 | 1 << 14 | 1 << 15 | 1 << 16 | 1 << 38
BAD_TOKEN = N_(
    "Discord refused the bot token. In Discord’s Developer Portal, open the application’s Bot page, "
    "choose Reset Token, and enter the new one under Edit."
)
NO_INTENT = N_(
    "The bot may not read messages. In Discord’s Developer Portal, open the application’s Bot page and "
    "switch on Message Content Intent. Then choose Test."
)
UNREACHED = N_("Discord could not be reached. Check this server’s network.")


def _get_json(path: str, token: str) -> dict[str, Any]:
    headers = {"Authorization": f"Bot {token}", "User-Agent": f"DiscordBot ({settings.PUBLIC_URL}, 1)"}
    try:
        response = outbound.client(trusted=True).get(f"{CHANNEL.address}/{path}", headers=headers, timeout=10)
        if response.status_code == 401:
            raise Refusal(BAD_TOKEN)
        if not response.is_success:
            raise Refusal(f"Discord answered with status {response.status_code}. Try again in a minute.")
        return dict(response.json())
    except (httpx2.HTTPError, ValueError, TypeError):
        raise Refusal(UNREACHED) from None


def _clean_id(typed: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]{16,19}", typed):
        raise forms.ValidationError(
            N_(
                f"“{typed[:40]}” is not an id, which has 17 to 20 digits. With Developer Mode on in "
                "Discord’s "
                "settings, right-click a person or a server and choose Copy ID."
            )
        )
    return typed


class DiscordForm(forms.Form):
    staff = ListField(
        _clean_id,
        most=MAX_IDS,
        label=_("Staff"),
        help_text=_(
            "User ids, one on each line. They get every tool that the policy allows, and can confirm "
            "their own risky commands. Everyone else is a customer."
        ),
    )
    users = ListField(
        _clean_id,
        most=MAX_IDS,
        label=_("Allowed users"),
        help_text=_("User ids, besides staff. Empty allows everyone."),
    )
    servers = ListField(
        _clean_id,
        most=MAX_IDS,
        label=_("Allowed servers"),
        help_text=_("Server ids. Empty allows every server that the bot is in."),
    )
    direct = forms.BooleanField(label=_("Answer direct messages"), required=False, initial=True)
    unmentioned = forms.BooleanField(
        label=_("Answer in servers without being mentioned"),
        required=False,
        help_text=_("Otherwise it answers mentions and replies, and goes on in a thread once asked there."),
    )


class Discord(PersistentChannel):
    kind = "discord"
    label = "Discord"
    icon = "messages-square"
    about = N_("A bot of your own answers direct messages, mentions and threads.")
    form = DiscordForm
    secrets = {
        "secret": SecretPrompt(
            N_("Bot token"),
            N_(
                "From the Bot page of your application in Discord’s Developer Portal. "
                "Switch on Message Content Intent there too."
            ),
        )
    }
    extras = "agents/channels/discord.html"
    capabilities = Capabilities(
        2000, markup=formatting.DISCORD, longest_with_buttons=2000, cards_per_message=4, is_free=True
    )

    @property
    def address(self) -> str:
        return f"{settings.DISCORD_URL or 'https://discord.com'}/api/v10"

    def test(self, link: Link) -> str:
        token = self.secrets_of(link)["secret"]
        release_connection()
        bot, application = _get_json("users/@me", token), _get_json("oauth2/applications/@me", token)
        if not application.get("flags", 0) & CONTENT_INTENT:
            raise Refusal(NO_INTENT)
        return N_(f"Discord accepts the token of {bot.get('username')}, which may read messages.")

    def parts(self, turn: Turn) -> list[Part]:
        if not turn.delivery.is_verbatim:
            return super().parts(turn)
        texts = splitting.split(turn.reply.text, self.capabilities.longest)
        return [Part(turn.conversation.name, text, f"{turn.uid} {n}") for n, text in enumerate(texts)]

    def extras_context(self, link: Link) -> dict[str, object]:
        query = f"client_id={link.account_id}&scope=bot&permissions={PERMISSIONS}"
        return {"invitation": link.account_id and f"https://discord.com/oauth2/authorize?{query}"}

    def open(self, link: Link, report: StatusCallback) -> AbstractAsyncContextManager[OpenConnection]:
        from agents.channels.discord.bot import open_bot

        return open_bot(link, self.secrets_of(link)["secret"], report)


CHANNEL = Discord()
