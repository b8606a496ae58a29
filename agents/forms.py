"""The forms for an agent and its test chat."""

import re
from dataclasses import fields
from typing import Any

from django import forms
from django.conf import settings

from agents.editing import Profile
from agents.llm.choice import PROVIDERS, ROUTER
from agents.models import Agent
from agents.policy.presets import PRESETS
from agents.runtime.inbox import MAX_TEXT
from console import outbound

MAX_INSTRUCTIONS = 20_000


class Instructions(forms.CharField):
    def __init__(self, label: str, help_text: str, rows: int) -> None:
        widget = forms.Textarea({"rows": rows})
        super().__init__(
            label=label, help_text=help_text, required=False, max_length=MAX_INSTRUCTIONS, widget=widget
        )

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def _providers() -> list[tuple[str, str]]:
    return [
        ("", f"The installation’s default ({settings.MODEL or 'built-in router'})"),
        (ROUTER, "Built-in router, with no language model"),
        *((name, provider.label) for name, provider in PROVIDERS.items()),
    ]


class ProfileForm(forms.Form):
    name = forms.CharField(max_length=80)
    identity = Instructions("Identity · IDENTITY.md", "Who the agent is, and what it is for.", 2)
    soul = Instructions("Persona · SOUL.md", "Its tone. A few lines are enough.", 2)
    rules = Instructions("Operating rules · AGENTS.md", "How it works for this shop.", 4)
    provider = forms.ChoiceField(choices=_providers, required=False)
    model_name = forms.CharField(max_length=200, required=False)
    model_url = forms.CharField(
        label="Address",
        max_length=500,
        required=False,
        help_text="Leave it empty for the provider’s own. A private address needs an admin’s permission.",
    )
    model_key = forms.CharField(
        label="API key",
        max_length=2000,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Stored sealed and never shown again. A new address needs its key entered anew.",
    )
    daily_tokens = forms.IntegerField(
        label="Daily cap on tokens",
        required=False,
        min_value=1,
        max_value=10**12,
        help_text="Past it, the agent gives a holding reply until midnight. Leave it empty for no cap.",
    )

    def clean_model_url(self) -> str:
        url: str = self.cleaned_data["model_url"]
        if url and (fault := outbound.fault_in(url)):
            raise forms.ValidationError(fault)
        return url

    def clean_model_key(self) -> str:
        key: str = self.cleaned_data["model_key"]
        if not re.fullmatch(r"[!-~]*", key):
            raise forms.ValidationError("A key has no spaces or accents. Copy it again.")
        return key

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        if cleaned.get("provider") not in PROVIDERS:
            cleaned.update(model_name="", model_url="", model_key="")
        elif cleaned.get("model_name") == "":
            self.add_error("model_name", "Name the model, as its provider spells it.")
        return cleaned

    @property
    def profile(self) -> Profile:
        return Profile(**{each.name: self.cleaned_data[each.name] for each in fields(Profile)})


class NewAgentForm(ProfileForm):
    slug = forms.CharField(
        label="Short name",
        max_length=30,
        validators=Agent._meta.get_field("slug").validators,
        help_text="Used in addresses and receipts, so it cannot change later.",
    )
    preset = forms.TypedChoiceField(
        label="What it may do",
        choices=[(name, f"{each.label}. {each.description}") for name, each in PRESETS.items()],
        coerce=PRESETS.__getitem__,
        initial=next(iter(PRESETS)),
        widget=forms.RadioSelect,
        help_text="A starting point. Change any of it afterwards, under Policy.",
    )


class AgentForm(ProfileForm):
    revision = forms.IntegerField(widget=forms.HiddenInput)


class ChatForm(forms.Form):
    text = forms.CharField(
        max_length=MAX_TEXT,
        error_messages={
            "required": "Write a message first.",
            "max_length": f"A message can be {MAX_TEXT:,} characters long at most.",
        },
    )
