"""Checks that all machines on one database hold the same keys, by a fingerprint of each that it stores."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection, transaction

from console.errors import Refusal
from console.models import KeyPrint
from console.secrets import digest

SECRET = "secret"
SECRET_KEY_ADVICE = (
    "Set KEEPWORD_SECRET_KEY to the value that the other machines have; without that setting it is in "
    "keys/secret in the first one's home. To change the key, run `keepword setup --forget-keys` with the new."
)
NOT_HERE = f"This database is used with a secret key that is not here. {SECRET_KEY_ADVICE}"


@contextmanager
def locked_fingerprint(name: str) -> Iterator[str | None]:
    """Yield a key's stored fingerprint under a lock, so that machines starting together make only one key."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('keys'))")
        yield KeyPrint.objects.filter(name=name).values_list("fingerprint", flat=True).first()


def agree_on_secret_key() -> None:
    """Raise `Refusal` unless this machine has the database's secret key.

    A database that no key has been used with records ours, which is generated if need be.
    """
    with locked_fingerprint(SECRET) as stored:
        if not (settings.GIVEN_SECRET_KEY or settings.HOME.secret_key_file.exists()):
            if stored or Session.objects.exists():
                raise Refusal(NOT_HERE)
            try:
                settings.HOME.secret_key()
            except OSError as error:
                raise Refusal(
                    f"No secret key can be kept in {settings.HOME.root} ({error.strerror}). "
                    "Set KEEPWORD_SECRET_KEY to 50 or more random characters."
                ) from None
        ours = _secret_key_fingerprint()
        if stored is None:
            KeyPrint.objects.create(name=SECRET, fingerprint=ours)
        elif stored != ours:
            raise Refusal(f"This database is used with another secret key. {SECRET_KEY_ADVICE}")


def check_secret_key() -> None:
    """Raise `Refusal` unless this machine has the database's secret key. It makes and records nothing."""
    stored = KeyPrint.objects.filter(name=SECRET).values_list("fingerprint", flat=True).first()
    is_here = settings.GIVEN_SECRET_KEY or settings.HOME.secret_key_file.exists()
    if stored and not (is_here and stored == _secret_key_fingerprint()):
        raise Refusal(NOT_HERE)


def _secret_key_fingerprint() -> str:
    return digest(f"fingerprint of {settings.SECRET_KEY}")
