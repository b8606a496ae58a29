"""The forms for an agent, its models and its test chat."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

from django import forms
from django.utils.functional import lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.llm.base import ROUTER
from agents.llm.choice import KEY, default_label
from agents.llm.providers import PROVIDERS
from agents.models import Agent
from agents.policy.presets import PRESETS
from agents.runtime.agent_settings import ModelInput, Profile
from agents.runtime.inbox import MAX_TEXT
from console import outbound
from console.text import N_
from console.translation import localize

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

MAX_INSTRUCTIONS = 20_000
NO_MODEL = "none"
SECRET_IS_STORED = gettext_lazy("One is stored, and never shown. Leave this empty to keep it.")
ROUTER_CHOICE = (ROUTER, gettext_lazy("Built-in router, with no language model"))
PROVIDER_CHOICES = [(name, lazy(localize, str)(provider.label)) for name, provider in PROVIDERS.items()]


class InstructionsField(forms.CharField):
    def __init__(self, label: "StrOrPromise", help_text: "StrOrPromise", rows: int) -> None:
        widget = forms.Textarea({"rows": rows})
        super().__init__(
            label=label, help_text=help_text, required=False, max_length=MAX_INSTRUCTIONS, widget=widget
        )

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def _provider_choices() -> list[tuple[str, "StrOrPromise"]]:
    default = _("built-in router") if (label := default_label()) == ROUTER else label
    inherited = _("The installation’s default (%(model)s)") % {"model": default}
    return [("", inherited), ROUTER_CHOICE, *PROVIDER_CHOICES]


class ModelForm(forms.Form):
    provider = forms.ChoiceField(
        label=gettext_lazy("Model provider"), choices=_provider_choices, required=False
    )
    model_name = forms.CharField(label=gettext_lazy("Model"), max_length=200, required=False)
    model_url = forms.CharField(
        label=gettext_lazy("Address"),
        max_length=500,
        required=False,
        help_text=gettext_lazy(
            "Leave it empty for the provider’s own. Azure needs your resource’s, "
            "such as https://NAME.openai.azure.com."
        ),
    )
    model_key = forms.CharField(
        label=gettext_lazy("API key"),
        max_length=2000,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=gettext_lazy(
            "Stored sealed and never shown again. A new provider or address needs it entered anew."
        ),
    )

    def __init__(self, *args: Any, needs_name: bool = True, **options: Any) -> None:
        super().__init__(*args, **options)
        self.needs_name = needs_name

    def clean_model_url(self) -> str:
        url: str = self.cleaned_data["model_url"]
        if (provider := PROVIDERS.get(self.cleaned_data.get("provider", ""))) is None:
            return ""
        if not (url or provider.url):
            advice = _("%(provider)s needs the address of your own resource.")
            raise forms.ValidationError(advice % {"provider": provider.label})
        if url and (fault := outbound.url_error(url)):
            raise forms.ValidationError(fault)
        return url

    def clean_model_key(self) -> str:
        key: str = self.cleaned_data["model_key"]
        if not KEY.fullmatch(key):
            raise forms.ValidationError(_("A key has no spaces or accents. Copy it again."))
        return key

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        if cleaned.get("provider") not in PROVIDERS:
            cleaned.update(model_name="", model_url="", model_key="")
        elif self.needs_name and cleaned.get("model_name") == "":
            advice = _("Name the model: press List models and choose one, or type its name.")
            self.add_error("model_name", advice)
        return cleaned

    @property
    def typed_model(self) -> ModelInput:
        return ModelInput(**{each.name: self.cleaned_data[each.name] for each in fields(ModelInput)})

    @property
    def chosen(self) -> ModelInput | None:
        return None if self.cleaned_data["provider"] == NO_MODEL else self.typed_model


class DefaultModelForm(ModelForm):
    provider = forms.ChoiceField(
        label=gettext_lazy("Provider"), choices=[(NO_MODEL, ROUTER_CHOICE[1]), *PROVIDER_CHOICES]
    )


class FallbackForm(ModelForm):
    provider = forms.ChoiceField(
        label=gettext_lazy("Provider"),
        choices=lambda: [(NO_MODEL, _("None")), *_provider_choices()],
        initial=NO_MODEL,
        required=False,
    )


class ReaderForm(ModelForm):
    provider = forms.ChoiceField(
        label=gettext_lazy("Provider"),
        choices=[(NO_MODEL, gettext_lazy("The agent’s own model")), *PROVIDER_CHOICES],
    )


class ProfileForm(ModelForm):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=80)
    identity = InstructionsField(
        gettext_lazy("Identity · IDENTITY.md"), gettext_lazy("Who the agent is, and what it is for."), 2
    )
    soul = InstructionsField(
        gettext_lazy("Persona · SOUL.md"), gettext_lazy("Its tone. A few lines are enough."), 2
    )
    rules = InstructionsField(
        gettext_lazy("Operating rules · AGENTS.md"), gettext_lazy("How it works for this shop."), 4
    )
    daily_tokens = forms.IntegerField(
        label=gettext_lazy("Daily cap on tokens"),
        required=False,
        min_value=1,
        max_value=10**12,
        help_text=gettext_lazy(
            "Past it, customers are offered a person until midnight. Leave it empty for no cap."
        ),
    )

    @property
    def profile(self) -> Profile:
        return Profile(**{each.name: self.cleaned_data[each.name] for each in fields(Profile)})


class NewAgentForm(ProfileForm):
    slug = forms.CharField(
        label=gettext_lazy("Short name"),
        max_length=30,
        validators=Agent._meta.get_field("slug").validators,
        help_text=gettext_lazy("Used in addresses and receipts, so it cannot change later."),
    )
    preset = forms.TypedChoiceField(
        label=gettext_lazy("What it may do"),
        choices=lambda: [
            (name, f"{localize(each.label)}. {localize(each.description)}") for name, each in PRESETS.items()
        ],
        coerce=PRESETS.__getitem__,
        initial=next(iter(PRESETS)),
        widget=forms.RadioSelect,
        help_text=gettext_lazy("A starting point. Change any of it afterwards, under Policy."),
    )


class AgentForm(ProfileForm):
    revision = forms.IntegerField(widget=forms.HiddenInput)


class ChatForm(forms.Form):
    text = forms.CharField(
        max_length=MAX_TEXT,
        error_messages={
            "required": gettext_lazy("Write a message first."),
            "max_length": lazy(localize, str)(N_(f"A message can be {MAX_TEXT:,} characters long at most.")),
        },
    )
