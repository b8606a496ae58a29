"""The promises to customers in messaging apps, checked against what their phones show."""

import re
from collections import Counter


def unanswered(chats):
    answered = _times_answered(chats)
    return [each.id for each in chats.written if not answered[each.id]]


def answered_twice(chats):
    return [ref for ref, times in _times_answered(chats).items() if times > 1]


def sent_twice(chats):
    """Finds texts that arrived more often than they were replies, and cards that arrived twice."""
    cards = Counter((each.customer, each.text) for each in chats.received if each.pictures)
    yield from (f"a card to {customer}" for (customer, _), times in cards.items() if times > 1)
    yield from (f"a text to {customer}" for customer, _ in _texts(chats) - _replies(chats.turns))


def lost(chats):
    """Finds replies that neither arrived nor are shown to staff as unsent."""
    hidden = (each for each in chats.turns if not each.is_shown_unsent)
    return [f"a reply to {customer}" for customer, _ in _replies(hidden) - _texts(chats)]


def wrong_orders(chats):
    """Finds orders that are doubled or were not confirmed, and confirmations that placed none."""
    placed, confirmed = Counter(chats.orders), Counter(each.id for each in chats.written if each.is_confirmed)
    return [*(placed - confirmed), *(confirmed - placed)]


def signs_of_empty_run(chats):
    if not chats.orders:
        yield "no order was confirmed by button"
    if 2 * _texts(chats).total() <= len(chats.turns):
        yield "no more than half of the replies arrived"


CHECKS = {
    "chat messages unanswered": unanswered,
    "chat messages answered twice": answered_twice,
    "parts sent twice": sent_twice,
    "replies neither delivered nor shown as unsent": lost,
    "chat orders doubled, unconfirmed or missing": wrong_orders,
    "signs of an empty run in chats": signs_of_empty_run,
}


def faults(chats):
    return {name: [*check(chats)] for name, check in CHECKS.items()}


def _times_answered(chats):
    return Counter(ref for each in chats.turns if each.reply for ref in re.findall(r"ref (w\d+)", each.text))


def _replies(turns):
    return Counter((each.customer, _words(each.reply)) for each in turns if each.reply)


def _texts(chats):
    return Counter((each.customer, _words(each.text)) for each in chats.received if not each.pictures)


def _words(text):
    return " ".join(re.findall(r"\w+", text))
