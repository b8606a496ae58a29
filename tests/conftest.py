import hypothesis
import pytest
from django.test import Client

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


@pytest.fixture
def shop(db):
    return installation.create_shop(SYSTEM, "tea-house", "Tea House", "Asia/Ho_Chi_Minh")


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
