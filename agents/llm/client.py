"""Sends a prompt to a provider's model, retrying failures and dropping the parts that the server refuses."""

import random
import re
import time
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from pydantic_ai.direct import model_request_sync
from pydantic_ai.messages import ModelResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from agents.llm import context_window, failures, messages, providers, reservations
from agents.llm.base import Answer, ModelError, PicturesRefused, Prompt, PromptTooLong, ToolMessage, Usage
from agents.llm.ceilings import Payer
from agents.llm.failures import Failure
from agents.llm.providers import MAX_REPLY_BYTES, PROVIDERS, Endpoint
from console import outbound
from console.text import N_

MAX_OUTPUT_TOKENS = 16_000  # Thinking counts against it.
FIRST_PAUSE_SECONDS = 0.5
BAD_REQUEST = (400, 422)
ABOUT_MAX_TOKENS = re.compile(r"max_?(completion_|output_?)?tokens|in the completion", re.I)
ABOUT_PICTURES = re.compile(r"image|\bvision|multi-?modal", re.I)
PICTURE_REFUSED = (
    "You cannot see this picture, as your provider refused it. Say so, and do not guess what it shows."
)


class Client:
    """A client for one model at one address. Threads share it, and it remembers what its server refuses."""

    def __init__(self, endpoint: Endpoint, retries: bool = True) -> None:
        self.endpoint, self._retries, self._takes_cap = endpoint, retries, True
        self._http = outbound.async_client(
            trusted=endpoint.trusted, listed=endpoint.private_hosts, most=MAX_REPLY_BYTES
        )
        self._http.event_hooks["response"].append(failures.raise_error_in_success)
        try:
            self._model = providers.connect(endpoint, self._http)
        except Exception as error:
            raise failures.explain(error, endpoint).error from None

    def answer(self, prompt: Prompt, deadline: float, payer: Payer | None = None) -> Answer:
        """Answer by `deadline`, a `time.monotonic()`. Only an admin's own trials have no `payer`."""
        max_tools = PROVIDERS[self.endpoint.provider].max_tools
        left_out = prompt.tools[max_tools:] if max_tools else ()
        prompt = replace(prompt, tools=prompt.tools[:max_tools])
        context_window.check_fits(prompt, size := context_window.context_size(self.endpoint))
        answer = self._request_with_retries(prompt, deadline, payer)
        if self.endpoint.may_be_self_hosted and not answer.refusal:
            context_window.check_fits(prompt, size or context_window.context_size(self.endpoint))
            context_window.check_not_truncated(prompt, answer.usage.input_tokens)
        if left_out:
            warning = N_(
                f"The model takes {max_tools} tools at most, so {len(left_out)} were not offered, "
                f"from {left_out[0].name} on. Deny those that the agent does not need, under Policy."
            )
            return replace(answer, warnings=(warning,))
        return answer

    def _request_with_retries(self, prompt: Prompt, deadline: float, payer: Payer | None) -> Answer:
        failure, tried = Failure(ModelError(N_("The turn ran out of time before the model could answer."))), 0
        while time.monotonic() < deadline:
            has_cap = self._takes_cap
            outcome = self._request_within_budget(prompt, deadline, has_cap, payer)
            if isinstance(outcome, Answer):
                return replace(outcome, requests=tried + 1)
            failure = outcome
            if failure.filtered:
                refusal = N_(f"Its provider’s filter said {failure.filtered}")
                return Answer(model=self.endpoint.label, refusal=refusal)
            if simpler := self._simplify(prompt, failure, has_cap):
                prompt = simpler
                continue
            backoff = FIRST_PAUSE_SECONDS * 2**tried * random.uniform(0.75, 1.25)
            pause, tried = backoff if failure.retry_after is None else failure.retry_after, tried + 1
            if not self._retries or tried >= failure.tries or time.monotonic() + pause >= deadline:
                break
            time.sleep(pause)
        raise failure.error

    def _request_within_budget(
        self, prompt: Prompt, deadline: float, has_cap: bool, payer: Payer | None
    ) -> Answer | Failure:
        """Reserve, send and settle. Every request to a model passes through here, each retry by itself."""
        most = self._priced(context_window.most_tokens(prompt), MAX_OUTPUT_TOKENS)
        hold = payer and reservations.reserve(payer, most, is_shared=self.endpoint.trusted, deadline=deadline)
        timeout = min(self.endpoint.timeout, max(deadline - time.monotonic(), 0))
        try:
            outcome: Answer | Failure = (answer := self._request(prompt, timeout, has_cap))
            used = answer.usage if answer.usage.input_tokens > 0 else self._estimated(prompt, answer)
        except Exception as error:  # The SDKs raise all sorts of errors on an unexpected reply.
            outcome = failures.explain(error, self.endpoint)
            used = most if failures.may_be_billed(error) else Usage(cost=Decimal(0))
        if hold:
            hold.settle(used)
        return outcome

    def _estimated(self, prompt: Prompt, answer: Answer) -> Usage:
        """Stand in for the counts of a server that gives none."""
        written = len(f"{answer.text}{answer.calls}".encode()) // 4
        return self._priced(context_window.likely_tokens(prompt), written)

    def _priced(self, input_tokens: int, output_tokens: int) -> Usage:
        response = ModelResponse(
            [],
            usage=RequestUsage(input_tokens=input_tokens, output_tokens=output_tokens),
            provider_name=self._model.system,
            provider_url=self._model.base_url,
        )
        return Usage(input_tokens, output_tokens, messages.cost_of(response, self.endpoint))

    def _request(self, prompt: Prompt, timeout: float, has_cap: bool) -> Answer:
        settings = ModelSettings(timeout=timeout)
        if has_cap:
            settings["max_tokens"] = MAX_OUTPUT_TOKENS
        if prompt.must_call:
            settings["tool_choice"] = [prompt.must_call]
        elif not prompt.may_call:
            settings["tool_choice"] = "none"
        response = model_request_sync(
            self._model,
            messages.to_messages(prompt.messages, self.endpoint),
            model_settings=settings,
            model_request_parameters=messages.to_parameters(prompt),
            instrument=False,
        )
        return messages.to_answer(response, self.endpoint)

    def _simplify(self, prompt: Prompt, failure: Failure, has_cap: bool) -> Prompt | None:
        """Return a simpler prompt to send next, or None if the request was not at fault or has none."""
        error_text, endpoint = str(failure.error), self.endpoint
        if failure.status in BAD_REQUEST:
            if has_cap and ABOUT_MAX_TOKENS.search(error_text):
                self._takes_cap = False
                return prompt
            # The name of a deployment need not show which model it is.
            if endpoint.provider == "azure" and "/responses" in error_text and not self._uses_responses:
                responses = replace(endpoint, address=f"{endpoint.url}/responses")
                self._model = providers.connect(responses, self._http)
                return prompt
            if prompt.must_call:  # It is still the only tool on offer, and the notes ask for it.
                return replace(prompt, must_call=None)
        if not _refuses_pictures(prompt, failure):
            return None
        replaced = (
            each.without_picture(PICTURE_REFUSED) if isinstance(each, ToolMessage) else each
            for each in prompt.messages
        )
        if (text_only := replace(prompt, messages=tuple(replaced))).has_pictures:
            raise PicturesRefused(error_text)
        return text_only

    @property
    def _uses_responses(self) -> bool:
        from pydantic_ai.models.openai import OpenAIResponsesModel

        return isinstance(self._model, OpenAIResponsesModel)


@lru_cache(maxsize=256)
def client_for(endpoint: Endpoint, retries: bool) -> Client:
    """Return the shared client, since building one costs more than a whole turn."""
    return Client(endpoint, retries)


def _refuses_pictures(prompt: Prompt, failure: Failure) -> bool:
    """Whether the failure is likely to be about the prompt's pictures.

    Servers agree on neither status nor wording. If the prompt is only too long, the history is dropped first.
    """
    if not (failure.status and prompt.has_pictures):
        return False
    if failure.status in (400, 404, 413, 415, 422, 500, 501) and ABOUT_PICTURES.search(str(failure.error)):
        return True
    if isinstance(failure.error, PromptTooLong):
        return not prompt.has_history
    return failure.status in (*BAD_REQUEST, 415)
