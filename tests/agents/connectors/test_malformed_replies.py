"""A real exchange with each stand-in, in whose replies one member is changed."""

import json
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import pytest
from django.db import transaction
from hypothesis import example, given
from hypothesis import strategies as st

from tests.agents.connectors.test_contract import every
from tests.parsers.damage import alter, fewer_examples, places, values
from tests.servers.model_vendors import format_at
from tests.servers.models import Raw, Say


@contextmanager
def faultless(caplog):
    """The gate logs an exception, and goes on. Tokens are renewed outside any `atomic`, hence a savepoint."""
    caplog.clear()
    before = transaction.savepoint()
    try:
        yield
    finally:
        transaction.savepoint_rollback(before)
    assert not any(record.exc_info for record in caplog.records), caplog.text


@every
@fewer_examples(0.03)
@example(drawn=(True, 1, 13163475, 2**63))  # In a Haravan order, a quantity that no receipt can hold.
@given(st.tuples(st.booleans(), st.integers(0, 3), places, values))
def test_no_reply_of_a_system_is_a_fault_in_keepword(case, connect, call, caplog, drawn):
    def reply_to(request):
        reply = type(server).reply_to(server, request)
        is_sound = next(numbers) < sound or isinstance(reply.body, bytes)
        return reply if is_sound else replace(reply, body=alter(reply.body, place, value))

    (writes, sound, place, value), numbers = drawn, count()
    with faultless(caplog), case.server() as server:
        if case.reader:
            connect(case.kind, case.reader(server), name="reader")
        connect(case.kind, case.typed(server), server.host)
        server.reply_to = reply_to

        assert call(*(case.write if writes else case.read), by=None).summary


@pytest.mark.filterwarnings("ignore:::pydantic_ai")
@fewer_examples(0.03)
@given(places, values)
def test_any_reply_of_a_model_ends_in_an_answer(vendor, say, caplog, place, value):
    def answer(request):
        _, write = format_at(request.path)
        sound = write(vendor, request, Say("Hello.", [("get_order", {"number": 1001})]))
        return Raw(200, json.dumps(alter(sound, place, value)))

    vendor.script = [answer]
    with faultless(caplog):
        assert say("Hi").reply
