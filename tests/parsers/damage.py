"""Strategies that start from sound input and damage it, since random bytes seldom get past a first check."""

import copy
import json

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

ODD_TEXT = [
    "",
    " ",
    "\0",
    "a\ud800",
    "²",
    "٣",
    "İ",
    "-1",
    "1e999",
    "NaN",
    "9" * 30,
    "9" * 5000,
    "9999-12-31T23:59:59-23:00",
]
ODD = [
    None,
    True,
    0,
    -1,
    0.5,
    2**63,
    10**400,
    1e308,
    float("nan"),
    float("inf"),
    [],
    [[]],
    [None],
    {},
    {"": {}},
    *ODD_TEXT,
]
values = st.sampled_from([..., *ODD])  # The first removes a member.
places = st.integers(0, 2**16).map(
    lambda number: number * 40_503
)  # Spread out, as small numbers are favoured.


def fewer_examples(share):
    """Hypothesis settings with a share of the profile's examples, for a test that uses slow fixtures."""
    examples = round(settings().max_examples * share)
    return settings(max_examples=examples, suppress_health_check=list(HealthCheck))


def phrases(words, joiner=" ", most=8):
    word = st.sampled_from(words.split()) | st.sampled_from([*words.split(), *ODD_TEXT[2:]])
    return st.lists(word | st.text(max_size=2), max_size=most).map(joiner.join)


def spliced(*samples):
    """One of the samples, with a few short spans overwritten, added or cut."""

    def splice(data, edits):
        for place, length, noise in edits:
            at = place % (len(data) + 1)
            data = data[:at] + noise + data[at + (len(noise) if length is None else length) :]
        return data

    noise = st.binary(max_size=4) | st.sampled_from(
        [b"\xff" * 4, b"\0" * 4, *(bytes([mark]) for mark in b'"\\{}[],:-9\n')]
    )
    edit = st.tuples(places, st.none() | st.integers(0, 20), noise)
    return st.builds(splice, st.sampled_from(samples), st.lists(edit, min_size=1, max_size=3))


def alter(document, place, value):
    """A copy in which one member, at any depth, is `value`."""
    root = [copy.deepcopy(document)]
    members = [*_members(root)]
    parent, key = members[place % len(members)]
    if value is ...:
        del parent[key]
    else:
        parent[key] = value
    return root[0] if root else None


def altered(document):
    return st.builds(lambda *how: json.dumps(alter(document, *how)).encode(), places, values)


def _members(parent):
    for key, member in parent.items() if isinstance(parent, dict) else enumerate(parent):
        yield parent, key
        if isinstance(member, dict | list):
            yield from _members(member)
