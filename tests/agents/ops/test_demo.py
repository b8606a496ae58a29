from io import StringIO

import pytest
from django.contrib.auth import authenticate
from django.core.management import CommandError, call_command

from agents.models import Reminder
from agents.runtime import handoffs
from console.models import Shop, User


def first_run():
    call_command("firstrun", stdout=(printed := StringIO()))
    return [line.split() for line in printed.getvalue().splitlines()]


def test_a_first_run_makes_the_demo_once_and_prints_the_sign_ins_that_work(db, model):
    sign_ins = first_run()

    assert [role for role, _, _ in sign_ins] == ["admin", "operator", "merchant", "auditor"]
    assert all(authenticate(username=email, password=password) for _, email, password in sign_ins)
    shop = Shop.objects.get()
    assert [agent.full_name for agent in shop.agents.all()] == ["demo-assistant", "demo-support"]
    assert {record.kind for record in shop.records.filter(live=True)} == {"product", "faq"}
    assert [(order.number, order.lines.get().sku) for order in shop.orders.order_by("number")] == [
        (1001, "ST-M150"),
        (1002, "ST-C020"),
    ]
    assert (shop.questions.count(), handoffs.open_handoffs(shop).count(), Reminder.objects.count()) == (
        1,
        1,
        1,
    )
    assert not model.requests

    admin = User.objects.get(is_admin=True)
    admin.set_password("something of my own")
    admin.save()
    assert first_run() == sign_ins[1:]


@pytest.mark.parametrize("typed", ["gpt-4o", "gemini:pro", "openai:"])
def test_a_mistyped_default_model_stops_the_start(db, settings, typed):
    settings.MODEL = typed

    with pytest.raises(CommandError, match="Write it as PROVIDER:NAME"):
        first_run()
