"""The forms of an import. Neither sends the file back to the page, since it may hold secrets."""

from typing import Any

from django import forms
from django.http import QueryDict

from agents.connectors.fields import SecretTextarea
from agents.openclaw.config.reader import MAX_BYTES, Config
from agents.openclaw.review import new_slugs, proposed_targets
from console.models import Shop


class UploadForm(forms.Form):
    file = forms.FileField(
        required=False,
        allow_empty_file=True,
        widget=forms.FileInput({"data-max-bytes": MAX_BYTES}),
        help_text="OpenClaw keeps it at ~/.openclaw/openclaw.json. Up to 1 MB.",
    )
    text = forms.CharField(
        label="Or paste it",
        required=False,
        strip=False,
        widget=SecretTextarea(
            {"rows": 6, "class": "mono", "spellcheck": "false", "autocomplete": "off", "maxlength": MAX_BYTES}
        ),
    )

    def clean(self) -> dict[str, Any]:
        file, text = self.cleaned_data.get("file"), self.cleaned_data.get("text", "")
        if (file is not None) == bool(text.strip()):
            raise forms.ValidationError("Choose a file or paste its text, one of the two.")
        # A browser sends every line end of a text box as CRLF.
        return {"data": text.replace("\r\n", "\n").encode() if file is None else file.read(MAX_BYTES + 1)}


class TargetsForm(forms.Form):
    """Chooses, for each agent in the file, the shop's agent that gets its rules."""

    def __init__(self, shop: Shop, config: Config, data: QueryDict | None) -> None:
        self.ids = {f"agent-{number}": agent.id for number, agent in enumerate(config.agents)}
        proposed, new = proposed_targets(shop, config), new_slugs(shop, config)
        super().__init__(data or {name: proposed[agent_id] for name, agent_id in self.ids.items()})
        existing = [(agent.slug, f"Replace the rules of {agent.slug}") for agent in shop.agents.all()]
        for name, agent_id in self.ids.items():
            choices = [(new[agent_id], f"Create the agent {new[agent_id]}"), *existing, ("", "Skip it")]
            self.fields[name] = forms.ChoiceField(label=agent_id, choices=choices, required=False)

    def clean(self) -> dict[str, Any]:
        taken = set()
        for name, slug in list(self.cleaned_data.items()):
            if slug and slug in taken:
                self.add_error(name, f"{slug} can take the rules of only one agent. Choose another.")
            taken.add(slug)
        return self.cleaned_data

    @property
    def targets(self) -> dict[str, str]:
        return {self.ids[name]: slug for name, slug in self.cleaned_data.items() if slug}
