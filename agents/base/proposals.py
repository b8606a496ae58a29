"""What a call would do, worked out by its tool before policy decides and before anyone is asked."""

from pydantic import BaseModel, Field

from agents.base.language import Language

_QUOTES = '"“”„‟«»＂〞″'


class Wording(BaseModel, frozen=True):
    """A call in words for a person."""

    title: str
    """A short imperative: "Cancel order 1042"."""
    detail: str

    def __str__(self) -> str:
        return f"{self.title}: {self.detail}" if self.detail else self.title


class Proposal(BaseModel, frozen=True):
    wordings: dict[Language, Wording]
    """What a person is shown, in every language. Whatever the model wrote is marked as quoted."""
    figures: dict[str, str] = {}
    """What limits may test besides the arguments, such as "total". They are kept, so none is personal."""
    command: str | None = None
    """A shell command for policy to judge."""
    needs_staff: str = ""
    """Why staff have to approve it, each time, even where policy asks nobody."""
    subjects: tuple[str, ...] = ()
    # These two change how a person is asked and not what runs, so they are no part of what was agreed to.
    shown: dict[Language, Wording] = Field({}, exclude=True)
    """Takes the place of `wordings` in the question."""
    needs_customer: str = Field("", exclude=True)
    """Why the customer has to confirm it in those words, even where policy asks nobody."""

    def with_warning(self, reason: str, words: dict[Language, str]) -> "Proposal":
        """Return it as a proposal that the customer must confirm after reading these words."""
        shown = {
            language: Wording(title=wording.title, detail=f"{wording.detail}\n{words[language]}")
            for language, wording in self.wordings.items()
        }
        return self.model_copy(update={"shown": shown, "needs_customer": reason})


def quoted(text: str) -> str:
    """Put what the model wrote in quotation marks that it cannot close."""
    return f"“{text.translate(str.maketrans('', '', _QUOTES))}”"
