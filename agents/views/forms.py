"""The forms for an agent, its models and its test chat."""

from dataclasses import fields
from typing import Any

from django import forms

from agents.llm.base import ROUTER
from agents.llm.choice import KEY, default_label
from agents.llm.providers import PROVIDERS
from agents.models import Agent
from agents.policy.presets import PRESETS
from agents.runtime.agent_settings import ModelInput, Profile
from agents.runtime.inbox import MAX_TEXT
from console import outbound

MAX_INSTRUCTIONS = 20_000
NO_MODEL = "none"
SECRET_IS_STORED = "One is stored, and never shown. Leave this empty to keep it."
ROUTER_CHOICE = (ROUTER, "Built-in router, with no language model")
PROVIDER_CHOICES = [(name, provider.label) for name, provider in PROVIDERS.items()]


class InstructionsField(forms.CharField):
    def __init__(self, label: str, help_text: str, rows: int) -> None:
        widget = forms.Textarea({"rows": rows})
        super().__init__(
            label=label, help_text=help_text, required=False, max_length=MAX_INSTRUCTIONS, widget=widget
        )

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def _provider_choices() -> list[tuple[str, str]]:
    default = "built-in router" if (label := default_label()) == ROUTER else label
    return [("", f"The installation’s default ({default})"), ROUTER_CHOICE, *PROVIDER_CHOICES]


class ModelForm(forms.Form):
    provider = forms.ChoiceField(label="Model provider", choices=_provider_choices, required=False)
    model_name = forms.CharField(label="Model", max_length=200, required=False)
    model_url = forms.CharField(
        label="Address",
        max_length=500,
        required=False,
        help_text="Leave it empty for the provider’s own. Azure needs your resource’s, "
        "such as https://NAME.openai.azure.com.",
    )
    model_key = forms.CharField(
        label="API key",
        max_length=2000,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Stored sealed and never shown again. A new provider or address needs it entered anew.",
    )

    def __init__(self, *args: Any, needs_name: bool = True, **options: Any) -> None:
        super().__init__(*args, **options)
        self.needs_name = needs_name

    def clean_model_url(self) -> str:
        url: str = self.cleaned_data["model_url"]
        if (provider := PROVIDERS.get(self.cleaned_data.get("provider", ""))) is None:
            return ""
        if not (url or provider.url):
            raise forms.ValidationError(f"{provider.label} needs the address of your own resource.")
        if url and (fault := outbound.url_error(url)):
            raise forms.ValidationError(fault)
        return url

    def clean_model_key(self) -> str:
        key: str = self.cleaned_data["model_key"]
        if not KEY.fullmatch(key):
            raise forms.ValidationError("A key has no spaces or accents. Copy it again.")
        return key

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        if cleaned.get("provider") not in PROVIDERS:
            cleaned.update(model_name="", model_url="", model_key="")
        elif self.needs_name and cleaned.get("model_name") == "":
            advice = "Name the model: press List models and choose one, or type its name."
            self.add_error("model_name", advice)
        return cleaned

    @property
    def typed_model(self) -> ModelInput:
        return ModelInput(**{each.name: self.cleaned_data[each.name] for each in fields(ModelInput)})

    @property
    def chosen(self) -> ModelInput | None:
        return None if self.cleaned_data["provider"] == NO_MODEL else self.typed_model


class DefaultModelForm(ModelForm):
    provider = forms.ChoiceField(choices=[(NO_MODEL, ROUTER_CHOICE[1]), *PROVIDER_CHOICES])


class FallbackForm(ModelForm):
    provider = forms.ChoiceField(
        choices=lambda: [(NO_MODEL, "None"), *_provider_choices()], initial=NO_MODEL, required=False
    )


class ProfileForm(ModelForm):
    name = forms.CharField(max_length=80)
    identity = InstructionsField("Identity · IDENTITY.md", "Who the agent is, and what it is for.", 2)
    soul = InstructionsField("Persona · SOUL.md", "Its tone. A few lines are enough.", 2)
    rules = InstructionsField("Operating rules · AGENTS.md", "How it works for this shop.", 4)
    daily_tokens = forms.IntegerField(
        label="Daily cap on tokens",
        required=False,
        min_value=1,
        max_value=10**12,
        help_text="Past it, the agent gives a holding reply until midnight. Leave it empty for no cap.",
    )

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
