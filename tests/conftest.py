import hypothesis
import pytest
from django.test import Client

from agents.models import Store
from agents.scenarios import drawing
from agents.store.terms import Terms, save_terms
from console import installation, members
from console.changes import SYSTEM
from console.models import Role

pytest_plugins = ["tests.stack", "tests.engine"]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None)
hypothesis.settings.register_profile(
    "thorough", max_examples=3000, derandomize=False, deadline=None, database=None
)
hypothesis.settings.load_profile("seeded")

PASSWORD = "a long enough phrase"
NO_TERMS = Terms(needs=(), checks_details=False, shipping=(), ways_to_pay=(), return_days=0)


@pytest.fixture(autouse=True)
def _only_a_tests_own_scenarios(request, monkeypatch):
    """Leave the starting suite out of an agent's scenarios, unless the test is marked `starting_suite`."""
    if not request.node.get_closest_marker("starting_suite"):
        monkeypatch.setattr(drawing, "draw", lambda agent: {})


@pytest.fixture
def shop(db):
    """A shop whose orders need no details, and have no shipping or way to pay. `set_terms` gives it some."""
    shop = installation.create_shop(SYSTEM, "tea-house", "Tea House", "Asia/Ho_Chi_Minh")
    shop.awaits_currency = False
    shop.save()
    Store.objects.create(shop=shop, terms=NO_TERMS.model_dump(mode="json"))
    return shop


@pytest.fixture
def set_terms(shop):
    """`set_terms(codes=[...])` gives `shop` a new shop's terms, but for those named, and a currency."""

    def set_terms(currency="VND", of=shop, **changes):
        of.currency = currency
        of.save()
        save_terms(SYSTEM, of, Terms(**{"country": "VN", **changes}))

    return set_terms


@pytest.fixture
def other_shop(db):
    return installation.create_shop(SYSTEM, "rival", "Rival", "UTC")


@pytest.fixture
def signed_in(shop):
    """`signed_in("merchant")` is a test client with that role in `shop`; its `.user` is the user."""

    def sign_in(role, at=shop):
        client = Client()
        client.user = members.create_user(f"{role}@{at.slug}.test", PASSWORD, is_admin=role == Role.ADMIN)
        if role != Role.ADMIN:
            members.set_role(SYSTEM, at, client.user, Role(role))
        client.force_login(client.user)
        return client

    return sign_in
