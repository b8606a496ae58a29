"""Signing in, passwords, invitations and API keys."""

import logging
import re
from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.auth import authenticate
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from console import apikeys, members, throttle
from console.changes import SYSTEM
from console.models import ApiKey, Attempt, Installation, Invitation, Shop
from console.tasks import email_reset_link
from tests.conftest import PASSWORD
from tests.servers.mail import MailServer

SETTINGS = "/shops/tea-house/settings"
NEW = {"new_password1": "another long phrase", "new_password2": "another long phrase"}


def sign_in(email, password=PASSWORD):
    return Client().post("/login/", {"username": email, "password": password}, follow=True)


def shown_once(answer):
    page = answer.client.get(answer["Location"])
    return re.search(r'id="once".*?<code>(.*?)</code>', page.text)[1]


def command(*arguments):
    call_command(*arguments, stdout=(printed := StringIO()))
    return printed.getvalue()


def changes(shop):
    return [receipt.target for receipt in shop.chains.get().receipts.order_by("sequence")]


@pytest.mark.parametrize(
    ("role", "page"),
    [("admin", "overview"), ("operator", "overview"), ("merchant", "knowledge"), ("auditor", "audit")],
)
def test_each_role_lands_on_its_own_page(signed_in, role, page):
    email = signed_in(role).user.email

    assert sign_in(f" {email.upper()}").wsgi_request.path == f"/shops/tea-house/{page}/"


@pytest.mark.parametrize("email", ["merchant@tea-house.test", "nobody@tea-house.test"])
def test_guessing_is_throttled_alike_whether_or_not_the_account_exists(signed_in, email):
    signed_in("merchant")

    assert {sign_in(email, "guess").status_code for _ in range(10)} == {200}
    refused = sign_in(email)

    assert refused.status_code == 429
    assert "Try again in 15 minutes" in refused.text
    Attempt.objects.update(at=timezone.now() - throttle.WINDOW)
    assert sign_in(email).status_code == 200


def test_signing_in_rightly_is_never_throttled(signed_in):
    email = signed_in("auditor").user.email

    assert all(sign_in(email).wsgi_request.user.is_authenticated for _ in range(12))


def test_sign_in_does_not_redirect_to_another_site(signed_in):
    fields = {"username": signed_in("auditor").user.email, "password": PASSWORD, "next": "//else.example"}

    assert Client().post("/login/", fields)["Location"] == "/"


def test_changing_a_password_ends_the_other_sessions(signed_in):
    here, elsewhere = signed_in("merchant"), Client()
    elsewhere.force_login(here.user)

    assert "entered incorrectly" in here.post("/account/", {"old_password": "wrong", **NEW}).text
    here.post("/account/", {"old_password": PASSWORD, **NEW})

    assert (here.get("/account/").status_code, elsewhere.get("/account/").status_code) == (200, 302)


def use_reset_link(link):
    client = Client()
    return client.post(client.get(link, follow=True).wsgi_request.path, NEW, follow=True)


def test_a_reset_link_from_an_admin_or_the_terminal_works_once(signed_in):
    user = signed_in("merchant").user
    for link in (
        lambda: shown_once(signed_in("admin").post(f"/system/users/{user.pk}/password")),
        lambda: command("password", "reset", user.email).strip(),
    ):
        made = link()
        assert "Your password is set" in use_reset_link(made).text
        assert "no longer works" in use_reset_link(made).text
    assert authenticate(username=user.email, password=NEW["new_password1"]) == user


def test_a_reset_link_is_emailed_where_email_is_set_up(signed_in, settings, monkeypatch, client):
    user = signed_in("merchant").user
    assert "sends no email" in client.get("/password/").text
    monkeypatch.setattr(email_reset_link, "delay", email_reset_link)

    with MailServer() as server:
        settings.EMAIL_URL = server.url
        pages = [client.post("/password/", {"email": each}, follow=True) for each in (user.email, "x@y.test")]

    assert all("If that address has an account" in page.text for page in pages)
    (message,) = server.messages
    assert message["To"] == user.email
    assert "Your password is set" in use_reset_link(re.search(r"http\S+", message.get_content())[0]).text


def test_a_reset_link_is_emailed_in_the_language_of_the_browser(signed_in, settings, monkeypatch, client):
    monkeypatch.setattr(email_reset_link, "delay", email_reset_link)

    with MailServer() as server:
        settings.EMAIL_URL = server.url
        client.post(
            "/password/", {"email": signed_in("merchant").user.email}, headers={"Accept-Language": "vi"}
        )

    (message,) = server.messages
    # Python's parser keeps the space of a header that is folded before its first word.
    assert message["Subject"].lstrip() == "Đặt lại mật khẩu Keepword của bạn"
    assert "/password/" in message.get_content()


def test_an_invitation_admits_one_new_person_once(signed_in, shop):
    page = signed_in("operator").post(
        f"{SETTINGS}/members/", {"email": "New@Example.test", "role": "auditor"}
    )
    link = shown_once(page)

    assert link.split("/")[-2] not in str(Invitation.objects.values().get())
    assert "too short" in Client().post(link, {"password": "short"}).text
    assert Client().post(link, {"password": PASSWORD}, follow=True).wsgi_request.path.endswith("/audit/")
    assert Client().post(link, {"password": PASSWORD}).status_code == 404
    assert shop.members.get(user__email="new@example.test").role == "auditor"
    assert changes(shop)[-2:] == ["invitation.create", "member.set"]


def test_an_invitation_cannot_take_over_an_existing_account(signed_in, shop, other_shop):
    theirs = signed_in("operator", at=other_shop)
    link = members.invite(SYSTEM, shop, theirs.user.email, "merchant")

    assert Client().post(link, {"password": "taken over now"})["Location"].startswith("/login/")
    assert not shop.members.exists()
    theirs.post(link)
    assert shop.members.get().user == theirs.user


def test_an_expired_or_withdrawn_invitation_is_gone(signed_in, shop, client):
    expired = members.invite(SYSTEM, shop, "a@example.test", "merchant")
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    withdrawn = members.invite(SYSTEM, shop, "b@example.test", "merchant")
    signed_in("operator").post(f"{SETTINGS}/invitations/{Invitation.objects.last().pk}/withdraw")

    assert (client.get(expired).status_code, client.get(withdrawn).status_code) == (404, 404)


def test_a_changed_or_removed_role_binds_the_next_request(signed_in, shop):
    operator, merchant = signed_in("operator"), signed_in("merchant")
    theirs, own = (f"{SETTINGS}/members/{each.user.memberships.get().pk}/" for each in (merchant, operator))

    operator.post(theirs, {"role": "admin"})
    assert merchant.get("/shops/tea-house/orders/").status_code == 200
    operator.post(theirs, {"role": "auditor"})
    assert merchant.get("/shops/tea-house/orders/").status_code == 403
    operator.post(theirs, {"remove": ""})
    assert merchant.get("/shops/tea-house/orders/").status_code == 404
    assert "your own membership" in operator.post(own, {"remove": ""}, follow=True).text


def test_an_api_key_is_shown_once_stored_hashed_and_revocable(signed_in, shop):
    operator = signed_in("operator")
    token = shown_once(operator.post(f"{SETTINGS}/keys/", {"name": "Website", "role": "merchant"}))

    key = apikeys.authenticate(token)
    assert (key.shop, key.role) == (shop, "merchant")
    assert token not in operator.get(f"{SETTINGS}/keys/").text + str(ApiKey.objects.values().get())
    operator.post(f"{SETTINGS}/keys/{key.pk}/revoke")
    assert apikeys.authenticate(token) is None
    assert changes(shop)[-2:] == ["apikey.create", "apikey.revoke"]


def test_the_command_prints_only_the_key(shop):
    printed = command("apikey", "create", "--shop", "tea-house", "--role", "operator")

    assert apikeys.authenticate(printed.removesuffix("\n")).role == "operator"
    assert apikeys.authenticate(command("apikey", "create", "--shop", "tea-house").strip()).role == "merchant"
    with pytest.raises(CommandError, match="Shops here: tea-house"):
        command("apikey", "create", "--shop", "tea", "--role", "operator")


def test_an_admin_creates_a_shop_and_lists_private_hosts(signed_in):
    admin, fields = signed_in("admin"), {"name": "Cà Phê", "slug": "ca-phe", "time_zone": "Asia/Ho_Chi_Minh"}

    admin.post("/system/shops/", fields)
    assert "already exists" in admin.post("/system/shops/", fields).text
    assert "is not a host" in admin.post("/system/", {"hosts": "*"}).text
    admin.post("/system/", {"hosts": "http://LocalHost:11434/v1\r\n[::1], models.lan"})

    assert Installation.get().private_hosts == ["localhost:11434", "[::1]", "models.lan"]
    assert changes(Shop.objects.get(slug="ca-phe")) == ["shop.create", "installation.update"]


def test_the_log_never_quotes_a_links_token():
    (handler,) = [each for each in logging.getLogger().handlers if each.name == "stderr"]
    record = logging.makeLogRecord({"msg": "%s: %s", "args": ("Internal Server Error", "/join/a-b_c/")})

    handler.filter(record)

    assert handler.format(record).endswith("Error: /join/…")
