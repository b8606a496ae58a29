import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from console.changes import SYSTEM
from knowledge import faqs, tasks
from knowledge.models import Version
from knowledge.pipeline import publishing
from knowledge.questions import record_unanswered
from tests.catalogues import publish
from tests.knowledge.workers import table, titles


class Merchant:
    def __init__(self, client, shop, work):
        self.client, self.shop, self.work = client, shop, work

    def open(self, name, *parts, **query):
        return self.client.get(reverse(name, args=[self.shop.slug, *parts]), query, follow=True).text

    def send(self, name, /, *parts, **data):
        return self.client.post(reverse(name, args=[self.shop.slug, *parts]), data, follow=True).text

    def upload(self, text, name="catalogue.csv"):
        self.send("knowledge", file=SimpleUploadedFile(name, text.encode()))
        return self.review()

    def decide(self, **data):
        return self.send("version-decide", Version.objects.draft().pk, **data)

    def review(self):
        self.work()
        return self.open("review", Version.objects.draft().source_id)


@pytest.fixture
def merchant(signed_in, shop, work, monkeypatch):
    monkeypatch.setattr(tasks, "QUERY_SECONDS", 0.01)  # No worker answers here.
    return Merchant(signed_in("merchant"), shop, work)


def test_a_corrected_column_is_shown_again_and_then_remembered(merchant, shop):
    text = "Name,Price,Remark\nPot,9,chipped lid\n"
    assert "chipped lid" in merchant.upload(text)
    assert "Not published yet" in merchant.decide(publish="", **{"role-0-2": "hidden"})
    merchant.review()
    assert "Published." in merchant.decide(publish="")
    merchant.upload(text + "Cup,3,cracked\n")
    merchant.decide(publish="")
    assert [list(record.entry.fields) for record in shop.records.filter(live=True)] == [["Name", "Price"]] * 2


def test_an_ambiguous_price_is_asked_about_by_its_cell(merchant, shop):
    page = merchant.upload("Name,Price\nPot,1.299\n")
    assert "How are your numbers written?" in page
    assert ">B2<" in page
    assert 'value="euros"' in merchant.decide(decimal_mark=",", currency="euros")
    merchant.decide(decimal_mark=",", currency="eur")
    assert "€1,299.00" in merchant.review()


def test_the_review_shows_what_changed_in_a_record(merchant, shop):
    publish(shop, "Name,Price\nPot,9\nCup,3\n")
    page = merchant.upload("Name,Price\nPot,12\n<b>Tray & co,4\n")
    assert page.count("was </span>9</del>") == page.count("now </span>12</ins>") == 1
    assert "&lt;b&gt;Tray &amp; co" in page
    removed = merchant.open("review", shop.sources.get().pk, show="removed")
    assert ">Cup</a>" in removed
    assert ">Pot</a>" not in removed


def test_publishing_a_page_that_is_out_of_date_publishes_nothing(merchant, shop):
    merchant.upload(table(1))
    seen = Version.objects.draft().pk
    merchant.client.post(
        reverse("knowledge", args=[shop.slug]), {"file": SimpleUploadedFile("catalogue.csv", b"Name\nCup\n")}
    )
    assert "has changed since" in merchant.send("version-decide", seen, publish="")
    assert titles(shop) == []


def test_a_file_can_be_kept_beside_its_namesake_or_replace_its_likeness(merchant, shop):
    publish(shop, table(4))
    assert "Keep both" in merchant.upload(table(3, start=10), "catalogue (1).csv")
    merchant.decide(separate="")
    merchant.review()
    merchant.decide(publish="")
    assert len(titles(shop)) == 7

    assert "looks like a newer catalogue.csv" in merchant.upload(table(4, price=11), "june.csv")
    merchant.decide(replace="")
    assert "0 added, 4 changed, 0 removed" in merchant.review()
    assert sorted(source.name for source in shop.sources.all()) == ["catalogue (1).csv", "catalogue.csv"]


def test_bad_files_say_what_to_do(merchant, shop):
    assert "Choose a file first" in merchant.send("knowledge")
    assert "That file is empty" in merchant.send("knowledge", file=SimpleUploadedFile("a.csv", b""))
    assert "menu.pdf is damaged or cut short" in merchant.upload("%PDF-1.7", "menu.pdf")
    merchant.send("source", shop.sources.get().pk, file=SimpleUploadedFile("menu.csv", table(1).encode()))
    assert shop.sources.get().name == "menu.csv"
    assert not shop.problems.exists()
    assert "Nothing to answer from yet" in merchant.decide(discard="")


def test_a_cited_record_reads_as_it_stood(merchant, shop):
    version = publish(shop, "Name,Price\nPot,911\n")
    cited = shop.records.get().pk
    assert "has since" not in merchant.open("record", cited)
    publish(shop, "Name,Price\nPot,12\n")
    assert "has since changed" in merchant.open("record", cited)
    merchant.send("source-remove", version.source_id)
    page = merchant.open("record", cited)
    assert "has since been removed" in page
    assert ">911<" in page
    assert "Version 1 is restored" in merchant.send("version-restore", version.pk)
    assert merchant.open("version-file", version.pk) == "Name,Price\nPot,911\n"


def test_an_edit_that_was_overtaken_keeps_its_text(merchant, shop):
    opened = faqs.add(SYSTEM, shop, "Parking?", "None.")
    newer = faqs.edit(SYSTEM, opened, "Parking?", "Two spaces.")
    page = merchant.send("record-edit", opened.pk, question="Parking?", answer="Behind the pagoda.")
    assert all(text in page for text in ("was changed or removed", "Behind the pagoda.", "Two spaces."))
    assert reverse("record-edit", args=[shop.slug, newer.pk]) in page


def test_the_review_warns_before_an_edit_is_replaced(merchant, shop):
    publish(shop, "Question,Answer\nParking?,None here.\n")
    merchant.send("record-edit", shop.records.get().pk, question="Parking?", answer="Two spaces.")
    assert "Replaces an edit made here" in merchant.upload("Question,Answer\nParking?,Ten spaces.\n")


def test_a_question_is_answered_in_place_or_dismissed(merchant, shop):
    for text in ("parking nearby", "asdf"):
        record_unanswered(shop, text)
    parking, noise = shop.questions.order_by("pk")
    assert 'value="Is there parking?"' in merchant.send("question", parking.pk, question="Is there parking?")
    merchant.send("question", parking.pk, question="Is there parking?", answer="Behind the pagoda.")
    assert "No question is waiting" in merchant.send("question", noise.pk, dismiss="")
    assert titles(shop) == ["Is there parking?"]


def test_a_search_without_a_worker_goes_by_words_and_never_asks_the_model(merchant, shop, embedder):
    publish(shop, table(3))
    page = merchant.open("knowledge-search", q="tea2")
    assert all(text in page for text in ("Tea number 2", "Exact code", "words alone decided"))
    assert "Nothing fits" in merchant.open("knowledge-search", q="lawnmower")
    assert embedder.requests == []
    assert not shop.questions.exists()


def test_lists_take_as_many_queries_however_long_they_are(merchant, shop):
    def grow(size):
        for n in range(size):
            publish(shop, table(size, price=n + 1))
            publish(shop, table(1), f"other-{n}.csv")
            publishing.remove(SYSTEM, publish(shop, table(1), f"old-{n}.csv").source)
            record_unanswered(shop, f"question {n}")
        merchant.upload(table(size, price=99))
        source = shop.sources.get(name="catalogue.csv").pk
        pages = [["knowledge"], ["questions"], ["knowledge-search"]]
        counts = []
        for page in [*pages, ["source", source], ["versions", source], ["review", source]]:
            with CaptureQueriesContext(connection) as queries:
                merchant.open(*page, q="tea")
            counts.append(len(queries))
        return counts

    assert grow(2) == grow(5)


def test_choices_on_a_review_that_was_replaced_carry_over_by_name(merchant, shop, work):
    merchant.upload("Name,Price,Remark\nPot,9,chipped lid\n")
    old = Version.objects.draft()
    page = merchant.client.get(reverse("review", args=[shop.slug, old.source_id]))
    sent = {field.name: field.value() for field in page.context["seen"]} | {
        "role-0-2": "hidden",
        "publish": "",
    }
    merchant.upload("Remark,Name,Price\ncracked,Cup,3\n")
    assert not Version.objects.filter(pk=old.pk).exists()

    answer = merchant.send("version-decide", old.pk, **sent)

    assert "Your choices of columns are kept" in answer
    assert titles(shop) == []
    merchant.review()
    merchant.decide(publish="")
    assert [record.entry.fields for record in shop.records.filter(live=True)] == [
        {"Name": "Cup", "Price": "3"}
    ]


def test_publishing_a_review_that_was_discarded_says_so(merchant, work):
    merchant.upload(table(1))
    seen = Version.objects.draft().pk
    merchant.decide(discard="")
    work()

    assert "has been replaced or discarded" in merchant.send("version-decide", seen, publish="")


def test_an_answer_to_a_question_that_has_left_the_list_is_kept(merchant, shop):
    record_unanswered(shop, "Gift wrap?")
    question = shop.questions.get().pk
    for _ in range(2):
        assert "No question is waiting" in merchant.send("question", question, dismiss="")

    assert "Saved." in merchant.send("question", question, question="Gift wrap?", answer="For free.")
    page = merchant.send("question", question, question="Gift wrap?", answer="For $2.")

    assert all(text in page for text in ("has just been answered", "For free.", "For $2.</textarea>"))
    assert shop.records.get(live=True).entry.answer == "For free."


def test_a_review_is_stored_in_english_and_shown_in_vietnamese(merchant, shop):
    publish(shop, "Name,Price\n" + "".join(f"Pot {n},{n}0\n" for n in range(1, 10)))
    merchant.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "vi"

    page = merchant.upload("Name,Price\nPot 1,1\nPot 2,2\nPot 3,3\n<b>Tray,ask\n")

    assert "This would remove 6 of the 9 records" in Version.objects.draft().obstacle
    assert "sẽ giảm mạnh. Ví dụ, Pot 1 đổi từ “10” thành “1”. Bản này sẽ gỡ 6 trên 9 bản ghi" in page
    assert "&quot;ask&quot; không phải một mức giá lớn hơn 0." in page
    assert ">Ẩn với trợ lý</option>" in page
    assert "&lt;b&gt;Tray" in page
