"""Asks a model to list the claims in a draft reply."""

from collections.abc import Callable

from agents.grounding.cases import Case
from agents.grounding.reading import INSTRUCTIONS, Question, Reading, UnusableReading
from agents.llm.base import Answer, ModelError, Prompt, UserMessage


def read_claims(case: Case, ask: Callable[[Prompt], Answer]) -> Reading:
    """Have a draft read, twice if the first answer is nonsense. Raises `UnusableReading` if that fails."""

    def read() -> Reading:
        question = Question.about(case)
        answer = ask(Prompt(INSTRUCTIONS, (UserMessage(question.text),), tools=()))
        return question.parse_answer(answer.text)

    try:
        try:
            return read()
        except UnusableReading:
            return read()
    except ModelError as error:
        raise UnusableReading(str(error)) from None
