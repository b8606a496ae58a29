"""The address of Discord's REST API, a plain request to it, and the messages for its common failures."""

from typing import Any

import httpx2
from django.conf import settings

from console import outbound
from console.errors import Refusal

BAD_TOKEN = (
    "Discord refused the bot token. In Discord’s Developer Portal, open the application’s Bot page, "
    "choose Reset Token, and enter the new one under Edit."
)
NO_INTENT = (
    "The bot may not read messages. In Discord’s Developer Portal, open the application’s Bot page and "
    "switch on Message Content Intent. Then choose Test."
)
UNREACHED = "Discord could not be reached. Check this server’s network."


def api_url() -> str:
    return f"{settings.DISCORD_URL or 'https://discord.com'}/api/v10"


def get_json(path: str, token: str) -> dict[str, Any]:
    headers = {"Authorization": f"Bot {token}", "User-Agent": f"DiscordBot ({settings.PUBLIC_URL}, 1)"}
    try:
        response = outbound.client(trusted=True).get(f"{api_url()}/{path}", headers=headers, timeout=10)
        if response.status_code == 401:
            raise Refusal(BAD_TOKEN)
        if not response.is_success:
            raise Refusal(f"Discord answered with status {response.status_code}. Try again in a minute.")
        return dict(response.json())
    except (httpx2.HTTPError, ValueError, TypeError):
        raise Refusal(UNREACHED) from None
