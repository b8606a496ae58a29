"""Replaces the signing key. It runs where the key files are, so no worker can ask a daemon for it."""

from uuid import uuid4

from django.conf import settings

from audit import actions, ledger
from audit.protocol.keys import fingerprint
from audit.protocol.receipts import Risk, Statement, Status
from audit.signer import keyring
from audit.signer.base import Entry
from audit.signer.local import Local
from console.changes import TERMINAL
from console.errors import Refusal
from console.models import Shop


def rotate() -> str:
    """Each shop's ledger and configuration chain change key now; any other, at its next receipt."""
    if not keyring.exists():
        raise Refusal(
            f"{settings.HOME.root} has no key. Run this as the signer's user, with its KEEPWORD_HOME."
        )
    keyring.add_key()
    newest = fingerprint(keyring.signing_keys()[-1].verify_key)
    statement = Statement(
        principal=actions.principal_id(TERMINAL),
        action=actions.CONFIGURATION_CHANGED,
        risk=Risk.HIGH,
        status=Status.SUCCESS,
        target="key.rotate",
    )
    for shop in Shop.objects.all():
        entry = Entry(
            chain=ledger.shop_chain(shop, actions.CONFIGURATION),
            request_id=uuid4().hex,
            statement=statement,
            parameters={"summary": f"{TERMINAL.label} made {newest} the signing key"},
        )
        Local().append(entry)
        Local().seal(shop.pk, shop.slug)
    return newest
