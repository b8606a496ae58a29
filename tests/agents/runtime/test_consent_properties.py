"""Customers order, amend, repeat, interrupt and withdraw while staff decide. No order outruns a yes."""

import re
from collections import Counter

from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from agents.models import Approval, OrderLine
from agents.runtime import approvals
from agents.runtime.turn import answer_waiting
from console.changes import Actor
from tests.catalogues import publish

STAFF = Actor("user:1", "operator@tea-house.test")
NEEDS_STAFF = {"argument": "quantity", "comparison": "above", "value": "2", "then": "ask_staff"}
QUESTION = re.compile(r"Please confirm:\nPlace this order: (\d+) × ([\w ]+)\.")
CUSTOMERS, PRODUCTS = st.sampled_from(["ann", "bob"]), st.sampled_from(["Rice Bowl", "Lotus Tea"])
COUNTS = st.integers(1, 5)
NOT_A_YES = ["ok but is it in stock?", "yes if it ships today", "How much is the Lotus Tea?", "thanks"]


class Shoppers(RuleBasedStateMachine):
    """It keeps its own account of what was agreed, from nothing but the words that each customer saw."""

    def __init__(self, say, seen):
        super().__init__()
        self.say, self.seen = say, seen
        self.savepoint = transaction.savepoint()
        self.asked = {}  # By customer: the line that the last reply asked about.
        self.agreed = Counter()  # By customer, product and quantity.
        self.waits = {}  # By customer and product: the quantity that staff were asked about.

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    def write(self, customer, text):
        reply = self.say(text, customer=customer).reply
        question = QUESTION.search(reply)
        self.asked.pop(customer, None)
        if question:
            self.asked[customer] = product, quantity = question[2], int(question[1])
            if self.waits.get((customer, product), quantity) != quantity:
                self.take_back(customer, product)
            has_one = OrderLine.objects.filter(order__principal__label=customer, product=product).exists()
            assert ("second order" in reply) == has_one
            self.seen["second order"] += has_one
        return reply

    def take_back(self, customer, product):
        self.agreed[customer, product, self.waits.pop((customer, product))] -= 1
        self.seen["taken back"] += 1

    def answer_yes(self, customer):
        line = self.asked.get(customer)
        reply = self.write(customer, "yes")
        if line:
            self.agreed[customer, *line] += 1
            if "shop's approval" in reply:
                self.waits[customer, line[0]] = line[1]

    @rule(customer=CUSTOMERS, product=PRODUCTS, quantity=COUNTS, confirms=st.sampled_from([1, 1, 2, 0]))
    def order(self, customer, product, quantity, confirms):
        if customer in self.asked:
            self.write(customer, "no")
        self.write(customer, f"Order {quantity} {product}")
        for _ in range(confirms):
            self.answer_yes(customer)

    @precondition(lambda self: self.waits)
    @rule(quantity=COUNTS)
    def amend_what_waits(self, quantity):
        customer, product = next(iter(self.waits))
        if sum(each == customer for each, _ in self.waits) == 1 and customer not in self.asked:
            self.write(customer, f"Actually make it {quantity} {product}")
            self.answer_yes(customer)

    @precondition(lambda self: self.waits)
    @rule()
    def withdraw(self):
        customer, product = next(iter(self.waits))
        text = f"Please cancel the order for {self.waits[customer, product]} {product}"
        if "withdrawn" in self.write(customer, text):
            self.take_back(customer, product)
        else:  # Only a placed order of just the same may leave it in doubt.
            lines = OrderLine.objects.filter(order__principal__label=customer, product=product)
            assert lines.filter(quantity=self.waits[customer, product]).exists()
            self.write(customer, "no")

    @rule(customer=CUSTOMERS, text=st.sampled_from(NOT_A_YES))
    def interrupt(self, customer, text):
        self.write(customer, text)

    @rule(customer=CUSTOMERS)
    def repeat_the_yes(self, customer):
        self.answer_yes(customer)

    @precondition(lambda self: self.waits)
    @rule(agree=st.sampled_from([True, True, False]))
    def staff_decide(self, agree):
        for request in Approval.objects.filter(state="waiting", approver="ask_staff"):
            customer, product = request.conversation.principal.label, request.proposal.figures["product"]
            approvals.decide(STAFF, request, agree=agree)
            answer_waiting(request.conversation_id)
            self.seen["decided"] += 1
            if agree:
                del self.waits[customer, product]
            else:
                self.take_back(customer, product)

    @invariant()
    def each_yes_is_one_order_or_one_waiting_request(self):
        placed = Counter(OrderLine.objects.values_list("order__principal__label", "product", "quantity"))
        requests = Approval.objects.filter(state="waiting", approver="ask_staff")
        waiting = Counter(
            (
                each.conversation.principal.label,
                each.call.figures["product"],
                int(each.call.figures["quantity"]),
            )
            for each in requests
        )
        assert waiting == Counter((*key, quantity) for key, quantity in self.waits.items())
        assert placed + waiting == +self.agreed


def test_every_order_that_exists_was_agreed_to_exactly_once(shop, say, request):
    publish(shop, "Name,Price\nRice Bowl,$10.00\nLotus Tea,$12.50\n")
    request.getfixturevalue("rule")(tools={"create_order": {"mode": "ask_customer", "limits": [NEEDS_STAFF]}})
    seen = Counter()

    quick = settings(max_examples=14, stateful_step_count=12, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Shoppers(say, seen), settings=quick)

    assert all(seen[each] for each in ("second order", "taken back", "decided")), seen
