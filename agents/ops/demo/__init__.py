"""Creates the demo shop on a first run, through the same services that handle users' data."""

import secrets
from contextlib import suppress
from datetime import time
from decimal import Decimal
from importlib.resources import files
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from pydantic import BaseModel, TypeAdapter

from agents.llm.base import ToolCall
from agents.models import Agent, Channel, Principal
from agents.policy.presets import PERSONAL_ASSISTANT
from agents.runtime import direct_calls, inbox
from agents.runtime.agent_settings import Profile, create_agent
from agents.runtime.lease import LeaseLost, acquire
from agents.runtime.turn import answer_under_lease, answer_waiting
from agents.store.terms import BankAccount, DiscountCode, PaymentMethod, ShippingRule, Terms, save_terms
from console import installation, members
from console.changes import SYSTEM
from console.home import write_once
from console.mail import DEMO_DOMAIN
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
FREE_FROM = Decimal(500_000)
TERMS = Terms(
    country="VN",
    shipping=(
        ShippingRule(regions=("Hà Nội", "Hồ Chí Minh"), fee=Decimal(20_000), free_from=FREE_FROM),
        ShippingRule(fee=Decimal(30_000), free_from=FREE_FROM),
    ),
    codes=(DiscountCode(code="WELCOME10", percent=Decimal(10)),),
    ways_to_pay=(PaymentMethod.CASH, PaymentMethod.TRANSFER),
    bank=BankAccount(bin="000000", number="0000000000", holder="DEMO ONLY NOT A REAL ACCOUNT"),  # No bank's.
    return_days=14,
    hours=dict.fromkeys(range(7), (time(9), time(21))),
)
CONVERSATIONS = (
    ("Do you repair guitars?", "I want to talk to a person"),
    (
        "Micro Bamboo USB giá bao nhiêu?",
        "Cho mình đặt 1 cái",
        "Nguyễn Thị Lan, 0912345678, 12 Hàng Gai, Hoàn Kiếm, Hà Nội",
        "Đồng ý",
        "Giao hàng mất bao lâu?",
    ),
    (
        "How much is the Braided Aux Cable?",
        "I'll take two",
        "Sam Taylor, 0987654321, 45 Bach Dang, Hai Chau, Da Nang",
        "Yes",
        "What is your return policy?",
    ),
)
REMINDER = {"reminderText": "Sample reminder: look at the unanswered questions.", "runAt": "in 7 days"}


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
        user = members.create_user(f"{role}{DEMO_DOMAIN}", password, is_admin=role is Role.ADMIN)
        if not user.is_admin:
            members.set_role(SYSTEM, shop, user, role)
        sign_ins.append(SignIn(role=role, email=user.email, password=password, hashed=user.password))
    for name in ("catalogue.csv", "faq.csv"):
        import_file(SYSTEM, shop, f"demo-{name}", files(__name__).joinpath(name).read_bytes())
    save_terms(SYSTEM, shop, TERMS)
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


def create_samples(shop: Shop) -> None:
    """Hold the sample conversations, which are real turns with made-up customers."""
    support, assistant = (shop.agents.get(slug=slug) for slug in ("support", "assistant"))
    model, settings.MODEL = settings.MODEL, ""  # So that the built-in router answers.
    try:
        for number, texts in enumerate(CONVERSATIONS, 1):
            customer = inbox.principal_of(
                support, f"sample:{number}", f"Sample customer {number}", is_staff=False
            )
            for text in texts:
                _send_and_answer(support, customer, text)
    finally:
        settings.MODEL = model
    staff = inbox.principal_of(assistant, "sample:staff", "Sample staff", is_staff=True)
    call = ToolCall(uuid4().hex, "create_scheduled_task", {**REMINDER})
    turn = direct_calls.accept(assistant, Channel.API, staff, call, "Set a sample reminder")
    answer_waiting(turn.conversation_id)


def _send_and_answer(agent: Agent, customer: Principal, text: str) -> None:
    """Send a message and answer it here. Taking the lease first keeps workers from using a paid model."""
    with transaction.atomic():
        conversation = inbox.locked_conversation(agent, Channel.API, customer, "sample")
    lease = None
    while lease is None:  # A worker woken for the last message releases the lease at once.
        # On a machine so busy that the lease lapses, a worker finishes the turn.
        with suppress(LeaseLost), acquire(conversation.pk) as lease:
            if lease:
                inbox.accept(agent, Channel.API, customer, conversation.name, uuid4().hex, text)
                answer_under_lease(lease)
