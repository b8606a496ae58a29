"""The signer that runs in a worker or in the daemon. Every receipt is written here."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import orjson
from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from nacl.signing import SigningKey, VerifyKey

from audit import actions, content, indexing, seals
from audit.models import Chain, Content, Receipt
from audit.protocol import checkpoints
from audit.protocol.keys import fingerprint, public_pem
from audit.protocol.receipts import ChainPosition, Statement, issue
from audit.signer import keyring
from audit.signer.base import Entry, ShopChain
from console.changes import SYSTEM, TERMINAL
from console.errors import Refusal
from console.models import Shop
from console.prepared import Prepared, insert, update

HEADS_PER_SEAL = 200


@dataclass(frozen=True)
class LocalSigner:
    """Signs with this machine's keys. No method signs what is not committed, or changes what is."""

    peer: dict[str, int | str] | None = None
    """The process that the daemon found at the other end of its socket."""

    @transaction.atomic(savepoint=False)
    def append(self, entry: Entry) -> int:
        """Sign and store a receipt, and return its id. A repeated request gets the earlier one's."""
        chain = _lock_chain(entry.chain)
        if chain.is_ledger or entry.statement.action in (actions.CHAINS_SEALED, actions.KEY_ROTATED):
            raise Refusal("Only the signer itself seals chains and rotates keys.")
        if earlier := _receipt_for_request.first(chain.pk, entry.request_id):
            return earlier.pk
        parameters = _resolve_content(chain, entry.parameters)
        response = _resolve_content(chain, entry.response)
        statement = replace(
            entry.statement,
            parameters_hash=parameters.hash if parameters else None,
            response_hash=response.hash if response else None,
        )
        key, contents = _rotate_to_newest_key(chain), {"parameters": parameters, "response": response}
        return _write(chain, statement, key, entry.request_id, contents, peer=self.peer).pk

    def seal(self, shop_id: int, slug: str) -> str:
        """List the heads of the shop's changed chains in its ledger, and return the ledger's checkpoint."""
        ledger = _seal_changed_chains(shop_id, slug)
        return checkpoints.write(ledger.tip, keyring.signing_keys()[-1], timezone.now())

    def checkpoint(self, shop_id: int, slug: str, chains: list[str] | None) -> str:
        """Seal, and sign the ledger's heads of these chains (all for None), which may since be cut."""
        ledger, keys = _seal_changed_chains(shop_id, slug), keyring.signing_keys()
        heads = seals.furthest(seals.sealed_heads(ledger, [key.verify_key for key in keys], chains))
        return checkpoints.write(ledger.tip, keys[-1], timezone.now(), heads)

    def public_keys(self) -> list[str]:
        """Return the public keys as PEM, oldest first."""
        return [public_pem(key.verify_key) for key in keyring.signing_keys()]


@transaction.atomic
def _seal_changed_chains(shop_id: int, slug: str) -> Chain:
    """Append seals for the chains that have grown, and return the ledger chain."""
    ledger = _lock_chain(ShopChain(shop_id=shop_id, slug=slug, purpose=actions.LEDGER))
    key = _rotate_to_newest_key(ledger)
    changed = Chain.objects.filter(shop=shop_id, length__gt=F("sealed")).exclude(pk=ledger.pk)
    # No chain is locked while it is sealed, so no writer waits. A seal is of what the chain held when read.
    chains = [*changed.order_by("pk")]
    for start in range(0, len(chains) or int(not ledger.length), HEADS_PER_SEAL):
        heads = [chain.tip for chain in chains[start : start + HEADS_PER_SEAL]]
        _write(ledger, seals.statement_of(heads), key)
    idle = set(changed.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))
    marked = [Chain(pk=chain.pk, sealed=chain.length) for chain in chains if chain.pk in idle]
    Chain.objects.bulk_update(marked, ["sealed"], batch_size=HEADS_PER_SEAL)
    return ledger


def _lock_chain(chain: int | ShopChain) -> Chain:
    """Lock a chain's row and return it. A shop's own chain is created on first use."""
    if isinstance(chain, int):
        return _chain_for_update.get(chain)
    title, issuer = actions.TITLES[chain.purpose], f"did:keepword:shop:{chain.slug}"
    defaults = {"title": title, "issuer": issuer, "shop_id": chain.shop_id}
    found = Chain.objects.select_for_update(no_key=True).get_or_create(defaults, name=chain.name)[0]
    if found.shop_id != chain.shop_id:  # An earlier attempt to create this shop was rolled back.
        if Shop.objects.filter(pk=found.shop_id).exists():
            raise Refusal(f"{chain.name} is another shop's chain.")
        found.shop_id = chain.shop_id
        found.save(update_fields=["shop"])
    return found


def _resolve_content(chain: Chain, given: int | dict[str, Any] | None) -> Content | None:
    if isinstance(given, dict):
        return content.store(chain.pk, given)
    return None if given is None else _stored_content.get(chain.pk, given)


def _rotate_to_newest_key(chain: Chain) -> SigningKey:
    """Return the newest key. If an older one has signed this chain so far, it first signs a rotation."""
    keys = keyring.signing_keys()
    newest = keys[-1]
    if chain.key in ("", fingerprint(newest.verify_key)):
        return newest
    outgoing = next((key for key in keys if fingerprint(key.verify_key) == chain.key), None)
    if outgoing is None:
        raise Refusal(f"The key of {chain.name} is not here. Give every signer the same signing*.pem files.")
    rotation = actions.statement(SYSTEM, actions.KEY_ROTATED, "signer")
    _write(chain, rotation, outgoing, successor=newest.verify_key)
    return newest


def _write(
    chain: Chain,
    statement: Statement,
    key: SigningKey,
    request_id: str = "",
    contents: dict[str, Content | None] | None = None,
    *,
    successor: VerifyKey | None = None,
    peer: dict[str, int | str] | None = None,
) -> Receipt:
    position = ChainPosition(chain.name, chain.issuer, chain.length + 1, chain.head or None)
    signed = issue(statement, position, key, timezone.now(), successor, peer)
    chain.length, chain.head = position.sequence, signed.hash
    chain.key = fingerprint(successor or key.verify_key)
    update(chain, "length", "head", "key", "updated_at")
    columns = indexing.columns(orjson.loads(signed.line)) | (contents or {})
    return insert(Receipt(chain=chain, line=signed.line, request_id=request_id or uuid4().hex, **columns))


@Prepared
def _chain_for_update(chain_id: int) -> QuerySet[Chain]:
    return Chain.objects.select_for_update(no_key=True).filter(pk=chain_id)


@Prepared
def _receipt_for_request(chain_id: int, request_id: str) -> QuerySet[Receipt]:
    return Receipt.objects.filter(chain=chain_id, request_id=request_id).only("pk")


@Prepared
def _stored_content(chain_id: int, content_id: int) -> QuerySet[Content]:
    return Content.objects.filter(chain=chain_id, pk=content_id)


def rotate_key() -> str:
    """Add a new signing key, and return its fingerprint.

    Each shop's ledger and configuration chain change key now, and any other chain at its next receipt. This
    runs where the key files are, and is no method of the signer, so no worker can ask a daemon for it.
    """
    if not keyring.exists():
        raise Refusal(
            f"{settings.HOME.root} has no key. Run this as the signer's user, with its KEEPWORD_HOME."
        )
    keyring.add_key()
    newest = fingerprint(keyring.signing_keys()[-1].verify_key)
    statement = actions.statement(TERMINAL, actions.CONFIGURATION_CHANGED, "key.rotate")
    for shop in Shop.objects.all():
        entry = Entry(
            chain=ShopChain(shop_id=shop.pk, slug=shop.slug, purpose=actions.CONFIGURATION),
            request_id=uuid4().hex,
            statement=statement,
            parameters={"summary": f"{TERMINAL.label} made {newest} the signing key"},
        )
        LocalSigner().append(entry)
        LocalSigner().seal(shop.pk, shop.slug)
    return newest
