"""Pictures from a workspace or the web, through `read` and `image`."""

import random
from base64 import b64decode, b64encode
from io import BytesIO

import pytest
from django.urls import reverse
from PIL import Image

from agents.models import Agent, Spend, Step
from agents.models.budgets import Scope
from agents.policy.rules import Comparison, Mode
from agents.tools import pictures
from audit.verification import verify_chain
from console.errors import Refusal
from tests.servers.models import Raw, Say, call
from tests.servers.web import Page, Site

both_providers = pytest.mark.parametrize("model", ["openai", "anthropic"], indirect=True)


def saved(image, kind="PNG", **options):
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def shown(data):
    return Image.open(BytesIO(b64decode(pictures.prepare(data)[0].base64)))


RED = Image.new("RGB", (40, 30), "red")
PNG = saved(RED)
ENCODED = b64encode(PNG).decode()


@pytest.fixture
def folder(use, settings):
    """The agent's workspace, which holds red.png."""
    assert use("write", path="note.txt", content="Tea").status == "succeeded"
    (note,) = settings.HOME.workspaces.rglob("note.txt")
    note.with_name("red.png").write_bytes(PNG)
    return note.parent


@pytest.mark.parametrize("kind", pictures.FORMATS)
def test_a_small_picture_is_left_as_it_is(kind):
    picture, _ = pictures.prepare(data := saved(RED, kind))

    assert (picture.media_type, b64decode(picture.base64)) == (f"image/{kind.lower()}", data)


def test_a_big_picture_is_reduced_upright_and_on_white():
    exif = Image.Exif()
    exif[0x0112] = 6  # Taken with the camera on its side.
    assert shown(saved(Image.new("RGB", (3136, 200)), "JPEG", exif=exif)).size == (100, 1568)
    assert shown(saved(Image.new("RGBA", (2000, 20)))).getpixel((0, 0)) == (255, 255, 255)
    assert shown(saved(Image.new("I;16", (2000, 20), 128 * 257))).getpixel((0, 0)) == (128, 128, 128)
    assert (
        shown(saved(RED, "GIF", save_all=True, append_images=[Image.new("RGB", RED.size)])).format == "JPEG"
    )
    noise = Image.frombytes("RGB", (1500, 1500), random.Random(0).randbytes(3 * 1500**2))
    assert len(b64decode(pictures.prepare(saved(noise, "JPEG", quality=95))[0].base64)) <= 2**20


def test_too_many_pixels_are_refused():
    with pytest.raises(Refusal, match="64 million pixels"):
        pictures.prepare(saved(Image.new("1", (8100, 8100))))


@both_providers
def test_read_attaches_pictures_for_one_turn_and_never_as_text(folder, model, say, settings):
    model.script = [Say(calls=[("read", {"path": name}) for name in ("red.png", "note.txt", "red.png")])]

    say("Look", customer=None)

    request = model.requests[-1]
    assert request.pictures == [("image/png", PNG)] * 2
    assert request.text.count(ENCODED) == 2
    if settings.MODEL.startswith("openai"):
        assert [message["role"] for message in request.body["messages"][-4:]] == ["tool"] * 3 + ["user"]
    else:
        assert request.body["messages"][-1]["content"][0]["content"][1]["type"] == "image"
    say("And now?", customer=None)
    assert ENCODED not in model.requests[-1].text
    assert "no longer attached" in model.requests[-1].text


def test_only_the_latest_pictures_of_a_turn_are_attached(folder, model, say, monkeypatch):
    monkeypatch.setattr("agents.runtime.prompts.MAX_PICTURES", 1)
    (folder / "red.gif").write_bytes(gif := saved(RED, "GIF"))
    model.script = [call("read", path="red.png"), call("read", path="red.gif")]

    say("Look", customer=None)

    assert model.requests[-1].pictures == [("image/gif", gif)]


def test_the_receipt_covers_the_picture_and_no_page_prints_it(folder, model, say, shop, signed_in):
    model.script = [call("read", path="red.png")]
    turn = say("Look", customer=None).turn
    chain, operator = turn.conversation.chain, signed_in("operator")

    assert ENCODED.encode() in bytes(turn.calls[0].outcome.response.data)
    assert verify_chain(chain).valid
    for url in (
        reverse("chain", args=[shop.slug, chain.name]),
        reverse("conversation", args=[shop.slug, turn.conversation_id]),
    ):
        page = operator.get(url).text
        assert "a picture of 40 × 30 pixels" in page
        assert ENCODED not in page


def test_a_damaged_picture_is_a_plain_failure(folder, use):
    (folder / "torn.png").write_bytes(PNG[:50])

    for tool in ("read", "image"):
        result = use(tool, path="torn.png")
        assert (result.status, "damaged" in result.summary) == ("failed", True)


@both_providers
def test_the_turn_goes_on_when_pictures_are_refused(folder, model, say):
    for refusal in (Raw(400), Raw(500, "image input is not supported"), Raw(413)):
        model.script = [call("read", path="red.png"), refusal, Say("I cannot see it.")]
        assert say("Look", customer=None, conversation=str(refusal.status)).reply == "I cannot see it."
        assert model.requests[-1].pictures == []
        assert "You cannot see this picture" in model.requests[-1].text

    model.script = [call("image", path="red.png"), Raw(400), Say("Sorry.")]
    said = say("Look", customer=None)
    assert "This model cannot see" in said.results[0].summary
    assert (said.calls, said.reply) == ([("image", "failed")], "Sorry.")


@both_providers
def test_image_asks_the_model_and_counts_its_tokens(folder, model, say):
    model.script = [call("view_image", path="red.png", prompt="Màu gì?"), Say("Màu đỏ."), Say("Đỏ.")]

    said = say("Look", customer=None)

    question = model.requests[-2]
    assert question.pictures == [("image/png", PNG)]
    assert "Màu gì?" in question.text
    assert "tools" not in question.body
    assert said.results[0].data == {"answer": "Màu đỏ."}
    assert [(step.input_tokens, step.output_tokens) for step in said.turn.steps.all()] == [
        (200, 14),
        (100, 7),
    ]
    spent = Spend.objects.get(scope=Scope.AGENT_TOKENS).spent
    assert spent == sum(step.input_tokens + step.output_tokens for step in Step.objects.all())


def test_image_asks_no_model_once_a_budget_is_used_up(folder, model, say):
    Agent.objects.update(daily_tokens=Spend.objects.get(scope=Scope.AGENT_TOKENS).spent + 1)
    model.script, asked = [call("view_image", path="red.png")], len(model.requests)

    said = say("Look", customer=None)

    assert ("A budget is used up" in said.results[0].summary, len(model.requests)) == (True, asked + 1)


def test_image_keeps_to_the_workspace(folder, use):
    assert "workspaceOnly" in use("image", path="../tmp/red.png").summary


def test_image_says_that_the_router_cannot_see(folder, model, say, settings):
    def hand_over(request):
        settings.MODEL = ""
        return call("image", path="red.png")

    model.script = [hand_over]

    assert "it is the built-in router" in say("Look", customer=None).results[0].summary


def test_image_takes_an_address_only_where_web_fetch_could(use, rule, settings):
    with Site() as site:
        url = site.serve(Page(PNG, "application/octet-stream"))
        assert use("image", url=url).status == "denied"
        settings.WEB_PRIVATE_HOSTS = [site.host]
        assert use("image", url=url).status == "succeeded"
        limit = {"argument": "url", "comparison": Comparison.CONTAINS, "value": site.host, "then": Mode.DENY}
        for rules in (
            {"deny": ["group:web"]},
            {"tools": {"web_fetch": {"mode": Mode.ASK_STAFF}}},
            {"tools": {"web_fetch": {"limits": [limit]}}},
        ):
            rule(**rules)
            assert use("image", url=url).status == "denied"
    assert len(site.visits) == 1
