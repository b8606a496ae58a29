"""No page asks the database more for having more agents. A new URL is counted as soon as it exists."""

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from agents.models import Agent, Channel, Container, Link, PolicyVersion, UnknownOutcome
from agents.runtime import inbox
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.turn import answer_waiting
from console.changes import SYSTEM
from tests.test_access import populate_shop, routes

BUSY, IDLE = 3, 195


def busy_agent(shop, slug):
    """With an order, a request that waits, a hand-off and an unknown call."""
    agent = create_agent(SYSTEM, shop, slug, Profile(name=slug))
    customer = inbox.principal_of(agent, f"api:{slug}", slug, is_staff=False)
    for number, text in enumerate(["I want to talk to a person", "Order 1 Lotus Tea", "yes"]):
        conversation = inbox.accept(agent, Channel.API, customer, "c", number, text).conversation
        answer_waiting(conversation.pk)
    UnknownOutcome.objects.create(call=conversation.approvals.first().call)
    return agent


def equip(shop, agents):
    now = timezone.now()
    running = {"state": Container.State.RUNNING, "started_at": now, "used_at": now, "measured_at": now}
    running |= {"cpu_percents": [1], "memories": [1]}
    Container.objects.bulk_create(
        [Container(agent=each, **running) for each in agents], ignore_conflicts=True
    )
    Link.objects.bulk_create([Link(agent=each, kind=Channel.WEB) for each in agents])
    PolicyVersion.objects.bulk_create([PolicyVersion(shop=shop, agent=each, number=9) for each in agents])
    shop.connections.get(kind="haravan").agents.add(*agents)


def counts(client, urls):
    found = {}
    for url in urls:
        with CaptureQueriesContext(connection) as queries:
            status = client.get(url).status_code
        found |= {url: len(queries)} if status == 200 else {}
    return found


def test_no_page_makes_more_queries_with_two_hundred_agents_than_with_two(shop, signed_in):
    parts, client = populate_shop(shop, "ours", orders=1), signed_in("admin")
    shop.connections.update(for_all_agents=False)
    equip(shop, [busy_agent(shop, "second")])
    urls = [reverse(each.name, kwargs={part: parts[part] for part in named}) for _, each, named in routes()]
    with_two = counts(client, [*urls, reverse("find", args=[shop.slug]) + "?q=a"])

    idle = Agent.objects.bulk_create([Agent(shop=shop, slug=f"a{n}", name=f"a{n}") for n in range(IDLE)])
    equip(shop, [*idle, *(busy_agent(shop, f"busy{n}") for n in range(BUSY))])
    with_many = counts(client, with_two)

    assert (shop.agents.count(), with_many.keys()) == (200, with_two.keys())
    assert len(with_two) > 50
    assert {url: (with_two[url], count) for url, count in with_many.items() if count > with_two[url]} == {}
