"""Keeps a signer from starting with other keys than those of the signers on other machines."""

from django.conf import settings

from audit.models import Chain
from audit.protocol.keys import fingerprint
from audit.signer import keyring
from console.errors import Refusal
from console.models import KeyPrint
from console.shared_keys import recorded

SIGNING = "signing"


def agree_on_signing_key() -> None:
    """The first signer of a new database makes the key. Every other must be given it."""
    with recorded(SIGNING) as first:
        if first and not keyring.exists():
            raise _not_here("a key that is not here")
        ours = [fingerprint(key.verify_key) for key in keyring.signing_keys()]
        latest = Chain.objects.exclude(key="").order_by("-updated_at").values_list("key", flat=True).first()
        if first not in (None, ours[0]):
            raise _not_here("another key")
        if latest not in (None, *ours):
            raise _not_here("a newer or another key")
        if first is None:
            KeyPrint.objects.create(name=SIGNING, fingerprint=ours[0])


def _not_here(which: str) -> Refusal:
    return Refusal(
        f"This database's receipts are signed with {which}. Copy keys/signing*.pem from the first signer's "
        f"home to {settings.HOME.signing_key_file.parent}, or set KEEPWORD_SIGNER_SOCKET if a daemon signs."
    )
