"""What storing a service's events withstands: odd input, a second agent, and work at the same moment."""

import copy
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.utils import timezone

from agents.channels import links, receiving
from agents.channels.events import Written
from agents.models import Conversation, Link, Turn
from agents.runtime import message_search
from agents.runtime.erasure import customers
from console.changes import SYSTEM
from console.errors import Refusal
from console.models import Shop
from tests.agents.channels.conftest import only
from tests.stack import eventually

ODD = [None, 7, 10**17, 253402300799, 253402300799000, "a\0", [None], {"id": {}}]


def leaves(node):
    for key in [*node] if isinstance(node, dict) else range(len(node)):
        yield from leaves(node[key]) if isinstance(node[key], dict | list) else [(node, key)]


@only("telegram", "zalo")
def test_a_signed_event_with_any_odd_value_is_acknowledged(service):
    server, chance = service.server, random.Random(3)
    service.says("Hello")
    builds = [server.message, server.attachment, server.press]
    for build in [*builds, server.owners_reply] if server.has_own_app else builds:
        for number in range(len([*leaves(build(server.ANN, "photo", 1))])):
            for odd in ["a\0", *chance.sample(ODD, 2)]:
                payload = build(server.ANN, "photo", time.time())
                node, key = [*leaves(payload)][number]
                node[key] = odd
                assert server.post(payload) == 200, payload


@only("telegram", "messenger", "whatsapp")
def test_an_account_serves_one_agent_until_that_lets_it_go(service, rivals_agent):
    ours, secrets = service.link, service.channel.secrets_of(service.link)
    webhook = copy.copy(getattr(service.server, "webhook", None))

    def becomes(link, condition):
        return eventually(Link.objects.filter(pk=link.pk, condition=condition).first, 20)

    theirs = links.save(SYSTEM, rivals_agent, service.channel, ours.settings, **secrets)
    assert "Another agent is already connected" in becomes(theirs, "failed").error
    assert getattr(service.server, "webhook", None) == webhook
    with pytest.raises(Refusal, match="Another agent"):
        links.test(theirs)

    links.switch(SYSTEM, ours, on=False)
    links.test(theirs)
    becomes(theirs, "connected")
    links.switch(SYSTEM, ours, on=True)
    assert "Another agent" in becomes(ours, "failed").error


def test_a_customer_is_found_by_name_from_their_first_message(service):
    service.server.happen(service.server.message, service.server.ANN, "Hello")
    assert eventually(
        lambda: message_search.find(Conversation.objects.all(), Shop.objects.all(), "ann hello")
    )


def receive(link, id, name="Ann"):
    try:
        receiving.receive(link, [Written(id=id, customer="1", at=timezone.now(), text=id, name=name)])
    finally:
        connection.close()


def wait_until_blocked():
    with connection.cursor() as cursor:
        sql = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        eventually(lambda: cursor.execute(sql) and cursor.fetchone())


@pytest.fixture
def link(quick, agent):
    link = agent.links.create(kind="telegram")
    receive(link, "first")
    Link.objects.update(heard_at=None)
    return link


def test_a_message_does_not_deadlock_with_whoever_locks_its_link_first(link):
    with ThreadPoolExecutor() as pool, transaction.atomic():
        links.lockable().get()
        arriving = pool.submit(receive, link, "second")
        wait_until_blocked()
        Conversation.objects.select_for_update(no_key=True, nowait=True).get()
    arriving.result()
    assert Turn.objects.get().text == "first\nsecond"


def test_a_new_name_does_not_deadlock_with_an_erasure_or_outlive_it(link):
    with ThreadPoolExecutor() as pool, transaction.atomic():
        customer = Conversation.objects.select_for_update().get().principal
        arriving = pool.submit(receive, link, "second", "Ann Lee")
        wait_until_blocked()
        customers.erase(SYSTEM, customer)
    arriving.result()
    customer.refresh_from_db()
    assert "Ann" not in customer.label
