"""Sees that all machines hold the same keys. The database remembers a fingerprint of each."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection, transaction

from console.errors import Refusal
from console.models import KeyPrint
from console.secrets import digest

SECRET = "secret"
WHICH_SECRET = (
    "Set KEEPWORD_SECRET_KEY to the value that the other machines have; without that setting it is in "
    "keys/secret in the first one's home. To change the key, run `keepword setup --forget-keys` with the new."
)


@contextmanager
def recorded(name: str) -> Iterator[str | None]:
    """A key's fingerprint, under a lock, so that machines that start together do not each make a key."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('keys'))")
        yield KeyPrint.objects.filter(name=name).values_list("fingerprint", flat=True).first()


def agree_on_secret_key() -> None:
    """Only a database that no key has been used with gets a generated one."""
    with recorded(SECRET) as theirs:
        if not (settings.GIVEN_SECRET_KEY or settings.HOME.secret_key_file.exists()):
            if theirs or Session.objects.exists():
                raise Refusal(f"This database is used with a secret key that is not here. {WHICH_SECRET}")
            try:
                settings.HOME.secret_key()
            except OSError as error:
                raise Refusal(
                    f"No secret key can be kept in {settings.HOME.root} ({error.strerror}). "
                    "Set KEEPWORD_SECRET_KEY to 50 or more random characters."
                ) from None
        ours = _our_print()
        if theirs is None:
            KeyPrint.objects.create(name=SECRET, fingerprint=ours)
        elif theirs != ours:
            raise Refusal(f"This database is used with another secret key. {WHICH_SECRET}")


def check_secret_key() -> None:
    """Only compares: it neither makes a key nor records one."""
    theirs = KeyPrint.objects.filter(name=SECRET).values_list("fingerprint", flat=True).first()
    is_here = settings.GIVEN_SECRET_KEY or settings.HOME.secret_key_file.exists()
    if theirs and not (is_here and theirs == _our_print()):
        raise Refusal(f"This database is used with a secret key that is not here. {WHICH_SECRET}")


def _our_print() -> str:
    return digest(f"fingerprint of {settings.SECRET_KEY}")
