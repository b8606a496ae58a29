"""Fetches the photos that came with a message, stores them, and finds them again by their hashes."""

import logging
import time
from collections.abc import Collection
from hashlib import sha256

from django.db.models import QuerySet

from agents.base.attachments import AttachmentKind, AttachmentProblem, AttachmentRecord
from agents.models import Conversation, Link, Photo, Turn
from agents.runtime import deliveries, inbox
from agents.runtime.lease import Lease
from agents.tools import pictures
from audit import content
from console import live
from console.database import release_connection
from console.errors import Refusal
from console.prepared import update

FETCH_SECONDS = 60  # After these, a turn begins no further download.

log = logging.getLogger(__name__)


def fetch(lease: Lease, turn: Turn, *, is_given_up: bool) -> None:
    """Store each photo that a turn still lacks, and write its hash, or what went wrong, into the message.

    Call it before the message is signed. Each photo commits by itself, so a resumed turn fetches the rest.
    """
    records, deadline = turn.attachments, time.monotonic() + FETCH_SECONDS
    for number in [number for number, each in enumerate(records) if each.awaits_fetching]:
        photo = turn.photos.filter(number=number).first()
        if photo is None:  # It was erased, and this worker's lease with it.
            return
        may_try = not is_given_up and time.monotonic() < deadline
        records[number], photo.data = _prepared(_original(turn, photo) if may_try else None)
        photo.reference, photo.hash = "", records[number].hash
        with lease.fenced():
            update(photo, "reference", "hash", "data")
            conversation = turn.conversation
            turn.message = content.store(conversation.chain_id, {"text": turn.text, **inbox.listed(records)})
            update(turn, "message")
            live.publish(conversation.agent.shop_id, conversation.topic)


def find(conversation: Conversation, photo_hash: str) -> bytes | None:
    """Return a conversation's photo as a JPEG. None if it is erased, or is not what its hash says."""
    photo = _latest(conversation, [photo_hash]).first()
    return bytes(photo.data) if photo and _is_intact(photo) else None


def for_model(conversation: Conversation, hashes: Collection[str]) -> dict[str, bytes]:
    """Return those of these photos that no model has refused, by hash."""
    found = _latest(conversation, hashes)
    return {each.hash: bytes(each.data) for each in found if _is_intact(each) and not each.was_refused}


def mark_refused(conversation: Conversation, hashes: Collection[str]) -> None:
    """Record that the model cannot see these photos, so that they are not sent to it again."""
    Photo.objects.filter(turn__conversation=conversation, hash__in=hashes).update(was_refused=True)


def any_refused(turn: Turn) -> bool:
    hashes = [each.hash for each in turn.attachments if each.hash]
    return any(_latest(turn.conversation, hashes).values_list("was_refused", flat=True))


def _latest(conversation: Conversation, hashes: Collection[str]) -> QuerySet[Photo]:
    """Return the latest copy of each photo, since a customer may send one twice."""
    photos = Photo.objects.filter(turn__conversation=conversation, hash__in=hashes)
    return photos.order_by("hash", "-pk").distinct("hash")


def _is_intact(photo: Photo) -> bool:
    return sha256(photo.data).hexdigest() == photo.hash


def _original(turn: Turn, photo: Photo) -> bytes | None:
    """Return a photo as it was uploaded, or download it from its channel. None if that fails."""
    if photo.data:
        return bytes(photo.data)
    conversation = turn.conversation
    channel = deliveries.CHANNELS.get(conversation.channel)
    link = Link.objects.filter(agent=conversation.agent_id, kind=conversation.channel).first()
    if not (channel and link and photo.reference):
        return None
    release_connection()
    try:
        return channel.download(link, photo.reference)
    except Refusal:  # Its words may quote the reference.
        log.warning("A photo of turn %s could not be fetched from %s.", turn.uid, conversation.channel)
        return None


def _prepared(original: bytes | None) -> tuple[AttachmentRecord, bytes]:
    """Return what the message is to say of a photo, and the bytes to store."""
    kind = AttachmentKind.PHOTO
    if original is None:
        return AttachmentRecord(kind=kind, problem=AttachmentProblem.NOT_FETCHED), b""
    release_connection()
    try:
        data, (width, height) = pictures.to_jpeg(original)
    except Refusal:
        return AttachmentRecord(kind=kind, problem=AttachmentProblem.UNREADABLE), b""
    return AttachmentRecord(kind=kind, hash=sha256(data).hexdigest(), width=width, height=height), data
