"""Signs in to a marketplace with the seller's OAuth grant, which is pasted once and then refreshed."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from django import forms

from agents.connectors.base import Connector
from agents.connectors.errors import Broken, Rejected, Throttled, Unreachable
from agents.connectors.fields import SecretField
from agents.connectors.tokens import Tokens

REFRESH, SPENT = "(refresh token)", "(spent grant)"  # Keys in the connection's credentials.
CODE = "code"


class GrantField(SecretField):
    def __init__(self, help_text: str) -> None:
        super().__init__(label="Authorisation code or refresh token", help_text=help_text)

    def to_python(self, value: Any) -> str:
        """Accept the code itself, or the whole address that the seller was redirected to."""
        pasted = str(super().to_python(value))
        found = re.search(r"[?&]code=([^&#]+)", pasted)
        return unquote(found[1]) if found else pasted


def grant_kind_field() -> forms.ChoiceField:
    choices = [(CODE, "An authorisation code"), ("refresh", "A refresh token that no other program uses")]
    return forms.ChoiceField(label="What you pasted is", choices=choices, initial=CODE)


def redeem(connector: Connector, request_tokens: Callable[[bool, str], Tokens]) -> Tokens:
    """Get tokens with the pasted grant if it is unused, or else with the stored refresh token.

    `request_tokens(is_code, value)` calls the provider with an authorisation code or a refresh token. It must
    return the next refresh token in `Tokens.keep`, under `REFRESH`.
    """
    credentials = connector.credentials
    grant = credentials["grant"]
    is_new = credentials.get(SPENT) != grant
    try:
        tokens = request_tokens(
            is_new and connector.settings["grant_kind"] == CODE, grant if is_new else credentials[REFRESH]
        )
    except (Throttled, Unreachable):
        raise
    except Rejected as refusal:
        advice = "If the keys are right, have the seller authorise the app again, and paste the new code."
        raise Broken(f"Signing in failed. {refusal} {advice}", refusal.code) from None
    return replace(tokens, keep={**tokens.keep, SPENT: grant})
