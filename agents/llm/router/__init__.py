"""The built-in router: it stands in for a model, by rules. `docs/router.md` says what it understands."""

from agents.base.language import language_of
from agents.llm.base import Answer, Prompt
from agents.llm.router.calls import Needs, Tools, exchanges, has_connected_store
from agents.llm.router.connected import read_for_a_store
from agents.llm.router.dialogue import Dialogue
from agents.llm.router.languages import PHRASES
from agents.llm.router.memory import recall
from agents.llm.router.reading import read
from agents.llm.router.transferring import transfer


class Router:
    """A pure function of the prompt."""

    def answer(self, prompt: Prompt, deadline: float) -> Answer:
        *earlier, turn = exchanges(prompt.messages)
        language = language_of(each.text for each in (turn, *reversed(earlier)))
        is_connected = has_connected_store(prompt)
        reading = (
            read_for_a_store(turn.text, language, earlier) if is_connected else read(turn.text, language)
        )
        tools = Tools(prompt, turn, reading)
        dialogue = Dialogue(reading, recall(earlier), PHRASES[language], tools)
        try:
            return Answer(transfer(turn, earlier, tools, language) or dialogue.reply())
        except Needs as needs:
            return Answer(calls=needs.calls)
