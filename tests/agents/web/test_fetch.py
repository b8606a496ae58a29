import gzip

import pytest

from console.changes import SYSTEM
from console.installation import set_private_hosts
from tests.servers.models import call
from tests.servers.web import Drip, Page, Site, redirect

TEA = "Trà Việt"
IN_1258 = "Trà Viê\u0323t".encode("cp1258")


@pytest.mark.parametrize("model", ["openai", "anthropic"], indirect=True)
def test_a_page_reaches_the_model_as_text_after_its_redirects(site, model, use):
    url = site.serve(Page(f"<title>{TEA}</title><nav>Menu</nav><h1>Teas</h1><a href=sen>Sen</a>"), "/tea/")

    result = use("web_fetch", url=site.serve(redirect("/tea/")))

    assert result.data == {"url": url, "title": TEA, "text": f"# Teas\n\n[Sen]({url}sen)"}
    assert f"[Sen]({url}sen)" in model.requests[-1].text


def test_encodings_and_plain_types_are_read(site, use):
    for page in [
        Page(IN_1258, "text/html; charset=windows-1258"),
        Page(b'<meta http-equiv="Content-Type" content="text/html; charset=windows-1258">' + IN_1258),
        Page(TEA.encode("utf-16"), "text/plain; charset=iso-8859-1"),
        Page(f"<meta charset=utf-16>{TEA}\0", "text/html; charset=nonsense"),
        Page(gzip.compress(TEA.encode()), "text/markdown", headers={"Content-Encoding": "gzip"}),
        Page(f"<p>{TEA}", None),
    ]:
        assert use("web_fetch", url=site.serve(page)).data["text"] == TEA, page
    western = Page("“Tea” €4".encode("cp1252"), "text/plain; charset=ISO-8859-1")
    assert use("web_fetch", url=site.serve(western)).data["text"] == "“Tea” €4"
    damaged = Page(b"Tea \xff", "text/plain; charset=utf-8")
    assert "cannot identify" in use("web_fetch", url=site.serve(damaged)).summary
    json = '{"a": "<b>"}'
    assert use("web_fetch", url=site.serve(Page(json, "application/ld+json"))).data["text"] == json


def test_long_text_is_read_in_pieces_that_join_up(site, use):
    text = "".join(f"Line {number} of {TEA}\n" for number in range(1500))
    url = site.serve(Page(text, "text/plain"))

    first = use("web_fetch", url=url)
    second = use("web_fetch", url=url, offset=first.data["next_offset"])

    assert f"offset={first.data['next_offset']}" in first.summary
    assert first.data["text"].endswith("\n")
    assert first.data["text"] + second.data["text"] == text
    assert "next_offset" not in second.data
    assert "smaller offset" in use("web_fetch", url=url, offset=len(text)).summary


def test_size_is_counted_after_decompression(site, use):
    page = Page(gzip.compress(b"a" * 2**24), "text/plain", headers={"Content-Encoding": "gzip"})

    summary = use("web_fetch", url=site.serve(page)).summary

    assert "5,242,880 characters" in summary
    assert "too large" in summary


def test_what_cannot_be_read_fails_plainly(site, use):
    for page, words in [
        (Page(b"%PDF", "application/pdf"), "It is application/pdf"),
        (Page(b"", "image/png"), "image tool"),
        (Page(b"\0\1", None), "not text"),
        (Page(status=404), "404 Not Found"),
        (Page(b"plain", headers={"Content-Encoding": "gzip"}), "broken"),
        (redirect("/"), "more than 5 times"),
    ]:
        result = use("web_fetch", url=site.serve(page))
        assert (result.status, words in result.summary) == ("failed", True), result.summary
    assert "not valid" in use("web_fetch", url=f"{site.url}x/").summary
    assert "no secure connection" in use("web_fetch", url=f"https://{site.host}/").summary


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_site_that_drips_is_given_up_on(site, use, monkeypatch, start):
    monkeypatch.setattr("agents.web.downloads.SECONDS", 0.3)

    assert "did not answer in time" in use("web_fetch", url=site.serve(Drip(start))).summary


def test_a_private_address_is_denied_at_every_hop_even_if_listed_for_models(site, use):
    with Site() as private:
        set_private_hosts(SYSTEM, [private.host])
        by_name = f"http://localhost:{private.server_port}/"
        for url in (private.url, by_name, site.serve(redirect(private.url))):
            result = use("web_fetch", url=url)
            assert (result.status, "private address" in result.summary) == ("denied", True)
    assert private.visits == []


def test_other_schemes_and_credentials_are_denied_at_every_hop(site, use):
    for url in (f"ftp://{site.host}/secret", f"http://ann:pw@{site.host}/secret"):
        assert use("web_fetch", url=url).status == "denied"
        assert use("web_fetch", url=site.serve(redirect(url))).status == "denied"
    assert {visit.path for visit in site.visits} == {"/"}


def test_customers_cannot_fetch(site, model, say):
    model.script = [call("web_fetch", url=site.url)]

    assert say("Read it").calls == [("web_fetch", "denied")]
    assert site.visits == []
