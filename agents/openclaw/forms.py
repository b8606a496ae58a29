"""The forms of an import. Neither sends the file back to the page, since it may hold secrets."""

import re
from itertools import count
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.connectors.fields import SecretTextarea
from agents.models import Agent
from agents.openclaw.config.reader import MAX_BYTES, Config
from console.models import Shop
from console.text import N_, unaccented

MAX_SLUG = 30


class UploadForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("File"),
        required=False,
        allow_empty_file=True,
        widget=forms.FileInput({"data-max-bytes": MAX_BYTES}),
        help_text=gettext_lazy("OpenClaw keeps it at ~/.openclaw/openclaw.json. Up to 1 MB."),
    )
    text = forms.CharField(
        label=gettext_lazy("Or paste it"),
        required=False,
        strip=False,
        widget=SecretTextarea(
            {"rows": 6, "class": "mono", "spellcheck": "false", "autocomplete": "off", "maxlength": MAX_BYTES}
        ),
    )

    def clean(self) -> dict[str, Any]:
        file, text = self.cleaned_data.get("file"), self.cleaned_data.get("text", "")
        if (file is not None) == bool(text.strip()):
            raise forms.ValidationError(_("Choose a file or paste its text, one of the two."))
        # A browser sends every line end of a text box as CRLF.
        return {"data": text.replace("\r\n", "\n").encode() if file is None else file.read(MAX_BYTES + 1)}


class TargetsForm(forms.Form):
    """Chooses, for each agent in the file, the shop's agent that gets its rules.

    It proposes the shop's agent of the same name, or else a new one with an unused slug.
    """

    def __init__(self, shop: Shop, config: Config, data: QueryDict | None) -> None:
        self.ids = {f"agent-{number}": agent.id for number, agent in enumerate(config.agents)}
        existing = {
            agent.slug: _("Replace the rules of %(agent)s") % {"agent": agent.slug}
            for agent in shop.agents.all()
        }
        taken = set(Agent.objects.filter(shop=shop).values_list("slug", flat=True))
        proposed: dict[str, str] = {}
        fields = {}
        for name, agent_id in self.ids.items():
            slug = re.sub("[^a-z0-9_]+", "_", unaccented(agent_id).lower()).strip("_")[:MAX_SLUG] or "agent"
            numbered = (f"{slug[: MAX_SLUG - 1 - len(str(number))]}_{number}" for number in count(2))
            new = next(each for each in numbered if each not in taken) if slug in taken else slug
            taken.add(new)
            proposed[name] = slug if slug in existing and slug not in proposed.values() else new
            choices = [
                (new, _("Create the agent %(agent)s") % {"agent": new}),
                *existing.items(),
                ("", _("Skip it")),
            ]
            fields[name] = forms.ChoiceField(label=agent_id, choices=choices, required=False)
        super().__init__(data or proposed)
        self.fields.update(fields)

    def clean(self) -> dict[str, Any]:
        taken = set()
        for name, slug in list(self.cleaned_data.items()):
            if slug and slug in taken:
                self.add_error(name, N_(f"{slug} can take the rules of only one agent. Choose another."))
            taken.add(slug)
        return self.cleaned_data

    @property
    def targets(self) -> dict[str, str]:
        return {self.ids[name]: slug for name, slug in self.cleaned_data.items() if slug}
