import gzip
import io
import logging
from datetime import timedelta
from pathlib import Path

import httpx2
import openpyxl
import pytest
from django.urls import reverse
from django.utils import timezone
from django.utils.http import http_date

from console.changes import SYSTEM
from console.errors import Refusal
from console.models import Problem
from knowledge.models import Source
from knowledge.pipeline import drafts, fetching, publishing
from knowledge.sources.google_sheets import Settings, fetch
from knowledge.sources.sheets import transport
from knowledge.sources.sheets.api import proof_code
from knowledge.tables import MAX_BYTES, read_tables
from tests.knowledge.spreadsheets import unzipped, xlsx
from tests.knowledge.workers import titles
from tests.servers.sheets import EMAIL, HANG, PAGE, Google, Raw, Tab, api_error, redirect

TEAS = ["Jasmine", "Lotus", "Oolong"]
FAQ = [["Question", "Answer"], ["Do you deliver?", "Within the city."]]


@pytest.fixture(autouse=True)
def google(settings):
    with Google() as server:
        settings.GOOGLE_URL = server.url
        yield server


@pytest.fixture
def sheet(google):
    rows = [["SKU", "Name", "Price"], *([f"T-{n}", name, "12.50"] for n, name in enumerate(TEAS))]
    return google.add("Bảng giá 2.0", [Tab("Teas", 41, rows), Tab("Mai's FAQ", 0, FAQ)])


@pytest.fixture
def account(google, settings, tmp_path):
    settings.GOOGLE_CREDENTIALS = google.issue_key(tmp_path / "key.json")
    return Path(settings.GOOGLE_CREDENTIALS)


@pytest.fixture
def private(sheet, shop, account):
    sheet.by_link, sheet.with_account = False, True
    sheet.tabs.append(Tab(proof_code(shop), 99))
    return sheet


@pytest.fixture(params=["sheet", "private"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def connect(shop, work):
    def connect(link):
        source = fetching.connect(SYSTEM, shop, "google_sheets", "", Settings(link=link))
        work()
        publishing.publish(SYSTEM, source.versions.draft())
        return Source.objects.get(pk=source.pk)

    return connect


@pytest.fixture
def later(work):
    def later():
        Source.objects.update(due_at=timezone.now())
        work()
        return Source.objects.get()

    return later


def tables_at(shop, link):
    return read_tables(fetch(shop, Settings(link=link)).data, "sheet")


def refusal_at(shop, link):
    with pytest.raises(Refusal) as refused:
        fetch(shop, Settings(link=link))
    return str(refused.value)


def test_a_pasted_link_is_all_that_is_needed(shop, either, signed_in, work):
    client, address = signed_in("merchant"), reverse("source-connect", args=[shop.slug])
    address += "?kind=google_sheets"
    assert "not a link to a Google Sheet" in client.post(address, {"setting_link": "my prices"}).text
    page = client.post(address, {"setting_link": f" {either.link.removeprefix('https://')} "}).url
    work()
    source = Source.objects.get()
    assert (source.name, source.versions.draft().size, titles(shop)) == ("Bảng giá 2.0", 4, [])
    assert f'href="{either.link.removesuffix("?usp=sharing")}"' in client.get(page).text
    assert source.fetch_note == "Every tab with rows is read: “Teas”, “Mai's FAQ”."
    assert "already connected, as Bảng giá 2.0" in client.post(address, {"setting_link": either.link}).text


def test_a_link_that_names_a_tab_reads_it_alone_and_says_so(shop, either, connect):
    source = connect(f"{either.link}#gid=0")
    assert (source.name, titles(shop)) == ("Bảng giá 2.0 – Mai's FAQ", ["Do you deliver?"])
    assert source.fetch_note.startswith("Only the tab “Mai's FAQ” is read")


@pytest.mark.parametrize("name", ["Retail", "Retail 1/2"], ids=["by its name", "by its cells"])
def test_a_linked_tab_keeps_what_it_hides_and_nothing_of_the_other_tabs(shop, either, name):
    header = ["Name", "Price", "Source"]
    either.tabs[:0] = [
        Tab("Trade", 5, [header, ["Kite", "6", "Mill"], ["Reel", "2", "Mill"], ["Unlisted", "1"]]),
        Tab(name, 6, [header, ["Kite", "9", "Mill"], ["Reel", "4", "Mill"]], hidden_columns=[2]),
    ]
    either.tabs[1].filtered_rows = [2]
    data = fetch(shop, Settings(link=f"{either.link}#gid=6")).data
    (table,) = read_tables(data, "sheet")
    assert [(row.cells[1], row.hidden) for row in table.rows] == [("9", False), ("4", True)]
    assert table.hidden_headers == {"Source"}
    assert b"Unlisted" not in b"".join(unzipped(data).values())


def test_a_tab_that_is_not_in_the_workbook_is_read_as_text(shop, sheet, google, connect):
    google.faults = {"format=xlsx": Raw(200, xlsx({"Other": FAQ}), {})}
    source = connect(f"{sheet.link}#gid=41")
    assert (source.name, titles(shop)) == ("Bảng giá 2.0 - Teas", TEAS)
    assert "only as text" in source.fetch_note


def test_a_sheet_that_loses_its_header_row_is_held(shop, either, connect, later):
    connect(f"{either.link}#gid=41")
    del either.tabs[0].rows[0]
    assert "header row is gone" in later().versions.draft().obstacle
    assert titles(shop) == TEAS


def test_a_published_link_works_until_it_is_withdrawn(shop, sheet):
    sheet.by_link, sheet.published = False, True
    assert len(tables_at(shop, sheet.published_link)) == 2
    assert [table.name for table in tables_at(shop, f"{sheet.published_link}?gid=41")] == ["Teas"]
    sheet.published = False
    assert "Publish to web" in refusal_at(shop, sheet.published_link)


def test_a_messy_sheet_reads_the_same_by_either_way_in(shop, either):
    rows = [
        ["Price list"],
        [],
        ["Name", "Size", "Price", "Margin", "Note"],
        ["Trà <sen> & co", "S", "1.590.000 ₫", "40%", "two\nlines"],
        ["", "007", "Liên hệ", "", ""],
        ["", "", ""],
    ]
    either.tabs[0] = Tab("Teas", 41, rows, hidden_columns=[3], merges=["A4:A5"])
    either.tabs[1].hidden = True
    either.tabs += [Tab("Sales chart", 5, chart=True), Tab("Sheet3", 6)]
    teas, faq = tables_at(shop, either.link)
    assert [(row.number, *row.cells) for row in teas.rows] == [
        (4, "Trà <sen> & co", "S", "1.590.000 ₫", "40%", "two\nlines"),
        (5, "Trà <sen> & co", "007", "Liên hệ", "", ""),
    ]
    assert (teas.hidden_headers, teas.hidden, faq.hidden) == ({"Margin"}, False, True)


def test_filtering_a_row_out_withdraws_it(shop, either, connect, later):
    connect(either.link)
    either.tabs[0].filtered_rows = (2,)
    later()
    assert set(TEAS) - set(titles(shop)) == {"Lotus"}


def test_a_private_sheet_gives_no_rounded_or_struck_out_price(shop, private):
    struck = {"strikethrough": True}
    prices = [
        ("$13", {"effectiveValue": {"numberValue": 12.5}}, "$12.50"),
        ("200k", {"effectiveValue": {"numberValue": 199500}}, "199500"),
        ("1.299,50 €", {"effectiveValue": {"numberValue": 1299.5}}, "1.299,50 €"),
        ("🔥$50 $30", {"textFormatRuns": [{"format": struck}, {"startIndex": 5}]}, "$30"),
        ("$50", {"userEnteredFormat": {"textFormat": struck}}, ""),
    ]
    rows = [["Name", "Price"], *(["Tea", text] for text, _, _ in prices)]
    details = {(row, 1): detail for row, (_, detail, _) in enumerate(prices, 1)}
    private.tabs[0] = Tab("Teas", 41, rows, details=details)
    assert [row.cells[1] for row in tables_at(shop, private.link)[0].rows] == [read for _, _, read in prices]


def test_only_a_change_makes_a_version(shop, either, connect, later):
    before = connect(either.link)
    same = later()
    assert (same.versions.count(), same.changed_at) == (1, before.changed_at)
    assert same.checked_at > before.checked_at
    either.tabs[0].rows[1][1] = "Pu-erh"
    assert later().changed_at > before.changed_at
    assert "Pu-erh" in titles(shop)
    publishing.restore(SYSTEM, before.versions.get(number=1))
    later()
    assert "Pu-erh" not in titles(shop)


def test_a_new_tab_waits_for_the_merchant_and_can_be_left_out(shop, sheet, connect, later, work):
    before = (connect(sheet.link), titles(shop))[1]
    sheet.tabs.append(Tab("March", 7, [["Name", "Phone"], ["Ms Lan", "0901"]]))
    draft = later().versions.draft()
    assert titles(shop) == before
    assert "The tab “March” is new" in Problem.objects.get().detail
    tabs = (*draft.mapping.tabs[:2], draft.mapping.tabs[2].model_copy(update={"included": False}))
    draft = drafts.reread(SYSTEM, draft, draft.mapping.model_copy(update={"tabs": tabs}))
    work()
    publishing.publish(SYSTEM, draft)
    sheet.tabs[0].rows.append(["T-9", "Pu-erh", "30.00"])
    later()
    assert (titles(shop), Problem.objects.count()) == ([*before, "Pu-erh"], 0)


CUT_SHORT = Raw(200, b"PK\x03\x04", {"Content-Length": "900"})
FAILURES = [
    ("/export?", Raw(401), "Anyone with the link"),
    ("/export?", Raw(403), "This sheet is private"),
    ("/export?", redirect("https://accounts.google.com/ServiceLogin?continue=x"), "This sheet is private"),
    ("/export?", Raw(404), "it was deleted"),
    ("/export?", Raw(410), "it was deleted"),
    ("/export?", Raw(400), "Save as Google Sheets"),
    ("/export?", Raw(418), "error 418"),
    ("/export?", Raw(429), "limiting how often"),
    ("/export?", redirect("https://www.google.com/sorry/index"), "limiting how often"),
    ("/export?", Raw(500), "fault of its own"),
    ("/export?", HANG, "took too long"),
    ("/export?", redirect("export?again"), "does not follow"),
    ("googleusercontent", Raw(200), "a web page instead"),
    ("googleusercontent", Raw(200, b"\n" + PAGE, {"Content-Type": "text/csv"}), "a web page instead"),
    ("googleusercontent", Raw(200, b"", {}), "is empty"),
    ("googleusercontent", CUT_SHORT, "broke off"),
]
API_FAILURES = [
    ("/v4/", api_error(403, "PERMISSION_DENIED"), EMAIL),
    ("/v4/", api_error(403, "PERMISSION_DENIED", "SERVICE_DISABLED"), "switched off"),
    ("/v4/", api_error(400, "FAILED_PRECONDITION"), "Save as Google Sheets"),
    ("/v4/", api_error(404, "NOT_FOUND"), "it was deleted"),
    ("/v4/", api_error(401, "UNAUTHENTICATED"), "did not accept"),
    ("/v4/", redirect("https://docs.google.com/"), "error 302"),
    ("batchGet", api_error(429, "RESOURCE_EXHAUSTED"), "limiting how often"),
    ("batchGet", api_error(503, "UNAVAILABLE"), "fault of its own"),
    ("batchGet", Raw(200), "could not be understood"),
    ("batchGet", Raw(200, b'{"valueRanges": []}'), "could not be understood"),
]


@pytest.mark.parametrize(("way", "failures"), [("sheet", FAILURES), ("private", API_FAILURES)])
def test_each_failure_is_explained_keeps_the_data_and_clears(
    shop, google, connect, later, request, monkeypatch, caplog, way, failures
):
    caplog.set_level(logging.DEBUG)
    connect(request.getfixturevalue(way).link)
    before = titles(shop)
    for where, reply, said in failures:
        google.faults = {where: reply}
        with monkeypatch.context() as patch:
            if reply is HANG:
                patch.setattr(transport, "TIMEOUT", httpx2.Timeout(10, read=0.05))
            error = later().fetch_error
        assert said in error
        assert (titles(shop), Problem.objects.get().detail) == (before, error)
        assert not any(secret in error + caplog.text for secret in ("ya29.", "PRIVATE KEY", "assertion"))
    google.faults = {}
    source = later()
    assert (source.fetch_error, source.versions.count(), Problem.objects.count()) == ("", 1, 0)


def test_a_deleted_tab_is_never_replaced_by_another(shop, either, connect, later):
    connect(f"{either.link}#gid=41")
    del either.tabs[0]
    assert "no longer in the sheet" in later().fetch_error
    assert titles(shop) == TEAS


@pytest.mark.parametrize(
    "address",
    [
        "https://shop.example/prices.csv",
        "http://docs.google.com/prices.csv",
        "https://docs.google.com.shop.example/",
        "https://docs.google.com@shop.example/",
        "https://doc-1.bc.googleusercontent.com/",
        "//shop.example/",
    ],
)
def test_a_redirect_away_from_googles_downloads_is_not_followed(shop, sheet, google, address):
    google.faults = {"/export?": redirect(address)}
    assert "does not follow" in refusal_at(shop, sheet.link)
    assert len(google.requests) == 1


def test_a_download_stops_at_the_limit_however_well_it_is_packed(shop, sheet, google):
    packed = gzip.compress(bytes(MAX_BYTES + 1), 1)
    google.faults = {"googleusercontent": Raw(200, packed, {"Content-Encoding": "gzip"})}
    assert "take the pictures out" in refusal_at(shop, sheet.link)


def test_being_throttled_puts_off_the_next_check(sheet, google, connect, later, work):
    connect(sheet.link)

    def minutes_paused(retry_after, failing_for=0):
        google.faults = {"/export?": Raw(429, headers={"Retry-After": retry_after} if retry_after else {})}
        Source.objects.update(checked_at=timezone.now() - timedelta(minutes=failing_for))
        return round((later().due_at - timezone.now()) / timedelta(minutes=1))

    assert minutes_paused("2400") == 40
    assert minutes_paused(http_date(timezone.now().timestamp() + 7200)) == 120
    assert [minutes_paused(said) for said in ("0", "-5", "soon", "9" * 9, "9" * 40)] == [1, 1, 15, 360, 15]
    assert [minutes_paused("", minutes) for minutes in (15, 30, 60, 9000)] == [15, 30, 60, 360]
    google.requests.clear()
    work()
    assert google.requests == []


def test_another_shop_learns_nothing_of_a_private_sheet(shop, other_shop, private, google):
    private.tabs[1].rows = [*FAQ, ["Typed into a form", proof_code(other_shop)]]
    shared = refusal_at(other_shop, private.link)
    assert not any("batchGet" in address for address in google.requests)
    assert all(text in shared for text in (EMAIL, proof_code(other_shop)))
    assert proof_code(shop) not in shared
    assert refusal_at(other_shop, f"{private.link}#gid=12345") == shared
    private.with_account = False
    assert refusal_at(other_shop, private.link) == shared


def test_the_proof_is_checked_on_every_sync(shop, private, connect, later):
    connect(private.link)
    private.tabs.pop()
    private.tabs[0].rows[1][1] = "Pu-erh"
    assert proof_code(shop) in later().fetch_error
    assert "Pu-erh" not in titles(shop)


def test_the_code_may_share_a_tabs_name_and_is_never_imported(shop, private):
    code = private.tabs.pop().title
    private.tabs[0].title = f"Teas {code.upper()} "
    private.tabs[0].rows.append([code])
    teas, _ = tables_at(shop, private.link)
    assert (teas.name, len(teas.rows)) == ("Teas", 3)


def test_the_link_of_the_codes_own_tab_means_the_whole_sheet(shop, private):
    assert len(tables_at(shop, f"{private.link}#gid=99")) == 2


def test_a_private_sheet_downloads_as_a_workbook_whose_text_stays_text(shop, private):
    private.tabs[1].rows = [*FAQ, ["=1+1", "_x0041_ a\x0bb"]]
    cell = openpyxl.load_workbook(io.BytesIO(fetch(shop, Settings(link=private.link)).data))["Mai's FAQ"][
        "A3"
    ]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert tables_at(shop, private.link)[1].rows[1].cells == ("=1+1", "_x0041_ a\nb")


def test_a_token_is_kept_until_it_runs_out_or_is_withdrawn(shop, private, google):
    def tokens_after_two_checks():
        for _ in range(2):
            assert tables_at(shop, private.link)[0].rows
        return len(google.tokens)

    assert tokens_after_two_checks() == 1
    google.tokens.clear()
    google.token_seconds = 10
    assert tokens_after_two_checks() > 1


def test_a_revoked_key_is_reported_and_its_replacement_needs_no_restart(
    shop, private, google, account, tmp_path
):
    google.issue_key(tmp_path / "new.json")
    assert "did not accept" in refusal_at(shop, private.link)
    (tmp_path / "new.json").replace(account)
    assert len(tables_at(shop, private.link)) == 2


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"client_email": "a@b", "private_key": "hush"}', None])
def test_a_broken_key_file_is_named_and_spares_sheets_shared_by_link(
    shop, private, account, signed_in, content
):
    account.unlink() if content is None else account.write_text(content)
    form = signed_in("merchant").get(reverse("source-connect", args=[shop.slug]) + "?kind=google_sheets")
    for text in (refusal_at(shop, private.link), form.text):
        assert "KEEPWORD_GOOGLE_CREDENTIALS" in text
        assert "hush" not in text
    private.by_link = True
    assert len(tables_at(shop, private.link)) == 2


def test_the_form_offers_the_private_way_only_where_there_is_an_account(shop, signed_in, request):
    client, address = signed_in("merchant"), reverse("source-connect", args=[shop.slug])
    assert "keep it private" not in client.get(address, {"kind": "google_sheets"}).text
    request.getfixturevalue("account")
    page = client.get(address, {"kind": "google_sheets"}).text
    assert all(text in page for text in ("Anyone with the link", EMAIL, proof_code(shop)))
    assert "PRIVATE KEY" not in page
