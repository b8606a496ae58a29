"""Creates the demo shop on a first run, through the same services that handle users' data."""

import secrets
from importlib.resources import files

from django.conf import settings
from django.db import transaction
from pydantic import BaseModel, TypeAdapter

from agents.policy.presets import PERSONAL_ASSISTANT
from agents.runtime.agent_settings import Profile, create_agent
from console import installation, members
from console.changes import SYSTEM
from console.home import write_once
from console.models import Role, Shop, User
from knowledge.pipeline.sync import import_file

SUPPORT = Profile(
    name="Support",
    identity="You are the online assistant of Demo Audio, a shop for headphones, speakers and hi-fi.",
    soul="Warm, brief and exact. In Vietnamese, call yourself “mình” and the customer “bạn”.",
    rules=(
        "Give the price and say whether it is in stock whenever you suggest a product.\n"
        "If a product comes in several colours, ask which before you order.\n"
        "After an order, give its number and total."
    ),
)
ASSISTANT = Profile(
    name="Assistant",
    identity="You are the back-office assistant of Demo Audio. You work for its staff.",
    soul="Direct and practical.",
    rules="Say what you did and what came of it. Ask when a request could mean two things.",
)


class SignIn(BaseModel):
    role: Role
    email: str
    password: str
    hashed: str = ""
    """The password's hash at creation. If the user's hash differs, the password has been changed."""


_SIGN_INS = TypeAdapter(list[SignIn])


@transaction.atomic
def create_demo() -> Shop | None:
    """Create the demo shop, its users and its agents. Returns None if any user exists already."""
    if User.objects.exists():
        return None
    shop = installation.create_shop(SYSTEM, "demo", "Demo Audio")
    sign_ins = []
    for role in Role:
        password = secrets.token_hex(10)
        user = members.create_user(f"{role}@demo.test", password, is_admin=role is Role.ADMIN)
        if not user.is_admin:
            members.set_role(SYSTEM, shop, user, role)
        sign_ins.append(SignIn(role=role, email=user.email, password=password, hashed=user.password))
    for name in ("catalogue.csv", "faq.csv"):
        import_file(SYSTEM, shop, f"demo-{name}", files(__name__).joinpath(name).read_bytes())
    create_agent(SYSTEM, shop, "support", SUPPORT)
    create_agent(SYSTEM, shop, "assistant", ASSISTANT, preset=PERSONAL_ASSISTANT)
    settings.HOME.sign_ins_file.unlink(missing_ok=True)  # Left by a first run that was killed.
    write_once(settings.HOME.sign_ins_file, _SIGN_INS.dump_json(sign_ins))
    return shop


def unchanged_sign_ins() -> list[SignIn]:
    """Return the generated sign-ins whose passwords have not been changed."""
    if not settings.HOME.sign_ins_file.exists():
        return []
    made = _SIGN_INS.validate_json(settings.HOME.sign_ins_file.read_bytes())
    return [each for each in made if User.objects.filter(email=each.email, password=each.hashed).exists()]
