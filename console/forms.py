"""The console's own forms, the renderer for every app's, and two ways to show a refusal."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.core.validators import RegexValidator
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from console import throttle
from console.errors import Refusal
from console.models import SHOP_ROLES, Role, Shop, User
from console.text import N_
from console.translation import localize

MAX_PASSWORD = 200
MAX_PRIVATE_HOSTS = 200
HOST = re.compile(r"([a-z0-9_.-]{1,253}|\[[0-9a-f:.]{2,45}\])(:\d{1,5})?")
CHAT_LANGUAGES: dict[str, str] = {}  # Each one's own name, by its code. The agents app registers them.
_FORM_OF_ADDRESS = RegexValidator(r'[\x00-\x1f“”"]', _("Write only the word itself."), inverse_match=True)


class Renderer(TemplatesSetting):
    form_template_name = "components/form.html"
    field_template_name = "components/field.html"


@contextmanager
def refusal_as_form_error(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Catch a `Refusal`, and add it to the form's errors."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(field, localize(refusal))


@contextmanager
def refusal_as_message(request: HttpRequest) -> Iterator[None]:
    """Catch a `Refusal`, and show it as an error message on the next page."""
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))


def sign_in_limit(email: str) -> throttle.Limit:
    return throttle.Limit(f"sign in as {email.lower()}", 10)


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": _("That email and password do not match. Try again, or reset your password."),
    }

    def clean(self) -> dict[str, Any]:
        """Check the password, throttling failures per address and per account, even an unknown one."""
        assert self.request is not None
        account = sign_in_limit(self.cleaned_data.get("username", ""))
        address = throttle.Limit(f"sign in from {self.request.META.get('REMOTE_ADDR')}", 100)
        try:
            attempts = throttle.spend(account, address)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal), code="throttled") from None
        cleaned = super().clean()
        if self.get_user():
            throttle.refund(attempts)
            throttle.forget(account)
        return cleaned


class EmailForm(forms.Form):
    email = forms.EmailField(label=_("Email"), max_length=254)


class LanguageForm(forms.Form):
    language = forms.ChoiceField(
        label=_("Language"), required=False, choices=[("", _("Match the browser")), *settings.LANGUAGES]
    )


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(label=_("Role"), choices=SHOP_ROLES, coerce=Role, initial=Role.MERCHANT)


class InvitationForm(RoleForm, EmailForm):
    pass


class ApiKeyForm(RoleForm):
    field_order = ["name", "role"]
    name = forms.CharField(
        label=_("Name"), max_length=100, widget=forms.TextInput({"placeholder": _("What uses this key")})
    )
    role = forms.TypedChoiceField(
        label=_("Role"),
        choices=[
            (Role.MERCHANT.value, _("Merchant: speaks only for customers")),
            (Role.OPERATOR.value, _("Operator: can speak as staff")),
            (Role.AUDITOR.value, _("Auditor: speaks to no agent")),
        ],
        coerce=Role,
        initial=Role.MERCHANT,
    )


class JoinForm(forms.Form):
    password = forms.CharField(
        label=_("Choose a password"),
        help_text=_("At least 10 characters."),
        max_length=MAX_PASSWORD,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password", "autofocus": True}),
    )

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        validate_password(password, User(email=self.initial["email"]))
        return password


class ShopForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=lambda: [(zone, zone.replace("_", " ")) for zone in sorted(available_timezones())],
        initial=settings.MACHINE_TIME_ZONE,
        help_text=_("Every time in this shop's pages and exports is shown in it."),
    )


class ShopSettingsForm(ShopForm):
    language = forms.ChoiceField(
        label=_("Language of the chat"),
        choices=lambda: CHAT_LANGUAGES.items(),
        required=False,
        help_text=_("Agents use it until a customer writes in another language."),
    )
    calls_itself = forms.CharField(
        label=_("Agents call themselves"),
        max_length=30,
        required=False,
        validators=[_FORM_OF_ADDRESS],
        help_text=_("In that language, such as “em” in Vietnamese. Leave it empty for the usual word."),
    )
    calls_customer = forms.CharField(
        label=_("Agents call the customer"),
        max_length=30,
        required=False,
        validators=[_FORM_OF_ADDRESS],
        help_text=_("In that language, such as “anh/chị” in Vietnamese. Leave it empty for the usual word."),
    )
    asks_ratings = forms.BooleanField(
        label=_("Ask customers to rate the chat"),
        required=False,
        help_text=_("With two buttons at the end of a conversation, once a week at most."),
    )

    def clean_language(self) -> str:
        return str(self.cleaned_data["language"] or self.initial["language"])


class NewShopForm(ShopForm):
    field_order = ["name", "slug", "time_zone"]
    slug = forms.CharField(
        label=_("Short name"),
        max_length=40,
        validators=Shop._meta.get_field("slug").validators,
        help_text=_("Used in addresses and receipts, so it cannot change later."),
    )


class PrivateHostsForm(forms.Form):
    hosts = forms.CharField(
        label=_("Allowed hosts"),
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 3, "class": "mono", "placeholder": "localhost:11434"}),
        help_text=_("One on each line, as host or host:port. Every shop's operator can then call them."),
    )

    def clean_hosts(self) -> list[str]:
        entries = self.cleaned_data["hosts"].lower().replace(",", " ").split()
        hosts = [re.sub(r"^https?://|(?<!/)/(?!/).*", "", each) for each in entries]
        if bad := [each for each in hosts if not HOST.fullmatch(each)]:
            raise forms.ValidationError(N_(f"“{bad[0]}” is not a host. Write it like localhost:11434."))
        if len(hosts) > MAX_PRIVATE_HOSTS:
            raise forms.ValidationError(N_(f"List at most {MAX_PRIVATE_HOSTS} hosts."))
        return list(dict.fromkeys(hosts))
