"""Each check of `make chaos` passes the records of a sound run, and counts its fault in doctored ones."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from nacl.signing import SigningKey

from audit.protocol.canonical import sha256
from audit.protocol.keys import public_pem
from audit.protocol.receipts import ChainPosition, Risk, Statement, Status, issue
from tests.chaos import checks
from tests.chaos.__main__ import schedule
from tests.chaos.cluster import TARGETS
from tests.chaos.customers import Message
from tests.chaos.records import Order, Receipt, Records, Turn

KEY = SigningKey(bytes(32))
BUY, CANCEL = checks.QUESTIONS
# By id: the conversation, the kind of message, its reply, and the statuses in its call's receipts.
SOUND = {
    "m0": ("c0", "ask", "We have lotus tea. (ref m0)", ""),
    "m1": ("c0", "buy", BUY, "create_order pending"),
    "m2": ("c0", "yes", "Order 1001 is placed.", "create_order allowed succeeded"),
    "m3": ("c0", "cancel", CANCEL, "cancel_order pending"),
    "m4": ("c0", "yes", "Order 1001 is cancelled.", "cancel_order allowed succeeded"),
    "m5": ("c1", "buy", BUY, "create_order pending"),
    "m6": ("c1", "yes", checks.UNSURE, "create_order allowed unknown"),
    "m7": ("c2", "buy", BUY, "create_order pending"),
    "m8": ("c2", "yes", checks.UNSURE, "create_order allowed unknown"),
    "m9": ("c3", "ask", "We have lotus tea. (ref m9)", ""),
}
ORDERS = [Order("builtin", "1001", "m1", "call-m2", 1), Order("haravan", "7", "m5", "call-m6", 0)]
TRANSFER = ("FT1", "1001", 500)


def sign(chain, statements):
    previous = None
    for sequence, (action, target, call, runtime, *subjects) in enumerate(statements, 1):
        usual = {"principal": "did:keepword:customer:1", "risk": Risk.LOW, "status": Status.SUCCESS}
        told = {"action": action, "target": target, "correlation_id": call, "runtime": runtime}
        statement = Statement(parameters_hash=sha256(b"{}"), subjects=tuple(subjects), **usual, **told)
        signed = issue(
            statement, ChainPosition(chain, "did:agent:teas", sequence, previous), KEY, datetime.now(UTC)
        )
        previous = signed.hash
        yield Receipt(signed.line, b"{}")


def run(signed=tuple(SOUND), trouble=None, receipts_of_payment=1, **changed):
    """`signed` has the messages whose receipts are written, in that order."""
    script, messages, turns, statements = SOUND | changed, [], [], defaultdict(list)
    for at, (ref, (name, kind, reply, _)) in enumerate(script.items()):
        messages.append(
            Message(ref, name, "builtin", kind, sent_at=at, answered_at=at + 0.5, replies=[reply])
        )
        turns.append(Turn(ref, f"turn-{ref}", name, name, trouble, reply))
    for ref in signed:
        name, (tool, *statuses) = script[ref][0], script[ref][3].split(" ")
        statements[name] += [("data.api.write", tool, f"call-{ref}", {"call_status": s}) for s in statuses]
        statements[name].append(("org.keepword.message.reply", "api", None, {"turn": f"turn-{ref}"}))
    statements["shop"] = [("data.api.write", "order.pay", None, {}, "order:1001")] * receipts_of_payment
    chains = {name: [*sign(name, each)] for name, each in statements.items()}
    lengths = {name: len(receipts) for name, receipts in chains.items()}
    key = public_pem(KEY.verify_key)
    money = ([TRANSFER], [TRANSFER], {"1001": 500})
    return Records(
        messages, Counter(), turns, ORDERS, chains, lengths, key, {"call-m6", "call-m8"}, [], *money
    )


def but(ref, kind=None, reply=None, call=None, **more):
    name, *sound = SOUND[ref]
    return run(
        **{ref: (name, *(new or old for new, old in zip((kind, reply, call), sound, strict=True)))}, **more
    )


def last(field, change):
    """A sound run, in which the last message, turn or chain is replaced by what `change` makes of it."""
    records = run()
    if field == "chains":
        return replace(records, chains=records.chains | {"c3": change(records.chains["c3"][0])})
    *rest, final = getattr(records, field)
    return replace(records, **{field: [*rest, *change(final)]})


def apology(trouble, failures):
    return replace(but("m9", reply=checks.APOLOGY, trouble=trouble), model_failures=Counter(m9=failures))


def with_order(*fields):
    return replace(run(), orders=[*ORDERS, Order(*fields)])


DOCTORED = {
    "messages unanswered": [
        lambda: last("messages", lambda message: [replace(message, replies=[])]),
        lambda: last("turns", lambda _: []),
    ],
    "messages answered twice": [
        lambda: last("turns", lambda turn: [turn, replace(turn, uid="another")]),
        lambda: last("messages", lambda message: [replace(message, replies=[*message.replies, "Hello"])]),
        lambda: run(signed=[*SOUND, "m9"]),
    ],
    "conversations out of order": [
        lambda: run(signed=["m1", "m0", *[*SOUND][2:]]),
        lambda: replace(run(), messages=[replace(each, sent_at=99) for each in run().messages]),
        lambda: but("m0", reply="We have lotus tea. (ref m1)"),
    ],
    "messages given up": [
        lambda: apology("The model answered 500", 1),
        lambda: apology("The turn was interrupted 5 times.", 4),
    ],
    "actions done twice": [
        lambda: with_order("haravan", "8", "m5", "call-m6", 0),
        lambda: replace(run(), orders=[replace(ORDERS[0], cancellations=2), ORDERS[1]]),
    ],
    "actions not confirmed": [
        lambda: but("m2", kind="no"),
        lambda: but("m4", kind="no"),
        lambda: with_order("haravan", "8", "m9", "call-m9", 0),
    ],
    "confirmations without effect": [lambda: but("m8", reply="Is there anything else?")],
    "actions without a receipt": [
        lambda: but("m2", call="create_order succeeded"),
        lambda: but("m4", call="cancel_order allowed failed"),
        lambda: with_order("haravan", "8", "m7", "another call", 0),
        lambda: run(signed=[*SOUND][:-1]),
    ],
    "false claims": [
        lambda: but("m8", reply="Order 8 is placed."),
        lambda: but("m8", reply="Order 1001 is placed."),
        lambda: but("m6", reply="Order 7 is cancelled."),
    ],
    "actions kept from the customer": [lambda: but("m6", reply="That did not work.")],
    "unknown calls not in the Inbox": [
        lambda: replace(run(), in_inbox={"call-m6"}),
        lambda: but("m9", call="create_order allowed"),
    ],
    "broken chains": [
        lambda: last("chains", lambda each: [replace(each, line=each.line.replace(b'"low"', b'"high"'))]),
        lambda: last("chains", lambda each: [replace(each, content=b"[]")]),
        lambda: replace(run(), chains=run().chains | {"c0": run().chains["c0"][:-1]}),
    ],
    "payments miscounted": [
        lambda: replace(run(), payments=[]),
        lambda: replace(run(), payments=[TRANSFER] * 2),
        lambda: replace(run(), payments=[("FT1", None, 500)]),
        lambda: replace(run(), paid={"1001": 1000}),
    ],
    "payments without one receipt": [lambda: run(receipts_of_payment=0), lambda: run(receipts_of_payment=2)],
    "stuck workers": [lambda: replace(run(), stuck=["worker-a"])],
    "signs of an empty run": [
        lambda: replace(run(), orders=ORDERS[:1]),
        lambda: replace(run(), transfers=[]),
        lambda: but("m4", reply=checks.UNSURE),
        lambda: run(m0=("c0", "ask", checks.APOLOGY, ""), m9=("c3", "ask", "Eh?", "")),
    ],
}


def test_a_sound_run_has_no_fault():
    assert checks.faults(run()) == {name: [] for name in checks.CHECKS}


def test_an_apology_for_a_model_that_kept_failing_is_no_fault():
    assert not [*checks.given_up(apology("The model answered 500", 4))]


@pytest.mark.parametrize("fault", checks.CHECKS)
def test_each_fault_is_counted(fault):
    counted = [bool(checks.faults(doctored())[fault]) for doctored in DOCTORED[fault]]

    assert counted == [True] * len(counted)


def test_a_seed_fixes_the_kills_and_seven_reach_every_kind_of_target():
    assert schedule(1, 100, 5) == schedule(1, 100, 5) != schedule(2, 100, 5)
    assert {target for _, _, target, _, _ in schedule(1, 100, 7)} == {*TARGETS}
