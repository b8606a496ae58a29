"""What a call would do, worked out by its tool before policy decides and before anyone is asked."""

from pydantic import BaseModel

from agents.language import Language

_QUOTES = '"“”„‟«»＂〞″'


class Wording(BaseModel, frozen=True):
    title: str
    """A short imperative: "Cancel order 1042"."""
    detail: str

    def __str__(self) -> str:
        return f"{self.title}: {self.detail}"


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


def quoted(text: str) -> str:
    """What the model wrote, in quotation marks that it cannot close."""
    return f"“{text.translate(str.maketrans('', '', _QUOTES))}”"
