"""What a call would do, worked out by its tool before policy decides and before anyone is asked."""

from typing import Any

from pydantic import BaseModel, Field, JsonValue, model_validator

from agents.base.catalogues import ENGLISH
from agents.base.messages import Text, Translations, facts_in, phrase
from agents.base.voice import Voice

_QUOTES = '"“”„‟«»＂〞″'


class Wording(BaseModel, frozen=True):
    """A call in the words of one language."""

    title: str
    detail: str

    def __str__(self) -> str:
        return f"{self.title}: {self.detail}" if self.detail else self.title


class Proposal(BaseModel, frozen=True):
    title: Text
    """A short imperative: "Cancel order 1042"."""
    detail: Text = ""
    """The rest of what a person is shown. Whatever the model wrote is marked as quoted."""
    figures: dict[str, str] = {}
    """What limits may test besides the arguments, such as "total". They are kept, so none is personal."""
    command: str | None = None
    """A shell command for policy to judge."""
    needs_staff: str = ""
    """Why staff have to approve it, each time, even where policy asks nobody."""
    subjects: tuple[str, ...] = ()
    # These two change how a person is asked and not what runs, so they are no part of what was agreed to.
    shown: tuple[Text, Text] | None = Field(None, exclude=True)
    """Takes the place of the title and the detail in the question."""
    needs_customer: str = Field("", exclude=True)
    """Why the customer has to confirm it in those words, even where policy asks nobody."""
    implied: dict[str, str] = Field({}, exclude=True)
    """Values that limits test as if they were arguments, such as a remembered address. They are not kept."""

    @model_validator(mode="before")
    @classmethod
    def _read_version_1(cls, stored: Any) -> Any:
        """Read a proposal that version 1 stored, as its finished wording in each language."""
        if not (isinstance(stored, dict) and (wordings := stored.get("wordings"))):
            return stored
        return stored | {
            part: Translations(by_language={code: wordings[code][part] for code in wordings})
            for part in ("title", "detail")
            if wordings[ENGLISH][part]
        }

    @property
    def text(self) -> Text:
        return (
            phrase("{title}: {detail}", title=self.title, detail=self.detail) if self.detail else self.title
        )

    @property
    def headline(self) -> Text:
        """The title and the first line of the detail, which name a request that was shown whole before."""
        return self.model_copy(update={"detail": _first_line(self.detail)}).text

    @property
    def facts(self) -> dict[str, JsonValue]:
        """What an approval binds: all that is shown or tested, and nothing that a translation can change."""
        tested = self.model_dump(mode="json", exclude={"title", "detail"})
        return tested | {"shown": facts_in((self.title, self.detail))}

    def wording(self, voice: Voice) -> Wording:
        return Wording(title=voice.say(self.title), detail=voice.say(self.detail))

    def with_warning(self, reason: str, warning: Text) -> "Proposal":
        """Return it as a proposal that the customer must confirm after reading a warning."""
        shown = (self.title, (self.detail, "\n", warning))
        return self.model_copy(update={"shown": shown, "needs_customer": reason})

    def as_shown(self) -> "Proposal":
        title, detail = self.shown or (self.title, self.detail)
        return self.model_copy(update={"title": title, "detail": detail})


def _first_line(detail: Text) -> Text:
    """Return the first of several joined lines. One string, such as a command, stays whole."""
    if isinstance(detail, tuple) and detail[1:2] == ("\n",):
        return _first_line(detail[0])
    return detail


def quoted(text: str) -> str:
    """Put what the model wrote in quotation marks that it cannot close."""
    return f"“{text.translate(str.maketrans('', '', _QUOTES))}”"
