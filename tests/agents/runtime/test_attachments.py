"""Photos, voice notes and stickers, from the inbox to the reply, the console and erasure."""

import random
from datetime import timedelta
from hashlib import sha256
from io import BytesIO
from uuid import uuid4

import pytest
from django.db import connection
from django.urls import reverse
from PIL import Image

from agents.base.attachments import MAX_ATTACHMENTS, Attachment, AttachmentKind
from agents.base.notices import Notice
from agents.base.voice import IN_ENGLISH, Voice
from agents.models import Approval, Channel, Delivery, Photo, Turn
from agents.policy.rules import Mode, ToolRule
from agents.runtime import approvals, attachments, deliveries, handoffs, inbox, photos
from agents.runtime.erasure import customers
from agents.runtime.lease import Lease
from agents.runtime.turn import answer_waiting
from agents.tools import pictures
from audit.models import Content
from audit.verification import verify_chain
from console.changes import SYSTEM, Actor
from console.errors import Refusal
from tests.servers.models import Raw, Say

STICKER, VOICE = Attachment(AttachmentKind.STICKER), Attachment(AttachmentKind.VOICE)
CANNOT_SEE = Notice.CANNOT_SEE.say(IN_ENGLISH)
STAFF = Actor("user:9", "mai@tea-house.test")


def picture(width=40, kind="PNG", **options):
    Image.new("RGB", (width, 30), "red").save(file := BytesIO(), kind, **options)
    return file.getvalue()


class Chat:
    """A customer on a chat service, and that service's store of files."""

    def __init__(self, agent):
        self.agent, self.files, self.downloads = agent, {}, []
        self.customer = inbox.principal_of(agent, "discord:1", "Ann", is_staff=False)

    def photo(self, data=None):
        reference = f"https://files.test/{len(self.files)}?token=secret-token"
        self.files[reference] = data or picture(40 + len(self.files))
        return Attachment(AttachmentKind.PHOTO, reference)

    def download(self, link, reference):
        self.downloads.append(reference)
        found = self.files[reference]
        if isinstance(found, Exception):
            raise found
        return found() if callable(found) else found

    def send(self, text, *attached, message_id=None):
        where = (self.agent, "discord", self.customer, "dm", message_id or uuid4().hex)
        return inbox.accept(*where, text, attachments=attached)

    def answer(self, turn):
        answer_waiting(turn.conversation_id)
        Delivery.objects.all().delete()  # Without one, a reply counts as read.
        return Turn.objects.get(pk=turn.pk)

    def say(self, text, *attached):
        return self.answer(self.send(text, *attached)).reply.text


@pytest.fixture
def chat(agent, monkeypatch):
    chat = Chat(agent)
    agent.links.create(kind="discord")
    monkeypatch.setattr(inbox, "FRAGMENT_PAUSE", timedelta(0))
    monkeypatch.setattr(deliveries.CHANNELS["discord"], "download", chat.download, raising=False)
    return chat


def widths(request):
    return [Image.open(BytesIO(data)).width for _, data in request.pictures]


def test_an_album_and_its_question_are_one_turn_for_every_provider(chat, vendor):
    vendor.context = 32_000
    first = chat.photo()
    for message_id, attached in (("1", first), ("2", chat.photo()), ("1", first)):
        chat.send("", attached, message_id=message_id)
    turn = chat.send("Do you have this?")
    assert chat.downloads == []

    assert chat.answer(turn).reply.text == "I see."

    request = vendor.requests[-1]
    assert (Turn.objects.count(), widths(request)) == (1, [40, 41])
    assert {kind for kind, _ in request.pictures} == {"image/jpeg"}
    assert "Do you have this?" in request.text
    assert "secret-token" not in request.text
    chat.say("", STICKER)
    assert chat.say("", chat.photo()) == "I see."
    assert widths(vendor.requests[-1]) == [40, 41, 42]


def test_a_photo_is_stored_small_upright_and_bare_and_its_receipt_binds_it(chat):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "at home"  # The camera on its side, and a description.
    sent = [picture(width, "JPEG", exif=exif, comment="at home") for width in (3136, 40)]

    turn = chat.answer(chat.send("", *map(chat.photo, sent)))

    stored = [bytes(each.data) for each in turn.photos.order_by("number")]
    assert [Image.open(BytesIO(each)).size for each in stored] == [(15, 1568), (30, 40)]
    assert not any(b"at home" in each or b"Exif" in each for each in stored)
    receipt = turn.conversation.chain.receipts.get(parameters=turn.message)
    signed = receipt.parameters.value["attachments"]
    assert [each["hash"] for each in signed] == [sha256(each).hexdigest() for each in stored]
    assert verify_chain(turn.conversation.chain).valid
    assert not turn.photos.exclude(reference="").exists()
    assert not any(b"secret-token" in bytes(each.data) for each in Content.objects.all())
    turn.photos.update(data=picture())
    assert photos.find(turn.conversation, signed[0]["hash"]) is None


def test_only_the_latest_photos_are_shown_again(chat, model):
    chat.say("", *(chat.photo() for _ in range(6)))
    chat.say("And in blue?")
    assert widths(model.requests[-1]) == [42, 43, 44, 45]

    for _ in range(attachments.RECENT_TURNS):
        chat.say("Hello")
    assert widths(model.requests[-1]) == []
    assert attachments.NOT_SHOWN in model.requests[-1].text


def test_attachments_beyond_the_limit_are_left_out_and_said_to_be(chat, model):
    turn = chat.send("", *(chat.photo() for _ in range(MAX_ATTACHMENTS + 2)))
    assert chat.send("Which is best?") == turn
    assert chat.send("", STICKER) != turn

    assert "only the first 10" in chat.answer(turn).reply.text
    assert len(model.requests[0].pictures) == len(chat.downloads) == MAX_ATTACHMENTS


def test_the_router_says_that_it_cannot_see_and_answers_the_words(chat, teas):
    reply = chat.say("How much is the Lotus Tea?", chat.photo())
    assert reply.startswith(CANNOT_SEE)
    assert "$12.50" in reply
    assert CANNOT_SEE not in chat.say("How much is the Clay Teapot?")

    assert chat.say("", chat.photo()) == f"{CANNOT_SEE}\n\n{Notice.OFFER_PERSON.say(IN_ENGLISH)}"
    assert chat.say("yes") == Notice.TRANSFERRED.say(IN_ENGLISH)


@pytest.mark.parametrize("refusal", [Raw(400), Raw(500, "image input is not supported")])
def test_a_model_that_refuses_a_photo_is_asked_without_it(chat, model, refusal):
    model.script = [refusal, Say("Hello!"), Say("Goodbye!"), refusal]

    assert chat.say("Hello", chat.photo()) == f"{CANNOT_SEE}\n\nHello!"
    assert chat.say("Goodbye") == "Goodbye!"
    assert chat.say("", chat.photo()).startswith(CANNOT_SEE)
    assert [len(each.pictures) for each in model.requests] == [1, 0, 0, 1]


def test_a_price_that_only_a_photo_shows_is_not_sent(chat, model, teas):
    model.script = [Say("The Lotus Tea costs $1.00.")] * 4

    assert "$1.00" not in chat.say("How much is it?", chat.photo())


def test_a_sticker_voice_note_or_file_needs_no_model_and_keeps_the_language(chat, model):
    chat.say("Cho mình hỏi cửa hàng có trà sen không?")
    asked, voice = len(model.requests), Voice("vi")

    assert chat.say("", STICKER, STICKER) == Notice.STICKER.say(voice) != Notice.STICKER.value
    assert chat.say("", VOICE, STICKER) == Notice.CANNOT_HEAR.say(voice)
    assert chat.say("", Attachment(AttachmentKind.FILE)).startswith(Notice.CANNOT_OPEN.say(voice))
    assert len(model.requests) == asked


def test_no_attachment_confirms_or_drops_a_waiting_order(chat, teas, rule, shop):
    rule(tools={"create_order": ToolRule(mode=Mode.ASK_CUSTOMER)})
    chat.say("Order 2 Lotus Tea")
    wordless = [("", STICKER)] * approvals.MAX_SIDE_MESSAGES + [("", VOICE), ("", chat.photo())]

    for message in (*wordless, ("ok", chat.photo()), ("How much is the Clay Teapot?",)):
        assert Notice.CONFIRM.is_in(chat.say(*message), at_end=True)
        assert Approval.objects.get().is_waiting

    chat.say("yes", STICKER)
    assert shop.orders.count() == 1


def test_a_photo_that_cannot_be_had_is_said_so(chat, model, caplog):
    Image.new("1", (8100, 8100)).save(bomb := BytesIO(), "PNG")
    too_large = picture() + bytes(pictures.MAX_FILE_BYTES)
    for data in (b"<svg/>", picture()[:50], bomb.getvalue(), too_large):
        assert chat.say("", chat.photo(data)) == Notice.PHOTO_UNREADABLE.say(IN_ENGLISH)
    assert model.requests == []

    reply = chat.say("These two", chat.photo(Refusal("No file at ?token=secret-token")), chat.photo())

    assert reply == f"{Notice.PHOTO_NOT_FETCHED.say(IN_ENGLISH)}\n\nI see."
    assert len(model.requests[-1].pictures) == 1
    assert "secret-token" not in caplog.text


def test_a_damaged_file_becomes_a_jpeg_or_a_refusal():
    chance = random.Random(0)
    for kind in pictures.FORMATS * 50:
        data = bytearray(picture(kind=kind))
        for _ in range(chance.randint(1, 4)):
            data[chance.randrange(len(data) // 3, len(data))] = chance.randrange(256)
        try:
            stored, size = pictures.to_jpeg(bytes(data))
        except Refusal:
            continue
        assert Image.open(BytesIO(stored), formats=["JPEG"]).size == size


@pytest.mark.django_db(transaction=True)
def test_an_interrupted_turn_fetches_only_the_rest_and_holds_no_connection(chat, model):
    first, second = chat.photo(), chat.photo(RuntimeError("The worker died."))
    turn = chat.send("", first, second)
    with pytest.raises(RuntimeError):
        answer_waiting(turn.conversation_id)
    turn.conversation.refresh_from_db()
    Lease(turn.conversation_id, turn.conversation.lease).release()
    chat.files[second.reference] = lambda: picture(99 if connection.connection is None else 1)

    chat.answer(turn)

    assert chat.downloads == [first.reference, second.reference, second.reference]
    assert widths(model.requests[-1]) == [40, 99]


def test_staff_see_a_photo_during_a_takeover_and_the_model_after_it(chat, model, shop, signed_in):
    conversation, merchant = chat.answer(chat.send("", VOICE)).conversation, signed_in("merchant")
    handoffs.take_over(STAFF, conversation)

    assert chat.say("", chat.photo()) == ""

    photo = Photo.objects.get()
    address = reverse("conversation-photo", args=[shop.slug, conversation.pk, photo.hash])
    page = merchant.get(reverse("conversation", args=[shop.slug, conversation.pk]), follow=True).text
    assert (page.count(f'src="{address}"'), "Voice message" in page) == (1, True)
    assert merchant.get(address).content == bytes(photo.data)
    handoffs.hand_back(STAFF, conversation)
    assert chat.answer(conversation.turns.latest("pk")).reply.text == "I see."
    assert widths(model.requests[-1]) == [40]


def test_erasure_removes_photos_and_references_of_that_customer_alone(chat, agent):
    bob = inbox.principal_of(agent, "api:bob", "bob", is_staff=False)
    kept = inbox.accept(agent, Channel.API, bob, "c", "1", "", attachments=[chat.photo()])
    turn = chat.answer(chat.send("", chat.photo()))
    chat.send("", chat.photo())  # Not yet fetched.

    customers.erase(SYSTEM, chat.customer)

    assert Photo.objects.get().turn == kept
    assert [each.attachments for each in turn.conversation.turns.all()] == [[], []]
    assert verify_chain(turn.conversation.chain).valid
