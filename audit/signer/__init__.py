"""The signer, which holds the key and writes every receipt: this process, or a daemon under another user."""

from django.conf import settings

from audit.signer.base import Signer
from audit.signer.client import RemoteSigner
from audit.signer.local import LocalSigner


def signer() -> Signer:
    """Return the daemon's client if KEEPWORD_SIGNER_SOCKET is set, or else the in-process signer."""
    return RemoteSigner(settings.SIGNER_SOCKET) if settings.SIGNER_SOCKET else LocalSigner()
