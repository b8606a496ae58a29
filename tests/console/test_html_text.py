import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from console.html_text import MAX_TAGS, PageText, page_markdown, visible_text


def read(html, deadline=math.inf):
    return page_markdown(html, "https://tea.example/shop/", deadline)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<h2> Green\n tea</h2><p>One<br>two<p>Th<b>ree</b> &amp; 4",
            "## Green tea\n\nOne\ntwo\n\nThree & 4",
        ),
        ("<ol><li><p>A<ul><li>x<li>y</ul><li>B</ol>End", "1. A\n\n   - x\n   - y\n2. B\n\nEnd"),
        (
            "<table><tr><th><th>Size<th>Price<tr><td><p>Lotus</p><td></td><td>12<tr><td colspan=2>All<td>9",
            "|  | Size | Price |\n| Lotus |  | 12 |\n| All | | 9 |",
        ),
        ('See <a href="../a b">this</a>.', "See [this](https://tea.example/a%20b)."),
        (
            '<base href="/x/"><a href="y"><h3>Pot</h3><img alt="Clay"></a>',
            "[Pot Clay](https://tea.example/x/y)",
        ),
        (
            '<a href="javascript:go()">A</a> <a href="#top">B</a> <a href="/c"></a><a href="//[">D</a>',
            "A B D",
        ),
        ("<del>$20</del> $12", "~~$20~~ $12"),
        ("<pre><code>if a:\n  b</code></pre>", "```\nif a:\n  b\n```"),
        ("<nav><a href=/>Home</a></nav><script>'<p>x'</script><style>p{}</style><!-- c -->Kept", "Kept"),
        ('<div role=navigation>a</div><p hidden>b<p style="display: none">c<p>Kept', "Kept"),
        ("<svg><title>Icon</title><path/></svg></div></p><![odd]>Q&A", "Q&A"),
        pytest.param("<div>" * 100 + "Deep", "Deep", id="deep"),
    ],
)
def test_structure_is_kept_and_clutter_is_dropped(html, text):
    assert read(html).text == text


def test_reading_stops_at_the_deadline_and_says_so():
    assert read("<p>Tea", deadline=0) == PageText("", "", is_cut=True)


@pytest.mark.parametrize("excess", ["<div>" * 2000, "<br>" * MAX_TAGS], ids=["too deep", "too many tags"])
def test_text_past_a_limit_is_cut_and_that_is_said(excess):
    html = f"<p>Tea</p>{excess}Pie"

    assert read(html) == PageText("", "Tea", is_cut=True)
    assert visible_text(html) == "Tea…"


TAGS = ["a href=x", "ul", "ol hidden", "li", "pre", "p", "nav", "h1", "del", "br"]


@settings(deadline=None)
@given(st.lists(st.sampled_from([*(f"<{end}{tag}>" for tag in TAGS for end in ("", "/")), "x", " "])))
def test_any_tangle_of_tags_ends_with_its_container(pieces):
    assert read(f"<div>{''.join(pieces)}</div>The end").text.endswith("The end")
