"""Builds an evidence bundle of one chain, or of the chains that concern an order."""

import re
from dataclasses import dataclass
from uuid import uuid4

from django.db.models import Sum
from django.db.models.functions import Length
from django.template.loader import render_to_string
from django.utils import timezone, translation
from pydantic import JsonValue

from audit import actions, ledger, timeline
from audit.models import Chain, Content, Receipt
from audit.protocol import bundle, spans
from audit.protocol.canonical import sha256
from audit.protocol.files import json_lines
from audit.protocol.keys import fingerprint, public_pem
from audit.signer import signer
from audit.verification import Verdict, Verification, verdicts, verify_chain
from console.changes import Actor
from console.errors import Refusal
from console.models import Shop
from console.text import N_

MAX_CHAINS = 500
ICON = re.compile(r'<svg class="icon".*?</svg>')  # It refers to a file on the server.
TOO_LARGE = N_(
    f"A bundle holds up to {MAX_CHAINS} chains, {bundle.MAX_RECEIPTS:,} receipts and "
    f"{bundle.MAX_BYTES >> 20} MB, and this would be more. Export the chains one by one instead."
)


@dataclass(frozen=True)
class Bundle:
    name: str
    data: bytes


@dataclass(frozen=True)
class BundledChain:
    chain: Chain
    receipts: list[Receipt]
    disclosed: list[Receipt]
    """The receipts whose content goes into the bundle."""
    verification: Verification

    @property
    def withheld(self) -> set[int]:
        return {each.sequence for each in self.receipts} - {each.sequence for each in self.disclosed}

    @property
    def entries(self) -> list[timeline.Entry]:
        return timeline.entries(self.chain, self.disclosed, self.verification)

    @property
    def verdicts(self) -> list[Verdict]:
        return verdicts(self.chain, self.verification)


def bundle_chain(actor: Actor, chain: Chain) -> Bundle:
    if not chain.length:
        raise Refusal(f"{chain.name} has no receipts yet, so it proves nothing. Try again once it has.")
    return _build(actor, chain.shop, [chain], None)


def bundle_order(actor: Actor, shop: Shop, number: int) -> Bundle:
    about_order = Receipt.objects.filter(subjects__contains=[f"order:{number}"]).exclude(target=bundle.TARGET)
    chains = [*shop.chains.filter(pk__in=about_order.values("chain")).order_by("pk")[: MAX_CHAINS + 1]]
    if not chains:
        raise Refusal(f"No receipt of {shop.name} concerns order {number}. Check the number.")
    return _build(actor, shop, chains, number)


def _build(actor: Actor, shop: Shop, chains: list[Chain], order: int | None) -> Bundle:
    if len(chains) > MAX_CHAINS or sum(chain.length for chain in chains) > bundle.MAX_RECEIPTS:
        raise Refusal(TOO_LARGE)
    # First, so that every chain reaches at least as far as the checkpoint says.
    checkpoint = signer().checkpoint(shop.pk, shop.slug, [chain.name for chain in chains])
    subject = f"order:{order}" if order else None
    parts = _load_chains(chains, subject)
    title = f"order {order}" if order else chains[0].name
    name = f"{shop.slug}-order-{order}.zip" if order else f"{title}.zip"
    files = _render_files(shop, parts, title, name) | {bundle.CHECKPOINT: checkpoint.encode()}
    if sum(map(len, files.values())) > bundle.MAX_BYTES - 2**20:  # The manifest is yet to come.
        raise Refusal(TOO_LARGE)
    made = N_(f"made an evidence bundle of {title}")
    manifest: dict[str, JsonValue] = {
        "summary": f"{actor.label} {made}",
        "files": {path: sha256(data) for path, data in files.items()},
        "withheld": {part.chain.name: spans.write(part.withheld) for part in parts},
    }
    statement = actions.statement(actor, actions.CONFIGURATION_CHANGED, bundle.TARGET, subject or title)
    receipt = ledger.append(ledger.shop_chain(shop, actions.CONFIGURATION), uuid4().hex, statement, manifest)
    assert receipt.parameters
    signed = {bundle.MANIFEST: bytes(receipt.parameters.data), bundle.RECEIPT: bytes(receipt.line)}
    return Bundle(name, bundle.pack(files | signed))


def _load_chains(chains: list[Chain], subject: str | None) -> list[BundledChain]:
    parts, bytes_left = [], bundle.MAX_BYTES
    for chain in chains:
        receipts = [*chain.receipts.order_by("sequence")]
        disclosed = _receipts_about(subject, receipts) if subject else receipts
        ids = {pk for each in disclosed for pk in (each.parameters_id, each.response_id) if pk}
        contents = Content.objects.filter(pk__in=ids)
        if (bytes_left := bytes_left - contents.aggregate(size=Sum(Length("data"), default=0))["size"]) < 0:
            raise Refusal(TOO_LARGE)
        stored = contents.in_bulk()
        for each in disclosed:
            each.parameters = stored.get(each.parameters_id)
            each.response = stored.get(each.response_id)
        parts.append(BundledChain(chain, receipts, disclosed, verify_chain(chain)))
    return parts


def _receipts_about(subject: str, receipts: list[Receipt]) -> list[Receipt]:
    """Return the receipts of a chain whose content may be disclosed for this order.

    That is all of a customer's own conversation. Any other chain may speak of several customers.
    """
    if receipts[0].principal.startswith("customer:"):
        return receipts
    only_this = {each.pk: each for each in receipts if each.subjects == [subject]}
    # The approval and the intent of a call come before its order has a number, and share its arguments.
    arguments = {each.parameters_id for each in only_this.values()} - {None}
    earlier = [each for each in receipts if each.parameters_id in arguments and not each.subjects]
    calls = {each.correlation for each in earlier} - {""}
    decisions = (each for each in receipts if each.action == actions.APPROVAL_DECIDED)
    earlier += [each for each in decisions if each.correlation in calls]
    return sorted({*only_this.values(), *earlier}, key=lambda each: each.sequence)


def _render_files(shop: Shop, parts: list[BundledChain], title: str, name: str) -> dict[str, bytes]:
    keys = ledger.public_keys()
    disclosed = [each for part in parts for each in part.disclosed]
    contents = (content for each in disclosed for content in (each.parameters, each.response))
    rotations = Receipt.objects.filter(chain=ledger.ledger_chain(shop), action=actions.KEY_ROTATED)
    context = {"shop": shop, "title": title, "name": name, "parts": parts, "keys": map(fingerprint, keys)}
    with timezone.override(shop.zone), translation.override("en"):  # The report is signed.
        report = render_to_string("audit/report.html", context)
    chains = {bundle.path_of(p.chain.name): json_lines(each.line for each in p.receipts) for p in parts}
    return {
        bundle.REPORT: ICON.sub("", report).encode(),
        **chains,
        bundle.CONTENTS: json_lines(dict.fromkeys(bytes(c.data) for c in contents if c and c.data)),
        bundle.KEYS: "".join(map(public_pem, keys)).encode(),
        bundle.ROTATIONS: json_lines(each.line for each in rotations.order_by("sequence")),
    }
