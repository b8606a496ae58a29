"""What an outside agent needs in order to connect."""

import json

from django.conf import settings
from django.urls import reverse

from agents.models import Agent

KEY_PLACEHOLDER = "YOUR_API_KEY"


def address_of(agent: Agent) -> str:
    """It names a customer, so that no key speaks as staff through it."""
    return f"{settings.PUBLIC_URL}{reverse('mcp', args=[agent.full_name])}?customer=CUSTOMER_ID"


def openclaw_lines(agent: Agent) -> str:
    server = {
        "url": address_of(agent),
        "transport": "streamable-http",  # Without it, OpenClaw tries SSE.
        "headers": {"Authorization": f"Bearer {KEY_PLACEHOLDER}"},
    }
    return json.dumps({"mcp": {"servers": {agent.full_name: server}}}, indent=2)
