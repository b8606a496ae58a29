"""Asks the model for a turn's steps, within the limits on steps, time and history."""

import time
from collections.abc import Sequence
from dataclasses import replace

from agents.llm.base import Answer, ModelError, Prompt, PromptTooLong
from agents.llm.choice import AgentModel, reader_model, request_timeout
from agents.models import Step, Turn
from agents.runtime import prompt_notes, prompts
from agents.runtime.attachments import ShownPhotos
from agents.runtime.briefing import Briefing
from agents.runtime.turn_input import TurnInput
from console.text import N_

MAX_STEPS = 8
MAX_UNUSABLE_STEPS = 2
TIMEOUTS_PER_TURN = 3  # A turn's time with the model, in multiples of what one request may take.


class ModelSession:
    """One turn's requests to its agent's model, and to the reader of its drafts."""

    def __init__(self, turn: Turn, request: TurnInput, steps: Sequence[Step]) -> None:
        self._turn, self.request, self.earlier = turn, request, prompts.turns_before(turn)
        self.briefing = Briefing(turn.conversation)
        self.photos = ShownPhotos(turn, self.earlier)
        self._history = prompts.history_of(self.earlier, steps, self.photos)
        agent = turn.conversation.agent
        self._model = AgentModel(agent, turn.conversation)
        self._reader = (
            AgentModel(reader, turn.conversation) if (reader := reader_model(agent)) else self._model
        )
        self._seconds_left = request_timeout() * TIMEOUTS_PER_TURN
        self._retries = 0  # Those that the last answer took.
        self._warnings: tuple[str, ...] = ()

    def hide_photos(self, steps: Sequence[Step]) -> None:
        """Leave the photos out of every further request."""
        self.photos.by_hash.clear()
        self._history = prompts.history_of(self.earlier, steps, self.photos)

    def ask(self, steps: Sequence[Step]) -> Answer:
        """Get the step that follows these. A history that proves too long loses its older half."""
        _check_progress(steps, self._retries)
        current = [*prompts.turn_messages(self.photos.message(self._turn, self.request.message), steps)]
        after = steps[-1].guard_intervention if steps else None
        # Once a call waits, a further one could slip into the same yes.
        may_call = len(steps) + 1 < MAX_STEPS and not any(step.awaits_approval for step in steps)
        briefing = None if self._model.is_router else self.briefing  # The router reads neither of these.
        notes = prompt_notes.for_step(self._turn, self.earlier, steps) if briefing else ""
        while True:
            messages = [*(message for past in self._history for message in past), *current]
            prompt = prompts.build(self._turn, messages, notes, briefing, may_call=may_call, after=after)
            try:
                answer = self._ask_within_budget(
                    self._model, replace(prompt, is_confirming=self.request.is_confirming)
                )
            except PromptTooLong as error:
                if not self._history:
                    raise
                del self._history[: (len(self._history) + 1) // 2]
                self._warnings = (N_(f"Earlier messages were left out to make room. {error}"),)
            else:
                self._retries = answer.requests - 1
                return replace(answer, warnings=(*answer.warnings, *self._warnings))

    def ask_reader(self, draft: Step, prompt: Prompt) -> Answer:
        """Ask the reader about a draft, and add the tokens to that step's, unsaved."""
        answer = self._ask_within_budget(self._reader, prompt)
        draft.add_usage(answer.usage.input_tokens, answer.usage.output_tokens, answer.usage.cost)
        return answer

    def _ask_within_budget(self, model: AgentModel, prompt: Prompt) -> Answer:
        """Ask the model. The turn's time runs only here, so a wait for the database costs no answer."""
        deadline = time.monotonic() + self._seconds_left
        try:
            return model.answer(prompt, deadline)
        finally:
            self._seconds_left = deadline - time.monotonic()


def _check_progress(steps: Sequence[Step], retries: int) -> None:
    """Give up on a model that is getting nowhere."""
    unusable = [step for step in steps if step.cut_off or step.is_empty]
    if unusable and unusable[-1] is steps[-1] and len(unusable) + retries >= MAX_UNUSABLE_STEPS:
        why = N_(
            "The model was asked again, and its answer was cut off at its limit on output."
            if steps[-1].cut_off
            else "The model was asked again, and its answer was empty."
        )
        raise ModelError(N_(f"{why} If this lasts, choose another."))
    if len(steps) == MAX_STEPS:
        raise ModelError(N_(f"The model had not answered in words after {MAX_STEPS} steps."))
