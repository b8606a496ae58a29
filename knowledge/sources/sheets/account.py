"""The installation's service account, and its short-lived token."""

import json
import time
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

from console.errors import Refusal
from console.text import N_
from knowledge.sources.sheets.transport import send

if TYPE_CHECKING:
    from google.auth.crypt import Signer

TOKEN_URL = "https://oauth2.googleapis.com/token"
SCOPE = "https://www.googleapis.com/auth/spreadsheets.readonly"
GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
TOKEN_SECONDS = 3600
MARGIN_SECONDS = 300  # Longer than any one check takes.

BAD_KEY = N_(
    "Private sheets cannot be read, since KEEPWORD_GOOGLE_CREDENTIALS does not name a readable "
    "JSON key of a service account. Ask your admin to correct it."
)
REJECTED = N_(
    "Google did not accept this installation’s service account. "
    "Ask your admin to check that its key is still valid and that the server’s clock is right."
)


@dataclass
class Account:
    email: str
    signer: "Signer" = field(repr=False)
    _token: str = field(default="", repr=False)
    _valid_until: float = 0

    def token(self) -> str:
        """Return a valid access token. Two threads may both renew it, which does no harm."""
        if time.time() >= self._valid_until:
            self.renew()
        return self._token

    def renew(self) -> None:
        from google.auth import jwt

        now = int(time.time())
        claims = {"iss": self.email, "scope": SCOPE, "aud": TOKEN_URL, "iat": now, "exp": now + TOKEN_SECONDS}
        assertion = jwt.encode(self.signer, claims).decode()  # type: ignore[no-untyped-call]
        reply = send(TOKEN_URL, form={"grant_type": GRANT, "assertion": assertion})
        try:
            granted = json.loads(reply.content)
            self._token = granted["access_token"]
            self._valid_until = now + granted["expires_in"] - MARGIN_SECONDS
        except (ValueError, LookupError, TypeError):
            raise Refusal(REJECTED) from None


def service_account() -> Account | None:
    """Return the account, if one is set. Its file is read each time, so a new key needs no restart."""
    if not settings.GOOGLE_CREDENTIALS:
        return None
    try:
        return _parse_key_file(Path(settings.GOOGLE_CREDENTIALS).expanduser().read_bytes())
    except (OSError, ValueError, LookupError, TypeError):
        raise Refusal(BAD_KEY) from None  # The error might quote the key.


@lru_cache(maxsize=1)
def _parse_key_file(key_file: bytes) -> Account:
    from google.auth.crypt import RSASigner

    key = json.loads(key_file)
    return Account(key["client_email"], RSASigner.from_service_account_info(key))  # type: ignore[no-untyped-call]
