"""The built-in router: it stands in for a model, by rules."""

from agents.commerce.reports import Findings
from agents.llm.base import Answer, Prompt, ToolCall, ToolMessage, UserMessage


class Router:
    def answer(self, prompt: Prompt, deadline: float) -> Answer:
        last = prompt.messages[-1]
        if isinstance(last, UserMessage):
            return Answer(calls=(ToolCall("router0", "search_knowledge", {"query": last.text[:2000]}),))
        if isinstance(last, ToolMessage) and last.result.get("results"):
            best = Findings.model_validate(last.result).results[0]
            prices = best.price_range or " ".join(variant.price for variant in best.variants)
            return Answer(f"{best.title}: {prices}" if prices else best.text)
        return Answer("Sorry, I don't know.")
