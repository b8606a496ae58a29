from typing import Any

import psycopg
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.base import CommandParser
from django.core.validators import validate_email
from django.db import DatabaseError, connection, transaction

from console import database, installation, shared_keys
from console.changes import TERMINAL
from console.commands import PlainCommand
from console.errors import Refusal
from console.models import KeyPrint


class Command(PlainCommand):
    help = "Ready a PostgreSQL of your own: its tables, rights and first admin. Repeat it after an upgrade."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--admin", metavar="EMAIL", help="make the first admin, and print their link")
        parser.add_argument("--workers", metavar="ROLE", help="the database role that may only read receipts")
        parser.add_argument("--signer", metavar="ROLE", help="the database role that appends them")
        parser.add_argument("--forget-keys", action="store_true", help="accept a changed secret key")

    def handle(self, *args: Any, **options: Any) -> None:
        admin, workers, signer = options["admin"], options["workers"], options["signer"]
        if bool(workers) != bool(signer):
            raise Refusal("Give both --workers and --signer, or neither.")
        if admin is not None:
            try:
                validate_email(admin if len(admin) <= 254 else "")
            except ValidationError:
                raise Refusal("Give --admin an email address, of at most 254 characters.") from None
        if error := database.connection_error():
            raise Refusal(error)
        _migrate()
        self.stdout.write("The tables are up to date.")
        if workers:
            call_command("receipts", "grant", "--workers", workers, "--signer", signer, stdout=self.stdout)
        with transaction.atomic():  # If no key takes its place, the old one is not forgotten.
            if options["forget_keys"]:
                KeyPrint.objects.all().delete()
            shared_keys.agree_on_secret_key()
        if admin:
            link = installation.add_first_admin(TERMINAL, admin)
            self.stdout.write(f"Once the web server runs, choose a password here, within a day:\n{link}")


def _migrate() -> None:
    """Run the migrations under a lock, since every machine may run this command as it starts."""
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as lock_holder:
        lock_holder.execute("SELECT pg_advisory_lock(hashtext('setup'))")
        try:
            call_command("migrate", verbosity=0, skip_checks=True)
        except DatabaseError as error:
            raise Refusal(
                f"The tables could not be updated ({str(error).splitlines()[0]}). Run this as the database's "
                "owner, after a superuser has run CREATE EXTENSION vector in it."
            ) from None
