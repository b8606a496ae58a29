"""The promises, each as a function that yields a line for every breach. They use none of Keepword's code."""

import json
import re
from collections import Counter, defaultdict
from hashlib import sha256
from itertools import combinations, pairwise

import obsigna

QUESTIONS = {"Please confirm:\nPlace this order": "buy", "Please confirm:\nCancel order": "cancel"}
TOOLS = {"buy": "create_order", "cancel": "cancel_order"}
DONE = {"buy": "placed", "cancel": "cancelled"}
APOLOGY, UNSURE = "Sorry, I cannot finish answering", "I could not confirm that your request went through"
CLAIM = re.compile(r"Order (\d+) is (placed|cancelled)")
ENDINGS = {  # Of those that a reply holds, the last counts.
    "nothing to confirm": "Is there anything else",
    "answered": "We have lotus",
    "asked to confirm": "Please confirm:",
    "order placed": " is placed",
    "order cancelled": " is cancelled",
    "withdrawn": "All right, I have not done this",
    "outcome unknown": UNSURE,
    "apology": APOLOGY,
}
MIN_USEFUL = 0.9
MIN_FAILURES = 3  # So many hangs use up a turn's time.


def unanswered(records):
    stored = {turn.message for turn in records.turns if turn.reply}
    yield from (each.id for each in records.messages if not (each.replies and each.id in stored))


def answered_twice(records):
    """Finds messages that were answered twice, or differently, as when a reply was given and then lost."""
    turns = Counter(turn.message for turn in records.turns)
    receipts = Counter(uid for name in records.chains for uid in _replies_in(records, name))
    for message, turn in _exchanges(records):
        if turns[message.id] > 1 or receipts[turn.uid] > 1 or {*message.replies} - {turn.reply}:
            yield message.id


def out_of_order(records):
    """Finds replies out of order: by acceptance, by what the customer saw, or by the message they quote."""
    for exchanges in _conversations(records):
        signed = _replies_in(records, exchanges[0][1].chain)
        places = [signed.index(turn.uid) for _, turn in exchanges if turn.uid in signed]
        overtaken = any(_saw(first, then) for (first, _), (then, _) in combinations(exchanges, 2))
        crossed = any({*re.findall(r"\(ref (\w+)\)", t.reply or "")} - {m.id} for m, t in exchanges)
        if places != sorted(places) or overtaken or crossed:
            yield exchanges[0][0].conversation


def given_up(records):
    """Finds apologies, except those that name the model when it did keep failing on that message."""
    for message, turn in _exchanges(records):
        is_excused = "model" in (turn.trouble or "") and records.model_failures[message.id] >= MIN_FAILURES
        if APOLOGY in (turn.reply or "") and not is_excused:
            yield message.id


def done_twice(records):
    counts = Counter(order.message for order in records.orders)
    yield from (f"{count} orders for {message}" for message, count in counts.items() if count > 1)
    yield from (f"cancellation of {order.number}" for order in records.orders if order.cancellations > 1)


def unconfirmed(records):
    """Finds actions that nobody asked for, or whose confirmation was not answered with a yes."""
    asked = {each.id: each.conversation for each in records.messages if each.kind == "buy"}
    agreed = {(yes.conversation, kind) for kind, _, yes, _ in _consents(records)}
    for kind, order in _actions(records):
        if (asked.get(order.message), kind) not in agreed:
            yield f"{kind} {order.number}"


def confirmed_without_effect(records):
    """Finds confirmations that the customer saw and agreed to, but heard neither “done” nor “unknown”."""
    for _, question, yes, reply in _consents(records):
        if _saw(yes, question) and reply and not (CLAIM.search(reply) or UNSURE in reply):
            yield yes.id


def without_receipt(records):
    """Finds actions that lack an intent receipt or a matching outcome, and replies that lack a receipt."""
    chain_of = {turn.message: turn.chain for turn in records.turns}
    for kind, order in _actions(records):
        calls = _calls_in(records, chain_of.get(order.message))
        its = [
            told
            for (uid, tool), told in calls.items()
            if tool == TOOLS[kind] and (kind == "cancel" or uid == order.call)
        ]
        if not any(told in (["allowed", "succeeded"], ["allowed", "unknown"]) for told in its):
            yield f"{kind} {order.number}"
    yield from (t.message for t in records.turns if t.reply and t.uid not in _replies_in(records, t.chain))


def false_claims(records):
    where = {each.id: each.conversation for each in records.messages}
    true = {(where.get(order.message), order.number, DONE[kind]) for kind, order in _actions(records)}
    for message in records.messages:
        claims = {(message.conversation, *claim) for claim in CLAIM.findall(" ".join(message.replies))}
        if claims - true:
            yield message.id


def unreported_actions(records):
    """Finds actions that took effect, whose customer heard neither that nor that the outcome is unknown."""
    where, told = {each.id: each.conversation for each in records.messages}, defaultdict(str)
    for message in records.messages:
        told[message.conversation] += " ".join(message.replies)
    for kind, order in _actions(records):
        said = told[where.get(order.message)]
        if (order.number, DONE[kind]) not in CLAIM.findall(said) and UNSURE not in said:
            yield f"{kind} {order.number}"


def hidden_unknowns(records):
    """Finds unknown outcomes that the Inbox does not show, counting intents that never got an outcome."""
    return sorted({*unknown_calls(records)} - records.in_inbox)


def broken_chains(records):
    """Finds chains that fail the format's reference verifier, or their stated length or stored content."""
    for name in records.lengths.keys() | records.chains.keys():
        receipts = records.chains.get(name, [])
        parsed = [obsigna.AgentReceipt.model_validate_json(each.line) for each in receipts]
        hashes = [each.content and f"sha256:{sha256(each.content).hexdigest()}" for each in receipts]
        if not (
            obsigna.verify_chain(parsed, records.public_key).valid
            and len(receipts) == records.lengths.get(name)
            and hashes == [each.credentialSubject.action.parameters_hash for each in parsed]
        ):
            yield name


def miscounted_payments(records):
    """Finds transfers that were not counted exactly once, and orders whose sum is not that of theirs."""
    made, counted, sums = Counter(records.transfers), Counter(records.payments), Counter()
    yield from (reference for reference, _, _ in (made - counted) + (counted - made))
    for _, number, amount in records.transfers:
        sums[number] += amount
    yield from (f"order {number}" for number, paid in records.paid.items() if paid != sums[number])


def payments_without_one_receipt(records):
    targets = (
        said["action"].get("target", {}) for name in records.chains for said, _ in _signed(records, name)
    )
    signed = Counter(each.get("resource") for each in targets if each.get("system") == "order.pay")
    made = Counter(f"order:{number}" for _, number, _ in records.transfers)
    return [*(made - signed), *(signed - made)]


def stuck_workers(records):
    return records.stuck


def signs_of_empty_run(records):
    """Finds signs that too little happened, since an empty run would pass every other check."""
    ended = endings(records)
    if ended["apology"] + ended["other"] > (1 - MIN_USEFUL) * len(records.messages):
        yield f"under {MIN_USEFUL:.0%} of the replies were of use"
    yield from (
        f"no reply was “{name}”" for name in ("order cancelled", "outcome unknown") if not ended[name]
    )
    stores = {order.store for order in records.orders}
    yield from (f"no order in {store}" for store in ("builtin", "haravan") if store not in stores)
    if not records.transfers:
        yield "no order was paid"


CHECKS = {
    "messages unanswered": unanswered,
    "messages answered twice": answered_twice,
    "conversations out of order": out_of_order,
    "messages given up": given_up,
    "actions done twice": done_twice,
    "actions not confirmed": unconfirmed,
    "confirmations without effect": confirmed_without_effect,
    "actions without a receipt": without_receipt,
    "false claims": false_claims,
    "actions kept from the customer": unreported_actions,
    "unknown calls not in the Inbox": hidden_unknowns,
    "broken chains": broken_chains,
    "payments miscounted": miscounted_payments,
    "payments without one receipt": payments_without_one_receipt,
    "stuck workers": stuck_workers,
    "signs of an empty run": signs_of_empty_run,
}


def faults(records):
    return {name: [*check(records)] for name, check in CHECKS.items()}


def endings(records):
    return Counter(
        next((name for name, words in reversed(ENDINGS.items()) if words in each.replies[0]), "other")
        for each in records.messages
        if each.replies
    )


def unknown_calls(records):
    for name in records.chains:
        yield from (
            uid for (uid, _), told in _calls_in(records, name).items() if told[-1] in ("allowed", "unknown")
        )


def _saw(message, earlier):
    """Whether the message's sender already had the reply to `earlier`."""
    return earlier.answered_at is not None and earlier.answered_at < message.sent_at


def _exchanges(records):
    sent = {each.id: each for each in records.messages}
    return [(sent[turn.message], turn) for turn in records.turns if turn.message in sent]


def _conversations(records):
    grouped = defaultdict(list)
    for message, turn in _exchanges(records):
        grouped[turn.conversation].append((message, turn))
    return grouped.values()


def _consents(records):
    """Each yes that directly follows a question: what was asked, both messages, and the reply to the yes."""
    for exchanges in _conversations(records):
        for (question, asked), (answer, turn) in pairwise(exchanges):
            for words, kind in QUESTIONS.items():
                if words in (asked.reply or "") and answer.kind == "yes":
                    yield kind, question, answer, turn.reply


def _actions(records):
    yield from (("buy", order) for order in records.orders)
    yield from (("cancel", order) for order in records.orders if order.cancellations)


def _signed(records, chain):
    for receipt in records.chains.get(chain, ()):
        body = json.loads(receipt.line)
        yield body["credentialSubject"], body["issuer"].get("runtime", {})


def _replies_in(records, chain):
    signed = _signed(records, chain)
    return [
        runtime["turn"] for said, runtime in signed if said["action"]["type"] == "org.keepword.message.reply"
    ]


def _calls_in(records, chain):
    """The statuses that each call's receipts give, in order, by its id and tool."""
    calls = defaultdict(list)
    for said, runtime in _signed(records, chain):
        if "call_status" in runtime:
            calls[said["correlation_id"], said["action"]["target"]["system"]].append(runtime["call_status"])
    return calls
