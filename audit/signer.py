"""The installation's signing key: a private file, used in process."""

from functools import cache
from pathlib import Path

from django.conf import settings
from nacl.signing import SigningKey

from audit.models import Receipt
from audit.protocol import keys
from console.errors import Refusal
from console.home import keep_first


def signing_key() -> SigningKey:
    return _load(settings.HOME.signing_key_file)


@cache
def _load(path: Path) -> SigningKey:
    if not path.exists() and Receipt.objects.exists():
        # A new key would break every chain that it went on to sign.
        raise Refusal(f"The key that signed the receipts is missing. Restore {path} from a backup.")
    try:
        return keys.read_private(keep_first(path, keys.private_pem(SigningKey.generate()).encode()).decode())
    except ValueError:
        raise Refusal(f"{path} is not an Ed25519 private key. Restore it from a backup.") from None
