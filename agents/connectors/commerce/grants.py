"""Signs in to a marketplace with the seller's OAuth grant, which is pasted once and then refreshed."""

import re
from abc import abstractmethod
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field

from agents.connectors.commerce.base import CommerceConnector
from agents.connectors.errors import Broken, Rejected, Throttled, Unreachable
from agents.connectors.fields import SecretField
from agents.connectors.tokens import Tokens

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

REFRESH, SPENT = "(refresh token)", "(spent grant)"  # Keys in the connection's credentials.
CODE = "code"
_KINDS = [(CODE, _("An authorisation code")), ("refresh", _("A refresh token that no other program uses"))]
KIND_FIELD = forms.ChoiceField(label=_("What you pasted is"), choices=_KINDS, initial=CODE)


class GrantField(SecretField):
    def __init__(self, help_text: "StrOrPromise") -> None:
        super().__init__(label=_("Authorisation code or refresh token"), help_text=help_text)

    def to_python(self, value: Any) -> str:
        """Accept the code itself, or the whole address that the seller was redirected to."""
        pasted = str(super().to_python(value))
        found = re.search(r"[?&]code=([^&#]+)", pasted)
        return unquote(found[1]) if found else pasted


class Granted(BaseModel):
    access_token: str = Field(min_length=1)
    refresh_token: str = Field(min_length=1)


class Marketplace(CommerceConnector):
    pace = 0.1

    @abstractmethod
    def redeem(self, grant: str, *, is_code: bool) -> tuple[Granted, float]:
        """Trade an authorisation code or a refresh token for tokens, and the Unix time of their expiry."""

    def renew(self) -> Tokens:
        """Get tokens with the pasted grant if it is unused, or else with the stored refresh token."""
        grant = self.credentials["grant"]
        is_new = self.credentials.get(SPENT) != grant
        is_code = is_new and self.settings["grant_kind"] == CODE
        try:
            granted, expiry = self.redeem(grant if is_new else self.credentials[REFRESH], is_code=is_code)
        except (Throttled, Unreachable):
            raise
        except Rejected as refusal:
            raise Broken(
                f"Signing in failed. {refusal} "
                "If the keys are right, have the seller authorise the app again, and paste the new code."
            ) from None
        return Tokens(granted.access_token, expiry, {REFRESH: granted.refresh_token, SPENT: grant})
