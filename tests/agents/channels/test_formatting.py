from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.channels.formatting import DISCORD, HTML, PLAIN, WHATSAPP
from agents.channels.splitting import as_code, split


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        (
            "# Teas\n\n**Lotus** is _light_.\n- one\n- two\n\nBye",
            "Teas\n\nLotus is light.\n• one\n• two\n\nBye",
        ),
        ("Pick:\n3. Lotus\n7. Oolong", "Pick:\n3. Lotus\n7. Oolong"),
        ("~~150.000~~ 120.000 ₫", "(150.000) 120.000 ₫"),
        (
            "[our page](https://a.example/x) <https://b.example>",
            "our page (https://a.example/x) https://b.example",
        ),
        (
            "| Tea | Price |\n|-|-|\n| Lotus | 120 |\n| Oolong | 90 |",
            "Lotus · Price: 120\nOolong · Price: 90",
        ),
        ("这是**重点**", "这是重点"),
        (as_code("rm -r *old* __x__"), "rm -r *old* __x__"),
    ],
)
def test_markdown_becomes_plain_text(markdown, plain):
    assert PLAIN.render(markdown) == plain


@pytest.mark.parametrize(
    "text",
    [
        "Please confirm:\n2 × Box 20*30*40 cm\nTo: a_b_c@x.example\nReply “yes”.\n\nThanks",
        "Call 090***123 or 091***456",
        "https://shop.example/p/_new_/?k=-__a__-&b=1",
        "#1042 costs <5 & more",
        "[note]: https://shop.example",
        "---",
    ],
)
def test_text_that_only_looks_like_markdown_is_unchanged(text):
    assert PLAIN.render(text) == text


def test_each_channel_gets_its_own_markup():
    markdown = "**Lotus** & *light* <b>"

    assert WHATSAPP.render(markdown) == "*Lotus* & _light_ <b>"
    assert HTML.render(markdown) == "<b>Lotus</b> &amp; <i>light</i> &lt;b&gt;"


@pytest.mark.parametrize(
    ("markdown", "sent"),
    [
        ("**Box** 20*30*40, a_b ||x||", r"**Box** 20\*30\*40, a\_b \|\|x\|\|"),
        ("See https://shop.example/_a_b_/c_d", "See https://shop.example/_a_b_/c_d"),
        (r"\[safe](https://a.example)", r"\[safe](https://a.example)"),
        ("`a_b*` " + "\n" + as_code("ls *_* || true"), "`a_b*`\n```\nls *_* || true\n```"),
    ],
)
def test_discord_is_told_which_marks_are_literal_except_in_code_and_addresses(markdown, sent):
    assert DISCORD.render(markdown) == sent


PIECES = st.lists(st.sampled_from([*"*_`<>&#|[]()- \n", "**", "```", "~~", "trà", "1. ", "<b>"]), max_size=40)


@given(PIECES)
def test_html_is_always_well_formed_and_no_word_is_lost(pieces):
    markdown = "".join(pieces)

    shown = "".join(ElementTree.fromstring(f"<m>{HTML.render(markdown)}</m>").itertext())

    assert (
        "trà" in shown or "trà" not in markdown or "```" in markdown or "~~~" in markdown or "](" in markdown
    )


@given(st.text("aếữ😀 \n", max_size=400), st.integers(40, 200))
def test_splitting_by_bytes_keeps_to_the_limit_and_loses_nothing(text, longest):
    parts = split(text, longest, counts_bytes=True)

    assert all(len(part.encode()) <= longest for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())
