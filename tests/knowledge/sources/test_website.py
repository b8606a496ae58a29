import gzip
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from console import installation
from console.changes import SYSTEM
from console.models import Problem
from knowledge.documents import limits
from knowledge.models import Source
from knowledge.pipeline import drafts, fetching, jobs, page_choice, publishing
from knowledge.sources import website
from knowledge.sources.site import addresses, chosen, crawl, sitemaps, visitor
from tests.documents import policy_pdf
from tests.servers.website import Answer, Website, file, page, redirect, sitemap

USUAL = {"/", "/pages/about", "/pages/shipping", "/products/lotus-tea"}
ARTICLE = "/blogs/news/harvest"


@pytest.fixture
def site(db, monkeypatch):
    monkeypatch.setattr(visitor, "PAUSE_SECONDS", 0)
    with Website() as site:
        installation.set_private_hosts(SYSTEM, [site.host])
        yield site


@pytest.fixture
def connect(shop, site, work):
    def connect():
        source = fetching.connect(SYSTEM, shop, "website", "", website.Settings(address=site.url))
        work()
        return Source.objects.get(pk=source.pk)

    return connect


@pytest.fixture
def source(connect, work):
    source = connect()
    page_choice.choose(SYSTEM, source, USUAL, {*USUAL, ARTICLE})
    work()
    publishing.publish(SYSTEM, source.versions.draft())
    return source


@pytest.fixture
def next_day(source, work):
    def next_day():
        Source.objects.update(due_at=timezone.now())
        work()
        source.refresh_from_db()

    return next_day


def text(source):
    return "\n".join(source.records.filter(live=True).order_by("pk").values_list("body", flat=True))


def found(source):
    return set(source.pages.exclude(document="").values_list("key", flat=True)) - {chosen.SHARED}


def test_a_merchant_pastes_an_address_ticks_pages_and_publishes(shop, site, work, signed_in):
    client = signed_in("merchant")
    address = reverse("source-connect", args=[shop.slug], query={"kind": "website"})
    waiting = client.post(address, {"setting_address": f" {site.url}/?fbclid=1#top"}, follow=True)
    assert "No pages yet" in waiting.text
    work()
    source = shop.sources.get()
    assert (source.name, source.versions.count(), source.fetch_total) == ("127.0.0.1", 0, 0)
    assert source.due_at > timezone.now() + timedelta(hours=23)
    pages = waiting.request["PATH_INFO"]
    assert client.get(pages).context["ticked"] == USUAL
    assert "Tick at least one page" in client.post(pages, {"page": ["shared", "/no"]}, follow=True).text

    client.post(pages, {"page": ["/pages/shipping", "/pages/about"]})
    work()
    assert text(source) == ""
    publishing.publish(SYSTEM, source.versions.draft())
    assert "2 to 4 working days" in text(source)
    assert source.records.get(body__contains="Mai and Tom").title == "About us"
    assert text(source).count("12 Orchard Lane") == text(source).count("9:00 to 17:30") == 1
    assert not any(each in text(source) for each in ("Welcome to", "rights reserved", "Cart", "by hand"))
    assert sorted(site.asked) == sorted([*USUAL, ARTICLE, "/robots.txt", "/sitemap.xml"])


def test_policies_are_read_before_thousands_of_products(site, connect, monkeypatch):
    monkeypatch.setattr(crawl, "MAX_PAGES", 6)
    products = sitemap(f"{site.url}/products/delivery-bag-{n}" for n in range(3000))
    site.answers |= {
        "/robots.txt": file(f"Sitemap: {site.url}/index.xml", "text/plain"),
        "/index.xml": file(
            sitemap([f"{site.url}/{n}" for n in ("products.xml", "p.gz", "index.xml")], "sitemap")
        ),
        "/products.xml": file(products),
        "/p.gz": file(gzip.compress(sitemap([f"{site.url}/chinh-sach-doi-tra"])), "application/gzip"),
        "/chinh-sach-doi-tra": page("Đổi trả", "<p>Đổi trả trong 7 ngày kể từ khi nhận hàng.</p>"),
    }
    source = connect()
    assert {"/chinh-sach-doi-tra", "/pages/shipping", "/pages/about"} < found(source)
    assert source.fetch_note.startswith("3,000 more addresses")


def test_robots_noindex_and_canonical_are_obeyed(site, connect):
    links = "".join(f'<a href="/{each}">x</a>' for each in ("draft", "print", "old", "header"))
    site.answers |= {
        "/robots.txt": file("User-agent: keepword\nDisallow: /pages/about", "text/plain"),
        ARTICLE: page("The harvest", f"<p>This spring was wet in the hills.</p>{links}"),
        "/draft": page(
            "Draft", "<p>Not ready for anybody yet.</p>", '<meta name="robots" content="NOINDEX">'
        ),
        "/header": Answer(
            page("Hid", "<p>Not ready for anybody.</p>").body, headers={"X-Robots-Tag": "none"}
        ),
        "/print": page(
            "Print", "<p>Shipping, on paper.</p>", '<link rel="canonical" href="/pages/shipping">'
        ),
        "/old": redirect("/pages/about"),
    }
    source = connect()
    assert found(source) == {*USUAL, ARTICLE} - {"/pages/about"}
    assert "/pages/about" not in site.asked
    assert "robots.txt forbids" in source.pages.get(key="/pages/about").problem


def test_a_linked_pdf_is_read_and_a_damaged_one_is_named(site, connect):
    links = '<a href="/files/a1.pdf?v=2">Returns policy</a> and <a href="/menu.pdf">our menu</a>'
    site.answers |= {
        ARTICLE: page("Downloads", f"<p>Please read our {links}.</p>"),
        "/files/a1.pdf": file(policy_pdf(), "application/octet-stream"),
        "/menu.pdf": file(b"%PDF-1.7 cut short", "application/pdf"),
    }
    source = connect()
    policy = source.pages.get(key="/files/a1.pdf")
    assert (policy.group, policy.title) == (addresses.Group.HELP, "Shop policy")
    assert "within 30 days" in policy.document
    assert "damaged" in source.pages.get(key="/menu.pdf").problem


def test_a_crawl_waits_while_another_runs(connect, work):
    with jobs.lock("slow fetch"):
        source = connect()
        assert found(source) == set()
    work()
    assert found(source) >= USUAL


def test_a_page_that_takes_too_long_to_parse_is_named_and_the_crawl_goes_on(site, connect, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGE_SECONDS", 1)
    style = "<style>" + "b:has(~ u) {display:none}" * 100 + "</style>"
    site.answers["/pages/about"] = page("About", "<b>a</b>" * 50_000, style)
    source = connect()
    assert "too complex" in source.pages.get(key="/pages/about").problem
    assert "/products/lotus-tea" in found(source)


def test_the_crawl_delay_is_kept_until_time_is_up(site, connect, monkeypatch):
    slept = []
    monkeypatch.setattr(visitor, "time", SimpleNamespace(monotonic=lambda: sum(slept), sleep=slept.append))
    site.answers["/robots.txt"] = file("User-agent: *\nCrawl-delay: 50", "text/plain")
    assert found(connect()) == {"/", "/pages/shipping"}
    assert slept == [0, 50, 50, 50]


def test_no_link_sitemap_or_redirect_leaves_the_site(site, connect):
    with Website() as other:
        site.answers |= {
            "/sitemap.xml": file(sitemap([other.url, f"{site.url}/away"])),
            "/away": redirect(other.url),
            ARTICLE: page("Friends", f'<p>Our friends sell <a href="{other.url}/">coffee and cake</a>.</p>'),
        }
        installation.set_private_hosts(SYSTEM, [site.host, other.host])
        assert found(connect()) == {*USUAL, ARTICLE}
        assert other.asked == []


def test_a_redirect_of_robots_txt_passes_the_outbound_rules(site, connect):
    with Website() as unlisted:
        site.answers["/robots.txt"] = redirect(f"{unlisted.url}/robots.txt")
        assert "is a private address" in connect().fetch_error
        assert unlisted.asked == []


def test_a_failing_robots_txt_stops_the_crawl(site, connect):
    site.answers["/robots.txt"] = Answer(status=503)
    assert "error 503 for its robots.txt" in connect().fetch_error
    assert site.asked == ["/robots.txt"]


def notice(words):
    return Answer(f"<title>Notice</title><p>{words}</p>".encode())


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(status=502), "error 502"),
        (Answer(status=404), "no page at this address"),
        (Answer(status=403), "turns programs away"),
        (Answer(), "is empty"),
        (notice("Checking your browser before you continue."), "turns programs away"),
        (notice("This domain is for sale. Make us an offer."), "parking page"),
        (notice("Website đang bảo trì, xin quay lại sau."), "maintenance"),
        (notice("Nous revenons très vite, merci de patienter."), "no longer on the site"),
        (redirect("/password"), "password page"),
        (Answer(b'<div id="root"></div><script src="/app.js"></script>'), "JavaScript"),
    ],
)
def test_a_broken_site_leaves_the_published_pages(site, source, next_day, answer, cause):
    before, site.everywhere = text(source), answer
    next_day()
    assert cause in source.fetch_error
    assert cause in Problem.objects.get().detail
    assert text(source) == before
    assert source.due_at < timezone.now() + timedelta(hours=2)
    site.everywhere = None
    next_day()
    assert (source.fetch_error, text(source), Problem.objects.count()) == ("", before, 0)


def test_a_failing_page_keeps_its_text_for_a_while_and_a_missing_one_does_not(site, source, next_day):
    site.answers["/pages/shipping"] = Answer(status=500)
    del site.answers["/pages/about"]
    next_day()
    assert "working days" in text(source)
    assert "Mai and Tom" not in text(source)
    source.pages.update(read_at=timezone.now() - timedelta(days=15))
    next_day()
    assert "working days" not in text(source)


def test_losing_most_pages_is_held_for_review(site, source, next_day):
    del site.answers["/pages/shipping"], site.answers["/pages/about"]
    next_day()
    assert "This would remove 3" in source.versions.draft().obstacle
    assert "working days" in text(source)


def test_edits_and_moves_arrive_but_a_new_page_waits_to_be_ticked(site, source, next_day, work):
    site.answers |= {
        "/pages/shipping": redirect("/delivery"),
        "/delivery": page("Shipping", '<p>Delivery takes 9 days. See our <a href="/x">FAQ</a>.</p>'),
        "/x": page("Questions", "<p>Everything is free for everyone.</p>"),
    }
    next_day()
    assert "9 days" in text(source)
    assert "Everything is free" not in text(source)
    assert "Questions" in Problem.objects.get().detail

    page_choice.choose(SYSTEM, source, {"/", "/x"}, {"/x"})
    fetching.check_soon(source)
    work()
    assert "Everything is free" not in text(source)
    assert not Problem.objects.exists()
    drafts.discard(source.versions.draft())
    fetching.check_soon(source)
    work()
    assert chosen.pages_of(source.versions.current()) == USUAL - {"/pages/shipping"} | {"/delivery"}


def test_removing_a_site_withdraws_the_notice_of_its_new_pages(site, source, next_day):
    site.answers["/sitemap.xml"] = file(sitemap([f"{site.url}/faq"]))
    site.answers["/faq"] = page("Questions", "<p>Everything is free for everyone.</p>")
    next_day()
    assert Problem.objects.exists()
    publishing.remove(SYSTEM, source)
    assert not Problem.objects.exists()


@pytest.mark.parametrize("typed", ["Example.com", "https://example.com/#a", " example.com/?utm_id=1 "])
def test_an_address_needs_no_scheme(typed):
    assert addresses.parse_typed(typed) == "https://example.com/"


@pytest.mark.parametrize("typed", ["my shop", "shop", "ftp://a.example", "me@a.example", "shopee.vn/fern"])
def test_what_is_no_website_is_refused(typed):
    with pytest.raises(ValueError, match=r"address|shared by many"):
        addresses.parse_typed(typed)


def test_www_and_https_are_the_same_site():
    one, other = map(addresses.resolve, ["http://example.com/a/", "https://www.example.com/a"])
    assert addresses.is_same_site(one, other)
    assert addresses.page_key(str(one)) == addresses.page_key(str(other))
    assert not addresses.is_same_site(one, addresses.resolve("https://shop.example.com"))


@given(st.lists(st.sampled_from([*"/?&=#%:.[@ é\0", "id", "//", "%2f", "http:"]), max_size=9).map("".join))
def test_any_link_is_refused_or_has_a_stable_address(link):
    if url := addresses.resolve(link, "https://example.com/a/"):
        tidied = addresses.tidy(url)
        assert addresses.tidy(addresses.resolve(tidied)) == tidied
        assert addresses.page_key(tidied).startswith("/")


def test_a_sitemap_cannot_read_files(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    data = f'<!DOCTYPE urlset [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'.encode() + sitemap(["/a&x;", "/b"])
    assert list(sitemaps.parse(data)) == [(False, "/a"), (False, "/b")]


@given(st.binary(max_size=20), st.integers(0, 150))
def test_a_damaged_sitemap_gives_what_it_can(junk, cut):
    for whole in (sitemap(["/a"]), gzip.compress(sitemap(["/a"]))):
        assert len(list(sitemaps.parse(whole[:cut] + junk))) <= 1
