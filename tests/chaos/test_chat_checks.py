"""Each check of the chats passes the records of a sound run, and counts its fault in doctored ones."""

from dataclasses import replace

import pytest

from tests.chaos import chat_checks
from tests.chaos.chats import Written
from tests.chaos.records import ChatRecords, ChatTurn
from tests.servers.messaging import Sent

WRITTEN = [Written("w0", "ann", is_confirmed=True), Written("w1", "bob")]
TURNS = [
    ChatTurn("ann", "Buy (ref w0)", "Please **confirm**", False),
    ChatTurn("ann", "", "Placed.", False),
    ChatTurn("bob", "Teas? (ref w1)", "Lotus.", True),
]
RECEIVED = [Sent("ann", "Please confirm"), Sent("ann", "Placed."), Sent("ann", "Pay", pictures=[b"QR"])]
SOUND = ChatRecords(WRITTEN, TURNS, RECEIVED, ["w0"])
DOCTORED = {
    "chat messages unanswered": [
        {"turns": TURNS[:2]},
        {"turns": [*TURNS[:2], replace(TURNS[2], reply=None)]},
    ],
    "chat messages answered twice": [
        {"turns": [*TURNS, TURNS[2]]},
        {"turns": [replace(TURNS[0], text=TURNS[0].text * 2)]},
    ],
    "parts sent twice": [{"received": [*RECEIVED, each]} for each in RECEIVED],
    "replies neither delivered nor shown as unsent": [
        {"received": RECEIVED[1:]},
        {"turns": [replace(each, is_shown_unsent=False) for each in TURNS]},
    ],
    "chat orders doubled, unconfirmed or missing": [
        {"orders": each} for each in (["w0"] * 2, ["w0", "w1"], [])
    ],
    "signs of an empty run in chats": [{"orders": []}, {"received": RECEIVED[:1]}],
}


def test_a_sound_run_has_no_fault():
    assert not any(chat_checks.faults(SOUND).values())


@pytest.mark.parametrize("fault", chat_checks.CHECKS)
def test_each_fault_is_counted(fault):
    counted = [bool(chat_checks.faults(replace(SOUND, **changes))[fault]) for changes in DOCTORED[fault]]

    assert counted == [True] * len(counted)
