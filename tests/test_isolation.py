"""What a page or a key shows once it is let in: nothing of another shop, and nothing above its role."""

import pytest
from django.urls import reverse

from agents.models import Approval
from console import apikeys, members
from console.changes import SYSTEM
from console.models import Role
from tests.test_access import populate_shop, routes

MARK = "zanzibar"


@pytest.fixture
def marked(other_shop):
    """Another shop, in which all that a list could show bears the mark."""
    populate_shop(other_shop, MARK, orders=2)
    other_shop.name = MARK
    other_shop.save()
    other_shop.agents.update(name=MARK)
    other_shop.principals.update(label=MARK)
    other_shop.api_keys.update(name=MARK)
    other_shop.invitations.update(email=f"{MARK}@example.test")
    other_shop.sources.update(name=MARK)
    other_shop.questions.update(text=MARK)
    members.set_role(SYSTEM, other_shop, members.create_user(f"{MARK}@member.test", MARK), Role.MERCHANT)
    Approval.objects.filter(conversation__agent__shop=other_shop).update(state=Approval.State.WAITING)


def test_no_page_shows_anything_of_another_shop(shop, marked, signed_in):
    ours, operator = populate_shop(shop, "ours", orders=1), signed_in("operator")
    leaks, opened = [], 0
    for _, pattern, parts in routes():
        if "shop" in parts and pattern.name != "events":
            page = operator.get(reverse(pattern.name, kwargs={part: ours[part] for part in parts}))
            opened += page.status_code == 200
            leaks += [pattern.name] if MARK.encode() in page.getvalue().lower() else []

    assert (leaks, opened > 40) == ([], True)


def test_the_status_api_lists_only_its_keys_shop(shop, marked, client):
    populate_shop(shop, "ours", orders=1)
    key = apikeys.create(SYSTEM, shop, Role.OPERATOR, "Ours")

    listed = client.get("/containers", headers={"Authorization": f"Bearer {key}"}).text

    assert ("tea-house-ours" in listed, MARK in listed) == (True, False)
