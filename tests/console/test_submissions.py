"""A reload or a double click runs no form twice."""

import asyncio
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from urllib.parse import urlencode

import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from audit.models import Receipt
from console import apikeys, members, submissions
from console.asgi import application
from console.changes import SYSTEM
from console.models import Submission
from tests.conftest import PASSWORD
from tests.console.test_accounts import SETTINGS, shown_once

KEY = {"name": "Website", "role": "merchant"}


def filled_in(client, url, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(url).text)[1]
    return {"csrfmiddlewaretoken": token, **fields}


def twin(client):
    """The same browser, before it has seen any further answer."""
    other = Client()
    other.cookies = deepcopy(client.cookies)
    return other


@pytest.mark.parametrize(
    ("url", "fields", "change"),
    [
        (f"{SETTINGS}/keys/", KEY, "apikey.create"),
        (f"{SETTINGS}/members/", {"email": "new@example.test", "role": "merchant"}, "invitation.create"),
        ("/system/users/{user}/password", {}, "password.link"),
    ],
)
def test_a_secret_is_made_once_and_shown_once(signed_in, url, fields, change):
    admin = signed_in("admin")
    url = url.format(user=admin.user.pk)
    form = filled_in(admin, url, **fields)

    admin.post(url, form)
    stored = str([each.get_decoded() for each in Session.objects.all()])
    secret = shown_once(admin.post(url, form))

    assert secret not in stored + admin.get(url).text + admin.post(url, form, follow=True).text
    assert Receipt.objects.filter(target=change).count() == 1
    admin.post(url, filled_in(admin, url, **fields))
    assert Receipt.objects.filter(target=change).count() == 2


def test_a_second_click_gets_the_first_ones_message(signed_in):
    admin = signed_in("admin")
    form = filled_in(admin, "/system/shops/", name="Bakery", slug="bakery", time_zone="UTC")

    twin(admin).post("/system/shops/", form)

    assert "Bakery is ready" in admin.post("/system/shops/", form, follow=True).text


def test_a_second_click_on_join_still_signs_in(shop, client):
    link = members.invite(SYSTEM, shop, "new@example.test", "auditor")
    form = filled_in(client, link, password=PASSWORD)

    twin(client).post(link, form)

    assert client.post(link, form, follow=True).wsgi_request.path == "/shops/tea-house/audit/"


def test_one_page_can_change_something_and_change_it_back(signed_in, shop):
    operator = signed_in("operator")
    form = filled_in(operator, f"{SETTINGS}/", time_zone="UTC")

    for name in ("One", "Two", "One"):
        operator.post(f"{SETTINGS}/", {**form, "name": name})

    shop.refresh_from_db()
    assert shop.name == "One"


def test_uploads_are_told_apart_by_their_content(signed_in):
    operator = signed_in("operator")
    form = filled_in(operator, f"{SETTINGS}/", name="Tea", time_zone="UTC")
    updates = Receipt.objects.filter(target="shop.update")

    for content, runs in [(b"a", 1), (b"a", 1), (b"b", 2)]:
        operator.post(f"{SETTINGS}/", {**form, "file": SimpleUploadedFile("same.csv", content)})
        assert updates.count() == runs


def test_a_form_that_was_turned_down_can_be_sent_again(signed_in, shop):
    operator, merchant = signed_in("operator"), signed_in("merchant")
    form = filled_in(operator, f"{SETTINGS}/members/", email=merchant.user.email, role="auditor")

    assert "already a member" in operator.post(f"{SETTINGS}/members/", form).text
    members.remove(SYSTEM, merchant.user.memberships.get())
    operator.post(f"{SETTINGS}/members/", form)

    assert shop.invitations.count() == 1


def test_a_form_whose_first_run_never_ended_is_not_run_again(signed_in, shop, monkeypatch):
    operator = signed_in("operator")
    operator.post(f"{SETTINGS}/keys/", form := filled_in(operator, f"{SETTINGS}/keys/", **KEY))
    Submission.objects.update(answer=None)
    monkeypatch.setattr(submissions, "WAIT_SECONDS", 0)

    assert (operator.post(f"{SETTINGS}/keys/", form).status_code, shop.api_keys.count()) == (409, 1)


@pytest.fixture
def began(monkeypatch):
    """Slows the making of a key, and is set once that has begun."""
    began, create = threading.Event(), apikeys.create

    def slowly(*arguments, **fields):
        began.set()
        time.sleep(0.3)
        return create(*arguments, **fields)

    monkeypatch.setattr(apikeys, "create", slowly)
    return began


@pytest.mark.django_db(transaction=True)
def test_a_click_during_the_first_one_waits_for_its_key(signed_in, shop, began):
    operator = signed_in("operator")
    form, first = filled_in(operator, f"{SETTINGS}/keys/", **KEY), twin(operator)

    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: (first.post(f"{SETTINGS}/keys/", form), connection.close()))
        began.wait(10)
        token = shown_once(operator.post(f"{SETTINGS}/keys/", form))

    assert apikeys.authenticate(token) == shop.api_keys.get()


@pytest.mark.django_db(transaction=True)
def test_a_first_click_that_the_browser_abandons_still_leaves_its_key(signed_in, shop, began, monkeypatch):
    operator = signed_in("operator")
    form = filled_in(operator, f"{SETTINGS}/keys/", **KEY)
    headers = [
        (b"cookie", operator.cookies.output(attrs=[], header="", sep=";").encode()),
        (b"content-type", b"application/x-www-form-urlencoded"),
        (b"host", b"localhost"),
    ]
    events = [{"type": "http.request", "body": urlencode(form).encode()}]

    async def receive():
        if events:
            return events.pop()
        await asyncio.to_thread(began.wait, 10)
        return {"type": "http.disconnect"}

    monkeypatch.setattr(submissions, "WAIT_SECONDS", 2)
    scope = {"type": "http", "method": "POST", "path": f"{SETTINGS}/keys/", "headers": headers}
    asyncio.run(application(scope, receive, asyncio.Queue().put))

    assert apikeys.authenticate(shown_once(operator.post(f"{SETTINGS}/keys/", form))) == shop.api_keys.get()
