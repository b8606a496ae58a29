import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from reportlab.platypus import PageBreak

from console.changes import SYSTEM
from knowledge.models import Version, VersionState
from knowledge.pipeline import sync
from tests.documents import drawn_pdf, flowed_pdf, paragraph, policy_pdf, scan
from tests.knowledge.test_views import Merchant


@pytest.fixture
def merchant(signed_in, shop, work):
    return Merchant(signed_in("merchant"), shop, work)


def texts(shop):
    return sorted(record.entry.answer for record in shop.records.filter(live=True))


def test_each_of_several_files_has_its_own_outcome(merchant, shop, work):
    files = {
        "a.pdf": policy_pdf(),
        "a (1).pdf": b"x",
        "b.pdf": drawn_pdf(scan),
        "c.csv": b"Name,Price\nPot,9",
    }
    page = merchant.send("knowledge", file=[SimpleUploadedFile(*each) for each in files.items()])
    assert "a (1).pdf was left out as a copy of a.pdf" in page
    work()
    states = dict(Version.objects.values_list("file_name", "state"))
    assert states == {"a.pdf": "review", "b.pdf": "failed", "c.csv": "review"}


def test_pasted_text_is_reviewed_edited_updated_and_restored(merchant, shop):
    def paste(fee):
        merchant.send(
            "source-paste", name="Terms", text=f"RETURNS\r\nThirty days.\r\nFEES\r\nIt costs {fee}."
        )
        return merchant.review()

    assert "Columns" not in paste("five")
    assert texts(shop) == []
    merchant.decide(publish="")
    first = Version.objects.current()
    merchant.send("record-edit", shop.records.get(title="Terms › RETURNS").pk, text="Sixty days.")
    assert "It costs five.</del>" in paste("six")
    merchant.decide(publish="")
    assert texts(shop) == ["It costs six.", "Sixty days."]
    merchant.send("version-restore", first.pk)
    merchant.work()
    assert texts(shop) == ["It costs five.", "Thirty days."]


def test_an_edit_follows_its_passage_to_another_page_until_the_passage_changes(merchant, shop):
    def upload(breaks, days):
        parts = [paragraph("Fees", "Heading2"), paragraph("None."), *(PageBreak() for _ in range(breaks))]
        parts += [paragraph("Returns", "Heading2"), paragraph(f"Within {days} days.")]
        sync.import_file(SYSTEM, shop, "a.pdf", flowed_pdf(*parts))
        return shop.records.get(live=True, title__endswith="Returns")

    merchant.send("record-edit", upload(1, 30).pk, text="Within a month.")
    for breaks in (2, 3):
        moved = upload(breaks, 30).entry
        assert (moved.answer, moved.place.page) == ("Within a month.", breaks + 1)
    assert upload(3, 14).entry.answer == "Within 14 days."


def test_a_passage_opens_in_its_document_and_at_its_page(merchant, shop):
    version = sync.import_file(SYSTEM, shop, "policy.pdf", policy_pdf())
    page = merchant.open("record", shop.records.get(title__endswith="Warranty").pk)
    assert page.index("within 30 days") < page.index('id="passage"') < page.index("24 months")
    address = reverse("version-file", args=[shop.slug, version.pk]) + "?inline"
    assert f'href="{address}#page=2"' in page
    response = merchant.client.get(address)
    assert (response["Content-Type"], response.content) == ("application/pdf", policy_pdf())

    cited = shop.records.get(title__endswith="Returns").pk
    sync.import_file(SYSTEM, shop, "policy.pdf", policy_pdf(days=14))
    assert f'href="{address}#page=1"' in merchant.open("record", cited)


def test_only_a_pdf_is_shown_in_the_browser(merchant, shop):
    version = sync.import_file(SYSTEM, shop, "help.html", b"<p>Hello.</p><script>alert(1)</script>")
    response = merchant.client.get(reverse("version-file", args=[shop.slug, version.pk]) + "?inline")
    assert response["Content-Disposition"].startswith("attachment")


def test_a_document_that_loses_most_of_its_sections_is_held(shop, work):
    parts = [f"## Part {letter}\nText.\n" for letter in "abcdef"]
    sync.import_file(SYSTEM, shop, "a.md", "".join(parts).encode())
    assert sync.import_file(SYSTEM, shop, "a.md", "".join(parts[:2]).encode()).state == VersionState.REVIEW
    assert len(texts(shop)) == 6


def test_a_text_source_that_is_a_table_stays_one(shop, work):
    sync.import_file(SYSTEM, shop, "a.txt", b"Note\nWe ship daily\n")
    version = sync.import_file(SYSTEM, shop, "a.txt", b"Note\n\nWe ship daily, by van.\n\nWe wrap gifts.")
    assert version.mapping.tabs
