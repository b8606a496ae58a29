"""Makes the tables and a shop with two agents: one sells from the built-in store, and one through Haravan."""

import json
import os
import secrets
import sys
from urllib.parse import urlsplit

import django
from django.core.management import call_command

from tests.servers.haravan import TOKEN
from tests.servers.messenger import MessengerServer
from tests.servers.payments import ACCOUNT, SECRET, SePay
from tests.servers.telegram import TelegramServer

SERVICES = (TelegramServer, MessengerServer)
SHOP, MERCHANT = "teas", "merchant@teas.test"
CATALOGUE = b"""SKU,Name,Description,Price,Stock
T-1,Lotus Tea,Green tea scented with lotus.,125000,1000000
T-2,Jasmine Tea,Green tea scented with jasmine.,90000,1000000
T-3,Clay Teapot,Holds four cups.,300000,1000000
"""


def create(store_url, bank_url):
    from agents.channels import all_channels, links
    from agents.connectors import connections
    from agents.connectors.registry import all_connectors
    from agents.runtime.agent_settings import Profile, create_agent
    from agents.store.terms import Terms, save_terms
    from console import apikeys, installation, members
    from console.changes import SYSTEM
    from console.models import Role
    from knowledge.pipeline import embedding_queue, sync

    shop, password = installation.create_shop(SYSTEM, SHOP, "Teas"), secrets.token_hex(10)
    members.set_role(SYSTEM, shop, members.create_user(MERCHANT, password), Role.MERCHANT)
    shop.currency = "VND"
    shop.save()
    bank = {"bin": "970436", "number": ACCOUNT, "holder": "TEAS"}
    save_terms(SYSTEM, shop, Terms(country="VN", ways_to_pay=["bank_transfer"], bank=bank))
    sync.import_file(SYSTEM, shop, "catalogue.csv", CATALOGUE)
    while embedding_queue.run_next_batch():
        pass
    builtin = create_agent(SYSTEM, shop, "builtin", Profile(name="Built-in"))
    agent = create_agent(SYSTEM, shop, "haravan", Profile(name="Haravan"))
    installation.set_private_hosts(SYSTEM, [urlsplit(each).netloc for each in (store_url, bank_url)])
    form = all_connectors()["haravan"].form
    initial = {name: field.initial for name, field in form.base_fields.items() if field.initial is not None}
    filled = form(initial | {"address": f"{store_url}/com", "token": TOKEN})
    assert filled.is_valid(), filled.errors
    connections.save(SYSTEM, shop, "haravan", "haravan", filled.cleaned_data, [agent])
    typed = {"url": bank_url, "account": ACCOUNT, "secret": SECRET, "key": SePay.key}
    sepay = connections.save(SYSTEM, shop, "sepay", "sepay", typed)
    paths = {"bank": f"/pay/notices/{sepay.uid}"}
    for service in SERVICES:
        channel = all_channels()[service.kind]
        filled = channel.form(service.form)
        assert filled.is_valid(), filled.errors
        entered = {name: service.form[name] for name in channel.secrets if name in service.form}
        link = links.save(SYSTEM, builtin, channel, filled.cleaned_data, **entered)
        paths[service.kind] = f"/channels/{link.uid}"
    return apikeys.create(SYSTEM, shop, Role.MERCHANT, "Customers"), password, paths


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    django.setup()
    call_command("migrate", verbosity=0, skip_checks=True)
    print(json.dumps(create(*sys.argv[1:])))
