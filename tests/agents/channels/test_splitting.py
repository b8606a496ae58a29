from hypothesis import example, given, settings
from hypothesis import strategies as st

from agents.channels.splitting import as_code, split


def test_a_reply_is_cut_on_a_paragraph_or_else_a_line_a_space_or_anywhere():
    a, b = "a" * 1500, "b" * 300

    assert split("x" * 2000, 2000) == ["x" * 2000]
    assert split(f"{a}\n\n{b}\n{b}", 2000) == [a, f"{b}\n{b}"]
    assert split(f"{a}\n{b} {b}", 2000) == [a, f"{b} {b}"]
    assert split(f"{a} {b}{b}", 2000) == [a, b + b]
    assert [len(part) for part in split("Hi\n\n" + a + a, 2000)] == [1996, 1008]


def test_code_is_closed_at_a_cut_and_opened_again_with_its_language_and_indentation():
    code = "\n".join(f"    line({number})" for number in range(200))

    first, second = split(f"Here:\n```python\n{code}\n```\nDone.", 2000)

    assert (first[-5:], second[:19], second[-9:]) == (")\n```", "```python\n    line(", "```\nDone.")
    assert split("a" * 1980 + "\n```sh\n" + "b" * 50 + "\n```", 2000) == [
        "a" * 1980,
        f"```sh\n{'b' * 50}\n```",
    ]
    assert as_code("echo ```` *").count("```") == 2


@settings(derandomize=True, max_examples=150, deadline=None)
@example(["trà", "x" * 70, "```", "x" * 140])
@given(st.lists(st.sampled_from(["trà,", " ", "\n", "\n\n", "🍵", "x" * 70, "\n```py\n", "`"]), max_size=80))
def test_every_part_fits_and_no_word_is_lost(pieces):
    def letters(text):
        return [each for each in text if each in "trà🍵x"]

    parts = split("".join(pieces), 100)

    assert all(part.strip() and len(part.encode("utf-16-le")) <= 200 for part in parts)
    assert letters("".join(parts)) == letters("".join(pieces))
