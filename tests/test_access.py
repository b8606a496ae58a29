"""Every URL with every role. A new URL is walked as soon as it exists."""

from datetime import timedelta
from hashlib import sha256

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from agents.api.auth import KeyAuth
from agents.api.urls import api
from agents.models import Channel, RunResult, UnknownOutcome, policies
from agents.policy.rules import Mode, Rules, ToolRule
from agents.runtime import approvals, inbox
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.turn import answer_waiting
from agents.sandbox.base import File
from agents.sandbox.skills import installer, packages
from agents.scenarios import comparing, suite
from agents.scenarios.results import ScenarioResult, Trial
from agents.scenarios.schema import Scenario
from agents.store.terms import save_terms
from agents.tools.reminders.arguments import Schedule
from agents.tools.reminders.storage import add as add_reminder
from audit import ledger
from audit.imports import importer
from audit.protocol.keys import public_pem
from console import apikeys, members
from console.changes import SYSTEM
from console.models import Role
from knowledge.questions import record_unanswered
from tests.catalogues import publish
from tests.conftest import NO_TERMS, PASSWORD

ROLES = {"admin", "operator", "merchant", "auditor"}
OPERATORS = {"admin", "operator"}
ANYONE = {*ROLES, "outsider", "stranger"}
ADMITTED = {200, 204, 302, 422}

# Who may open what, stated apart from the views. The longest matching beginning decides.
RULES = {
    "": {*ROLES, "outsider"},
    "healthz": ANYONE,
    "metrics": set(),  # Only for its token.
    "login/": ANYONE,
    "logout/": ANYONE,
    "password/": ANYONE,
    "join/": ANYONE,
    "chat/": ANYONE,
    "channels/": ANYONE,
    "channels/authorized": {*ROLES, "outsider"},  # It acts only on what an operator's session began.
    "pay/": ANYONE,
    "system/": {"admin"},
    "shops/<slug:shop>/": ROLES,
    "shops/<slug:shop>/settings/": OPERATORS,
    "shops/<slug:shop>/policy/": OPERATORS,
    "shops/<slug:shop>/connections/": OPERATORS,
    "shops/<slug:shop>/connections/<slug:connection>/network": {"admin"},
    "shops/<slug:shop>/audit/": {*OPERATORS, "auditor"},
    "shops/<slug:shop>/audit/integrity/webhook": OPERATORS,
    "shops/<slug:shop>/audit/imported/upload": OPERATORS,
    "shops/<slug:shop>/audit/imported/<int:imported>/remove": OPERATORS,
    "shops/<slug:shop>/agents/new-agent": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/second-model/": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/reader/": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/draft/": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/history/": OPERATORS,
    "shops/<slug:shop>/comparisons/": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/pause": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/archive": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/container/": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/container/network": {"admin"},
    "shops/<slug:shop>/agents/<slug:agent>/files/": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/channels/": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/skills/": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/guard/": OPERATORS,
    "shops/<slug:shop>/agents/<slug:agent>/scenarios/": OPERATORS,
    "shops/<slug:shop>/conversations/<int:conversation>/scenario": OPERATORS,
    "shops/<slug:shop>/inbox/always/": OPERATORS,
    "shops/<slug:shop>/conversations/<int:conversation>/erase": OPERATORS,
    **{
        f"shops/<slug:shop>/{section}/": {*OPERATORS, "merchant"}
        for section in ("overview", "agents", "conversations", "orders", "reminders", "knowledge", "inbox")
    },
}


def routes(patterns=None, prefix="", parts=()):
    for each in patterns or get_resolver().url_patterns:
        route, named = prefix + str(each.pattern), (*parts, *each.pattern.converters)
        if not isinstance(each, URLResolver):
            yield route, each, named
        elif getattr(each.urlconf_module, "api", None) is not api:
            yield from routes(each.url_patterns, route, named)


def populate_shop(shop, agent_name, orders):
    """Creates one object of each kind, and returns their URL parts by name. None is valid in another shop."""
    save_terms(SYSTEM, shop, NO_TERMS)
    version = publish(shop, "Question,Answer\nDo you deliver?,Yes.\n", "faq.csv")
    publish(shop, "Name,Price\nLotus Tea,12.50\n")
    agent = create_agent(SYSTEM, shop, agent_name, Profile(name="Support"))
    customer = inbox.principal_of(agent, "api:ann", "ann", is_staff=False)
    staff_too = Rules(tools={"create_order": ToolRule(mode=Mode.ASK_STAFF)})
    policies.publish(SYSTEM, shop, None, staff_too, "For a test", based_on=0)
    for number, text in enumerate(["Order 1 Lotus Tea", "yes"] * orders):
        conversation = inbox.accept(agent, Channel.API, customer, "c", number, text).conversation
        answer_waiting(conversation.pk)
        for approval in conversation.approvals.filter(approver=Mode.ASK_STAFF, state="waiting"):
            approvals.decide(SYSTEM, approval, agree=True, always=True)
            answer_waiting(conversation.pk)
    data = agent_name.encode()
    photo = conversation.turns.first().photos.create(number=0, data=data, hash=sha256(data).hexdigest())
    tomorrow = Schedule(timezone.now() + timedelta(days=1), shop.zone)
    reminder = add_reminder(conversation, conversation.approvals.first().call.uid, "Tea", tomorrow)
    user = members.create_user(f"member@{shop.slug}.test", PASSWORD)
    members.set_role(SYSTEM, shop, user, Role.MERCHANT)
    link = members.invite(SYSTEM, shop, "invited@example.test", Role.MERCHANT)
    apikeys.create(SYSTEM, shop, Role.MERCHANT, "A key")
    record_unanswered(shop, "Do you sell coffee?")
    key = public_pem(ledger.public_keys()[0]).encode()
    imported = importer.import_file(SYSTEM, shop, next(ledger.lines(conversation.chain)), key).chains[0]
    skill = packages.build_package(
        [File("SKILL.md", b"---\ndescription: Greets.\n---")], agent_name, "A test"
    )
    nowhere = {"address": "http://127.0.0.1:9"}  # Not among the private hosts, so it is never called.
    scenario = suite.save(SYSTEM, shop, agent, Scenario(name="Greets", turns=[{"say": "Hello"}]))
    run, result = suite.start(agent), ScenarioResult(name="Greets", trials=[Trial()], passes_in_silence=True)
    run.results.update(passes=1, result=result.model_dump(mode="json"))
    comparison = comparing.start(policies.candidate_of(SYSTEM, policies.current(shop, agent), staff_too))
    compared = RunResult.objects.filter(run__comparison=comparison)
    compared.update(result=result.model_dump(mode="json"), passes=1)
    return {
        "comparison": comparison.pk,
        "compared": compared.last().pk,
        "scenario": scenario.pk,
        "run": run.pk,
        "result": run.results.get().pk,
        "skill": installer.install(SYSTEM, shop, agent, skill).name,
        "imported": imported.pk,
        "shop": shop.slug,
        "agent": agent.slug,
        "conversation": conversation.pk,
        "photo": photo.hash,
        "person": customer.pk,
        "link": agent.links.create(kind=Channel.WEB).uid,
        "asked": conversation.approvals.first().uid,
        "order": shop.orders.latest("number").number,
        "chain": conversation.chain.name,
        "sequence": conversation.chain.receipts.latest("sequence").sequence,
        "confirmation": conversation.approvals.filter(approver=Mode.ASK_CUSTOMER).last().pk,
        "approval": conversation.approvals.get(approver=Mode.ASK_STAFF).pk,
        "reminder": reminder.pk,
        "reply": shop.saved_replies.create(name="Support", text="Yes.").pk,
        "grant": agent.grants.get().pk,
        "member": user.memberships.get().pk,
        "invitation": shop.invitations.get().pk,
        "key": shop.api_keys.get().pk,
        "webhook": shop.webhooks.create(url=nowhere["address"], kinds=[], secret=b"").pk,
        "source": version.source_id,
        "version": version.pk,
        "record": version.source.records.get().pk,
        "question": shop.questions.get().pk,
        "user": user.pk,
        "hook": agent.links.get_or_create(kind="discord")[0].uid,
        "destination": user.destinations.create(way="slack").pk,
        "kind": "discord",
        "provider": "haravan",
        "connection": shop.connections.create(kind="haravan", name=agent_name, settings=nowhere).name,
        "outcome": UnknownOutcome.objects.create(call=conversation.approvals.first().call).pk,
        "pay_token": shop.orders.latest("number").pay_token,
        "uid": shop.connections.create(kind="stripe", name=f"pay-{agent_name}", learned={"method": ""}).uid,
        "payment": shop.payments.create(provider="sepay", reference="1", amount=1).pk,
        "uidb64": "x",
        "token": link.split("/")[-2],
    }


def answers(client, url):
    """Yields the status of a GET and of a POST to the URL, and rolls back each."""
    for method in (client.get, client.post):
        with transaction.atomic():
            cookies = client.cookies.output(header="", attrs=[])
            response = method(url)
            client.cookies.load(cookies)
            transaction.set_rollback(True)
        to_sign_in = response.get("Location", "").startswith("/login/?next=")
        yield "sign in" if to_sign_in else response.status_code


def test_every_url_admits_exactly_its_roles_and_its_own_shops_objects(shop, other_shop, signed_in):
    ours, theirs = populate_shop(shop, "ours", orders=1), populate_shop(other_shop, "theirs", orders=2)
    clients = {role: signed_in(role) for role in ROLES}
    clients |= {"outsider": signed_in("operator", at=other_shop), "stranger": Client()}
    faults = []
    for route, pattern, parts in routes():
        assert hasattr(pattern.callback, "access"), f"{route} does not declare who may open it"
        allowed = RULES[max(filter(route.startswith, RULES), key=len)]
        url = reverse(pattern.name, kwargs={part: ours[part] for part in parts})
        for who, client in clients.items():
            got = set(answers(client, url))
            if route == "metrics" or (who in allowed and {"confirmation", "asked", "destination"} & {*parts}):
                right = got == {404, 405}
            elif pattern.name in ("payment-notice", "pay-picture", "webchat-photo"):
                right = got == {401 if "uid" in parts else 404, 405}  # Nothing is signed, and nothing due.
            elif pattern.name == "channel-webhook":
                right = got == {404}  # Discord has no webhook.
            elif route == "healthz":
                right = got == {503}  # No worker runs here.
            elif who in allowed:
                right = bool(got & ADMITTED) and got <= ADMITTED | {400, 403, 405}
            else:
                refusals = {"stranger": "sign in", "outsider": 404 if "shop" in parts else 403}
                right = got == {refusals.get(who, 403)}
            faults += [] if right else [f"{who} at {url}: {got}"]
        for foreign in {*parts[1:]} - {"kind", "provider"} if "shop" in parts else ():
            url = reverse(
                pattern.name, kwargs={part: (theirs if part == foreign else ours)[part] for part in parts}
            )
            if (got := set(answers(clients["admin"], url))) - {405} != {404}:
                faults.append(f"another shop's {foreign} at {url}: {got}")
    assert faults == []


def test_every_api_route_needs_a_key_with_a_role():
    operations = [
        operation
        for router in api._get_bound_routers()
        for path in router.path_operations.values()
        for operation in path.operations
    ]

    assert operations
    assert all([type(auth) for auth in operation.auth_callbacks] == [KeyAuth] for operation in operations)


@pytest.mark.parametrize(
    "url", ["/mcp/tea-house-support?customer=ann", "/mcp/tea-house-support/?customer=ann"]
)
def test_the_mcp_server_admits_only_its_shops_operator_and_merchant_keys(shop, other_shop, signed_in, url):
    for each in (shop, other_shop):
        create_agent(SYSTEM, each, "support", Profile(name="Support"))
    keys = {role: apikeys.create(SYSTEM, shop, Role(role), role) for role in ROLES - {"admin"}}
    keys |= {"outsider": apikeys.create(SYSTEM, other_shop, Role.OPERATOR, "Theirs"), "stranger": "kw_wrong"}

    def ping(client, **headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        return client.post(url, body, "application/json", headers={"Accept": "application/json", **headers})

    got = {who: ping(Client(), Authorization=f"Bearer {key}").status_code for who, key in keys.items()}

    assert got == {"operator": 200, "merchant": 200, "auditor": 403, "outsider": 404, "stranger": 401}
    with_a_session = ping(signed_in("admin"))
    assert (with_a_session.status_code, with_a_session["WWW-Authenticate"]) == (401, "Bearer")


def test_a_form_from_another_site_is_refused(signed_in, shop):
    client = Client(enforce_csrf_checks=True)
    client.force_login(signed_in("operator").user)

    response = client.post("/shops/tea-house/settings/keys/", {"name": "Forged", "role": "operator"})

    assert (response.status_code, shop.api_keys.count()) == (403, 0)


@pytest.mark.parametrize("url", ["/login/", "/nowhere", "/shops/tea-house/audit/"])
def test_every_page_has_a_strict_content_security_policy(signed_in, url):
    policy = signed_in("auditor").get(url)["Content-Security-Policy"]

    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    "url",
    [
        "orders/?q=%00",
        "orders/99999999999999999999/",
        "orders/?page=-1&q=%ed%a0%80",
        "audit/?q=" + "9" * 5000,
    ],
)
def test_an_odd_address_is_no_crash(signed_in, url):
    assert signed_in("operator").get(f"/shops/tea-house/{url}").status_code in (200, 400, 404)
