"""Whoever holds the key and writes receipts: this process, or a daemon under another user."""

from django.conf import settings

from audit.signer.base import Signer
from audit.signer.client import RemoteSigner
from audit.signer.local import LocalSigner


def signer() -> Signer:
    return RemoteSigner(settings.SIGNER_SOCKET) if settings.SIGNER_SOCKET else LocalSigner()
