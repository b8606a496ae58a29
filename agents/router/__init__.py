"""The built-in router: it stands in for a model, by rules. `docs/router.md` says what it understands."""

from agents.language import language_of
from agents.llm.base import Answer, Prompt
from agents.router.calls import Needs, Tools, exchanges
from agents.router.dialogue import Dialogue
from agents.router.languages import PHRASES
from agents.router.memory import recall
from agents.router.reading import read


class Router:
    """A pure function of the prompt."""

    def answer(self, prompt: Prompt, deadline: float) -> Answer:
        *earlier, turn = exchanges(prompt.messages)
        language = language_of(each.text for each in (turn, *reversed(earlier)))
        dialogue = Dialogue(
            read(turn.text, language), recall(earlier), PHRASES[language], Tools(prompt, turn)
        )
        try:
            return Answer(dialogue.reply())
        except Needs as needs:
            return Answer(calls=needs.calls)
