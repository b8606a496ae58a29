"""`keepword receipts`."""

import sys

from django.conf import settings

from audit import ledger
from audit.models import Chain
from audit.protocol.keys import public_pem
from audit.signer import signing_key
from console.commands import ActionCommand
from console.errors import Refusal


class Command(ActionCommand):
    help = "Export receipt chains, and the key that verifies them."

    def add_actions(self) -> None:
        self.action("export", self.export).add_argument("chain_id", metavar="CHAIN_ID")
        self.action("pubkey", self.pubkey, offline=True)

    def export(self, chain_id: str) -> None:
        """Print a chain as JSON Lines, byte for byte as it was signed."""
        chain = Chain.objects.filter(name=chain_id).first()
        if chain is None:
            raise Refusal(f'There is no chain "{chain_id}". The Audit page lists them.')
        sys.stdout.buffer.writelines(line + b"\n" for line in ledger.lines(chain))

    def pubkey(self) -> None:
        """Print the public key as PEM."""
        if not settings.HOME.signing_key_file.exists():
            raise Refusal(f"{settings.HOME.root} has no key yet. Run `keepword up`, or check KEEPWORD_HOME.")
        self.stdout.write(public_pem(signing_key().verify_key))
