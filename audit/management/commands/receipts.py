import sys
from pathlib import Path

from django.conf import settings

from audit import evidence, inspection, ledger
from audit.imports import importer
from audit.models import Chain
from audit.protocol import command
from audit.protocol.checkpoints import MAX_BYTES
from audit.protocol.keys import public_pem
from audit.protocol.verify import is_signed
from audit.signer import keyring, local, roles, signer
from console.changes import TERMINAL
from console.commands import ActionCommand, add_shop_argument, shop_named
from console.database import require_database
from console.errors import Refusal


class Command(ActionCommand):
    help = "Export, seal and verify receipt chains, and manage the key that signs them."

    def add_actions(self) -> None:
        export = self.action("export", self.export)
        export.add_argument("chain_id", metavar="CHAIN_ID", help="the chain to print")
        pubkey = self.action("pubkey", self.pubkey, offline=True)
        pubkey.add_argument("--chain", metavar="CHAIN_ID", help="only the key that this chain began under")
        command.add_arguments(self.action("verify", command.run, offline=True))
        add_shop_argument(self.action("checkpoint", self.checkpoint))
        inspect = self.action("inspect", self.inspect)
        add_shop_argument(inspect)
        inspect.add_argument(
            "--checkpoint", type=Path, metavar="FILE", help="a checkpoint or anchor log that you kept"
        )
        bundle = self.action("bundle", self.bundle)
        subject = bundle.add_mutually_exclusive_group(required=True)
        subject.add_argument("--chain", metavar="CHAIN_ID", help="bundle this chain")
        subject.add_argument(
            "--order", type=int, metavar="NUMBER", help="bundle this order's chains; needs --shop"
        )
        bundle.add_argument("--shop", default="", metavar="SLUG", help="the order's shop")
        bundle.add_argument(
            "--output", type=Path, metavar="FILE", help="default: named after the order or chain"
        )
        foreign = self.action("import", self.import_)
        foreign.add_argument(
            "file", type=Path, metavar="FILE", help="a JSON file or SQLite store of receipts"
        )
        foreign.add_argument("--key", required=True, type=Path, metavar="PEM", help="their public key")
        add_shop_argument(foreign)
        self.action("rotate", self.rotate)
        grant = self.action("grant", self.grant)
        grant.add_argument("--workers", required=True, metavar="ROLE", help="the role that only reads them")
        grant.add_argument("--signer", required=True, metavar="ROLE", help="the role that appends receipts")

    def export(self, chain_id: str) -> None:
        """Print a chain as JSON Lines, byte for byte as it was signed."""
        sys.stdout.buffer.writelines(line + b"\n" for line in ledger.lines(_chain_named(chain_id)))

    def pubkey(self, chain: str | None) -> None:
        """Print the public key as PEM. After a rotation there are several, oldest first."""
        if not (settings.SIGNER_SOCKET or keyring.exists()):
            raise Refusal(f"{settings.HOME.root} has no key yet. Run `keepword up`, or check KEEPWORD_HOME.")
        keys = ledger.public_keys()
        if chain:
            require_database()
            first = next(ledger.lines(_chain_named(chain)), b"")
            if not (keys := [key for key in keys if is_signed(first, [key])]):
                raise Refusal(f"No key of this installation signed the first receipt of {chain}.")
        self.stdout.write("".join(map(public_pem, keys)))

    def checkpoint(self, shop: str) -> None:
        """Seal a shop's chains, and print the signed checkpoint of them all. Keep it somewhere else."""
        found = shop_named(shop)
        self.stdout.write(signer().checkpoint(found.pk, found.slug, None))

    def inspect(self, shop: str, checkpoint: Path | None) -> None:
        """Verify all of a shop's stored chains, and name any that is broken, cut or gone. Exits 1 if so."""
        found = shop_named(shop)
        heads = inspection.read_heads(_read(checkpoint), found, ledger.public_keys()) if checkpoint else []
        if checkpoint and not heads:
            raise Refusal(f"{checkpoint} has no checkpoint of {shop}. Give that shop's own.")
        result = inspection.inspect(found, heads)
        for name, reason in result.findings.items():
            self.stdout.write(f"{name}: {reason}")
        checked = f"{result.receipts:,} receipts in {result.chains:,} chains"
        self.stdout.write(f"Checked {checked}. Faulty chains: {len(result.findings):,}.")
        if result.findings:
            sys.exit(1)

    def bundle(self, chain: str | None, order: int, shop: str, output: Path | None) -> None:
        """Write the evidence for a chain or an order as a ZIP, which `verify` checks offline."""
        if chain is not None:
            built = evidence.bundle_chain(TERMINAL, _chain_named(chain))
        else:
            built = evidence.bundle_order(TERMINAL, shop_named(shop), order)
        path = output or Path(built.name)
        try:
            path.write_bytes(built.data)
        except OSError as error:
            raise Refusal(f"{path} cannot be written ({error.strerror}). Give another --output.") from None
        self.stdout.write(f"Wrote {path}.")

    def import_(self, file: Path, key: Path, shop: str) -> None:
        """Import another runtime's chains. A SQLite store's -wal file is taken from beside it."""
        data, wal = _read(file), Path(f"{file}-wal")
        log = _read(wal) if wal.exists() else b""
        self.stdout.write(str(importer.import_file(TERMINAL, shop_named(shop), data, _read(key), log)))

    def rotate(self) -> None:
        """Make a new signing key. Old chains stay valid. With a daemon, run this as its user."""
        self.stdout.write(f"The signing key is now {local.rotate_key()}. Back up the home's keys folder.")

    def grant(self, workers: str, signer: str) -> None:
        """Let one database role append receipts, and the other only read them. Repeat after an upgrade."""
        roles.grant(workers, signer)
        self.stdout.write(f"{signer} may append receipts. {workers} may only read them.")


def _chain_named(name: str) -> Chain:
    if chain := Chain.objects.filter(name=name).first():
        return chain
    raise Refusal(f'There is no chain "{name}". The Audit page lists them.')


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refusal(f"{path} cannot be read ({error.strerror}). Check its name.") from None
