from dataclasses import dataclass, field

import pytest
from django.urls import reverse
from django.utils import timezone
from pydantic import BaseModel, Field, field_validator

from console.changes import SYSTEM
from console.errors import Refusal
from console.models import Problem
from knowledge.models import Source
from knowledge.pipeline import fetching, publishing
from knowledge.sources import KINDS, Fetched, SourceKind
from tests.knowledge.workers import table, titles


class Folder(BaseModel):
    folder: str = Field(title="Folder code")

    @field_validator("folder")
    @classmethod
    def known(cls, folder):
        if folder != "A1":
            raise ValueError("There is no such folder.")
        return folder


@dataclass
class Origin:
    text: str = table(10)
    asked: list = field(default_factory=list)

    def fetch(self, shop, settings):
        self.asked.append((shop, settings))
        if not self.text:
            raise Refusal("The folder is private.")
        return Fetched("folder.csv", self.text.encode())


@pytest.fixture
def origin(monkeypatch):
    origin = Origin()
    monkeypatch.setitem(KINDS, "folder", SourceKind("folder", "a folder", "link", Folder, origin.fetch))
    return origin


@pytest.fixture
def source(shop, origin, work):
    source = fetching.connect(SYSTEM, shop, "folder", "Stock room", Folder(folder="A1"))
    work()
    assert titles(shop) == []
    publishing.publish(SYSTEM, source.versions.draft())
    return source


@pytest.fixture
def later(work):
    def later():
        Source.objects.update(due_at=timezone.now())
        work()

    return later


@pytest.mark.parametrize("kind", KINDS.values(), ids=lambda kind: kind.name)
def test_every_kind_keeps_the_contract(kind, settings):
    sprite = (settings.STATICFILES_DIRS[0] / "vendor/lucide/icons.svg").read_text()
    assert f'id="{kind.icon}"' in sprite
    assert len(kind.name) <= Source._meta.get_field("kind").max_length
    assert kind.settings.model_json_schema()["type"] == "object"


def test_a_fetched_kind_gets_its_form_from_its_settings(shop, signed_in, origin, work):
    client, address = signed_in("merchant"), reverse("source-connect", args=[shop.slug]) + "?kind=folder"
    assert address in client.get(reverse("knowledge", args=[shop.slug])).text
    refused = client.post(address, {"name": "Stock room", "setting_folder": "Z9"}).text
    assert all(text in refused for text in ("Folder code", "There is no such folder.", 'value="Z9"'))
    page = client.post(address, {"name": "Stock room", "setting_folder": "A1"}, follow=True)
    assert "Check now" in page.text
    work()
    assert origin.asked == [(shop, Folder(folder="A1"))]


def test_changes_are_published_when_due_and_checks_are_told_apart(shop, source, origin, work, later):
    origin.text = table(11)
    work()
    assert len(titles(shop)) == 10
    later()
    assert len(titles(shop)) == 11
    before = Source.objects.get()
    later()
    source.refresh_from_db()
    assert source.changed_at == before.changed_at
    assert source.checked_at > before.checked_at


def test_deleting_half_by_accident_is_held_until_it_is_undone(shop, source, origin, later):
    origin.text = table(5)
    later()
    assert (len(titles(shop)), Problem.objects.count()) == (10, 1)
    origin.text = table(10)
    later()
    assert (source.versions.count(), Problem.objects.count()) == (1, 0)


def test_a_failed_check_keeps_the_data(shop, source, origin, later):
    origin.text = ""
    later()
    assert (len(titles(shop)), Problem.objects.get().detail) == (10, "The folder is private.")
    origin.text = table(10)
    later()
    assert not Problem.objects.exists()


def test_a_restore_lasts_until_a_check_is_asked_for(shop, source, origin, later, work, signed_in):
    first = source.versions.current()
    origin.text = table(12)
    later()
    publishing.restore(SYSTEM, first)
    later()
    assert len(titles(shop)) == 10
    signed_in("merchant").post(reverse("source-check", args=[shop.slug, source.pk]))
    work()
    assert len(titles(shop)) == 12


def test_a_removed_source_is_no_longer_fetched(source, origin, later):
    publishing.remove(SYSTEM, source)
    later()
    assert len(origin.asked) == 1
