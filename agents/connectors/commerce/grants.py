"""A seller's consent on a marketplace: it is pasted once, and its refresh token is kept from then on."""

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

REFRESH, SPENT = "(refresh token)", "(spent grant)"  # Among the credentials.
CODE = "code"


class GrantField(SecretField):
    def __init__(self, help_text: str) -> None:
        super().__init__(label="Authorisation code or refresh token", help_text=help_text)

    def to_python(self, value: Any) -> str:
        """The whole address that the seller was sent back to will do."""
        pasted = str(super().to_python(value))
        found = re.search(r"[?&]code=([^&#]+)", pasted)
        return unquote(found[1]) if found else pasted


def grant_kind_field() -> forms.ChoiceField:
    choices = [(CODE, "An authorisation code"), ("refresh", "A refresh token that no other program uses")]
    return forms.ChoiceField(label="What you pasted is", choices=choices, initial=CODE)


def redeem(connector: Connector, ask: Callable[[bool, str], Tokens]) -> Tokens:
    """`ask` is given whether it is a code, and the code or refresh token. It keeps the next as `REFRESH`."""
    credentials = connector.credentials
    grant = credentials["grant"]
    is_new = credentials.get(SPENT) != grant
    try:
        tokens = ask(
            is_new and connector.settings["grant_kind"] == CODE, grant if is_new else credentials[REFRESH]
        )
    except (Throttled, Unreachable):
        raise
    except Rejected as refusal:
        advice = "If the keys are right, have the seller authorise the app again, and paste the new code."
        raise Broken(f"Signing in failed. {refusal} {advice}", refusal.code) from None
    return replace(tokens, keep={**tokens.keep, SPENT: grant})
