"""Removing a member, or lowering their role, ends what came from them and nothing else."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from agents.channels import all_channels, links
from agents.models import Approval, Channel, policies
from agents.policy.rules import Mode, Rules, ToolRule
from agents.runtime import approvals, handoffs, inbox
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.turn import answer_waiting
from agents.tools.reminders.arguments import Schedule
from agents.tools.reminders.storage import add as add_reminder
from console import apikeys, members
from console.changes import SYSTEM, TERMINAL, Actor
from console.models import Member, Role
from tests.catalogues import publish
from tests.conftest import PASSWORD
from tests.console.test_accounts import SETTINGS, use_reset_link

CHANGES = [{"remove": ""}, {"role": "auditor"}, {"role": "merchant"}]


@pytest.fixture
def leaver(signed_in):
    return signed_in("operator").user


@pytest.fixture
def colleague(shop):
    user = members.create_user("colleague@example.test", PASSWORD)
    members.set_role(SYSTEM, shop, user, Role.OPERATOR)
    return user


@pytest.fixture
def change(shop, leaver, colleague, client):
    client.force_login(colleague)
    url = f"{SETTINGS}/members/{shop.members.get(user=leaver).pk}/"
    return lambda fields: client.post(url, fields, follow=True).text


@pytest.fixture
def agent(shop):
    publish(shop, "Name,Price\nLotus Tea,12.50\n")
    rules = Rules(tools={"create_order": ToolRule(mode=Mode.ASK_STAFF)})
    policies.publish(SYSTEM, shop, None, rules, "For a test", based_on=0)
    return create_agent(SYSTEM, shop, "support", Profile(name="Support"))


def request_from(agent, handle, *, is_staff):
    principal = inbox.principal_of(agent, handle, handle, is_staff=is_staff)
    for text in ("Order 1 Lotus Tea", "yes"):
        conversation = inbox.accept(agent, Channel.API, principal, "c", text, text).conversation
        answer_waiting(conversation.pk)
    return conversation.approvals.get(state=Approval.State.WAITING)


@pytest.mark.parametrize("fields", CHANGES)
def test_their_invitations_and_keys_end(shop, other_shop, leaver, colleague, change, fields):
    members.set_role(SYSTEM, other_shop, leaver, Role.OPERATOR)
    makers = [(Actor.of(leaver), shop), (Actor.of(colleague), shop), (Actor.of(leaver), other_shop)]
    keys = [apikeys.create(actor, at, Role.OPERATOR, "Key") for actor, at in makers]
    invited = [members.invite(actor, at, f"to.{actor.label}", Role.OPERATOR) for actor, at in makers]

    assert "This also ended 1 invitation, 1 API key." in change(fields)

    assert [bool(apikeys.authenticate(key)) for key in keys] == [False, True, True]
    assert [Client().get(link).status_code for link in invited] == [404, 200, 200]


def test_keeping_a_role_ends_nothing(shop, leaver, change):
    key = apikeys.create(Actor.of(leaver), shop, Role.MERCHANT, "Key")

    change({"role": "operator"})

    assert apikeys.authenticate(key)


def test_a_password_link_from_before_the_removal_ends(leaver, change):
    link = members.reset_link(leaver)

    change({"remove": ""})

    leaver.refresh_from_db()
    assert "no longer works" in use_reset_link(link).text
    assert "Your password is set" in use_reset_link(members.reset_link(leaver)).text


@pytest.mark.parametrize("fields", CHANGES)
def test_their_standing_permissions_and_take_overs_end(agent, leaver, colleague, change, fields):
    asked = [request_from(agent, f"api:{user.pk}", is_staff=False) for user in (leaver, colleague)]
    for user, approval in zip((leaver, colleague), asked, strict=True):
        approvals.decide(Actor.of(user), approval, agree=True, always=True)
        handoffs.take_over(Actor.of(user), approval.conversation)

    change(fields)

    assert agent.grants.get().approval == asked[1]
    still_theirs = leaver.email if fields == {"role": "merchant"} else ""
    assert [each.taken_by for each in agent.conversations.order_by("pk")] == [still_theirs, colleague.email]


@pytest.mark.parametrize("fields", CHANGES)
def test_their_waiting_requests_and_reminders_end(shop, agent, leaver, colleague, change, fields):
    key = apikeys.authenticate(apikeys.create(Actor.of(leaver), shop, Role.OPERATOR, "Key"))
    asked = [request_from(agent, Actor.of(who).id, is_staff=True) for who in (leaver, key, colleague)]
    tomorrow = Schedule(timezone.now() + timedelta(days=1), shop.zone)
    reminders = [add_reminder(each.conversation, each.call.uid, "Tea", tomorrow) for each in asked]

    change(fields)

    for each in (*asked, *reminders):
        each.refresh_from_db()
    assert [each.state for each in asked] == ["declined", "declined", "waiting"]
    assert [each.status for each in reminders] == ["cancelled", "cancelled", "active"]


def test_those_whom_they_listed_as_staff_become_customers(agent, leaver, colleague, change):
    for user, staff in [(colleague, ["1"]), (leaver, ["1", "2"]), (colleague, ["1", "2", "3"])]:
        link = links.save(Actor.of(user), agent, all_channels()["discord"], {"staff": staff}, secret="token")

    assert "1 channel staff listing" in change({"remove": ""})

    link.refresh_from_db()
    assert link.settings == {"staff": ["1", "3"]}


def test_an_upgrade_finds_the_makers_in_the_receipts(shop, leaver, colleague, client):
    actors = [Actor.of(leaver), Actor.of(colleague), TERMINAL]
    keys = [apikeys.create(actor, shop, Role.OPERATOR, "Key") for actor in actors]
    invited = [
        members.invite(actor, shop, f"{n}@example.test", Role.OPERATOR) for n, actor in enumerate(actors)
    ]
    shop.api_keys.update(made_by=None)
    shop.invitations.update(made_by=None)
    Member.objects.filter(user=leaver).delete()  # As the earlier release removed someone.

    (recover,) = import_module("audit.migrations.0003_makers_from_receipts").Migration.operations
    with connection.cursor() as cursor:
        cursor.execute(";".join(recover.sql))

    assert [apikeys.authenticate(key).made_by for key in keys] == [leaver, colleague, None]
    assert [Client().get(link).status_code for link in invited] == [404, 200, 200]
    client.force_login(colleague)
    assert client.get(f"{SETTINGS}/keys/").text.count("no longer an operator") == 1
