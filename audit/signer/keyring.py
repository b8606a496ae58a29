"""The signing keys, which are private files in the home.

The newest key signs. An older one only signs the receipt that passes one of its chains to the newest.
"""

from functools import cache
from itertools import count, takewhile
from pathlib import Path

from django.conf import settings
from nacl.signing import SigningKey

from audit.models import Chain, Receipt
from audit.protocol import keys
from audit.protocol.keys import fingerprint
from audit.signer.base import SignerDown
from console import throwaway
from console.errors import Refusal
from console.home import write_once
from console.models import KeyPrint
from console.shared_keys import locked_fingerprint
from console.text import N_

SIGNING = "signing"
_REHEARSAL_KEY = SigningKey.generate()  # The real key signs nothing that did not happen.


def signing_keys() -> list[SigningKey]:
    """Return the keys, oldest first. The first is created when it is first needed."""
    if throwaway.is_open():
        return [_REHEARSAL_KEY]
    try:
        if not exists() and Receipt.objects.exists():
            # A new key would break every chain that it went on to sign.
            raise SignerDown(
                N_(f"The key that signed the receipts is missing. Restore {_path(1)} from a backup.")
            )
        paths = [*takewhile(Path.exists, map(_path, count(1)))]
        return [*map(_load, paths or [_path(1)])]
    except OSError as error:
        raise SignerDown(
            N_(
                f"The signing keys in {_path(1).parent} cannot be read ({error.strerror}). "
                "Make them files that belong to the user who signs."
            )
        ) from None


def exists() -> bool:
    return _path(1).exists()


def add_key() -> None:
    _load(_path(len(signing_keys()) + 1))


def _path(number: int) -> Path:
    first: Path = settings.HOME.signing_key_file
    return first if number == 1 else first.with_suffix(f".{number}.pem")


@cache
def _load(path: Path) -> SigningKey:
    """Read the key at this path, creating it if there is none."""
    try:
        return keys.read_private(write_once(path, keys.private_pem(SigningKey.generate()).encode()).decode())
    except ValueError:
        raise SignerDown(N_(f"{path} is not an Ed25519 private key. Restore it from a backup.")) from None


def agree_on_signing_key() -> None:
    """Raise `Refusal` unless this machine has the keys that the database's receipts are signed with.

    The first signer of a new database creates the key. Every other one must be given it.
    """
    with locked_fingerprint(SIGNING) as first:
        if first and not exists():
            raise _wrong_key("a key that is not here")
        ours = [fingerprint(key.verify_key) for key in signing_keys()]
        latest = Chain.objects.exclude(key="").order_by("-updated_at").values_list("key", flat=True).first()
        if first not in (None, ours[0]):
            raise _wrong_key("another key")
        if latest not in (None, *ours):
            raise _wrong_key("a newer or another key")
        if first is None:
            KeyPrint.objects.create(name=SIGNING, fingerprint=ours[0])


def _wrong_key(which: str) -> Refusal:
    return Refusal(
        f"This database's receipts are signed with {which}. Copy keys/signing*.pem from the first signer's "
        f"home to {settings.HOME.signing_key_file.parent}, or set KEEPWORD_SIGNER_SOCKET if a daemon signs."
    )
