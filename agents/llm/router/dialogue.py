"""One turn of the router: first what the message may answer, then what it asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agents.base.language import language_of
from agents.llm.router import checkout, existing_orders
from agents.llm.router.calls import Arguments, Tools
from agents.llm.router.checkout import mended_item
from agents.llm.router.details import Details, take_details
from agents.llm.router.history import Draft, Memory
from agents.llm.router.intents import Act, Force, Reading, asks, cancel_target, starts_with_number
from agents.llm.router.items import wanted_items
from agents.llm.router.languages import Phrases
from agents.llm.router.order_changes import amend
from agents.llm.router.order_matching import OrderDescription
from agents.llm.router.products import Subject, best_matches, products_in
from agents.llm.router.quantities import bare_number
from agents.llm.router.questions import Answerer
from agents.llm.router.text import without
from agents.store.reports import Problem


@dataclass(frozen=True)
class Dialogue:
    reading: Reading
    memory: Memory
    phrases: Phrases
    tools: Tools

    def reply(self) -> str:
        if self.memory.unconfirmed:
            return self._after_a_summary()
        return self._change_of_what_waits() or self._as_an_answer() or self._as_a_request()

    def _change_of_what_waits(self) -> str | None:
        """Send an order that waits for staff again as amended. The gate withdraws the earlier one."""
        reading, lexicon = self.reading, self.reading.lexicon
        is_change = any(each.search(reading.text) for each in (lexicon.correction, lexicon.replacing))
        is_question = self._is_asking() and not lexicon.correction.search(reading.text)
        if not (self.memory.waiting and is_change) or is_question or reading.act is Act.CANCEL:
            return None
        amendment = amend(replace(self.memory, unconfirmed=self.memory.waiting), reading, self.tools)
        return self._place(amendment.items, amendment.details) if amendment and amendment.items else None

    def _after_a_summary(self) -> str:
        """The runtime has dropped its question, so the order is sent again, or said not to be placed."""
        reading, phrases, lexicon = self.reading, self.phrases, self.reading.lexicon
        if reading.act is Act.NO or (
            reading.act is Act.CANCEL and not (reading.numbers or reading.needs_a_yes)
        ):
            return phrases.dropped
        is_question = self._is_asking() and not lexicon.correction.search(reading.text)
        may_amend = not is_question and reading.act is not Act.LOOKUP and not reading.numbers
        if may_amend and (amendment := amend(self.memory, reading, self.tools)):
            return self._place(amendment.items, amendment.details) if amendment.items else phrases.dropped
        if reading.act is Act.ORDER and lexicon.correction.search(reading.text):
            return phrases.not_ordered
        if reading.act in (Act.ORDER, Act.CANCEL, Act.LOOKUP):
            return self._as_an_answer() or self._as_a_request()
        answer = self._as_a_request()
        is_no_answer = answer == phrases.dont_know and not is_question
        return phrases.not_ordered if is_no_answer else f"{answer}\n{phrases.not_ordered}"

    def _as_an_answer(self) -> str | None:
        reading, memory, phrases = self.reading, self.memory, self.phrases
        if memory.awaits_cancellation:
            if reading.act is Act.NO:
                return phrases.kept
            if reading.act is Act.YES and memory.needs_a_number:
                return phrases.which_number
            if number := existing_orders.chosen_order(reading, memory.orders):
                return existing_orders.cancel([number], phrases, self.tools)
            if reading.act is Act.YES:
                return existing_orders.ask_which((), phrases, self.tools)
        if not (memory.draft or memory.awaits_yes or memory.awaits_product):
            return None
        if reading.act is Act.NO or (reading.act is Act.CANCEL and not reading.numbers):
            return phrases.dropped
        if memory.awaits_yes and reading.act is Act.YES:
            return self._order(replace(memory.awaits_yes, needs_a_yes=False)) or phrases.which_product
        if self._is_asking() or (reading.act is Act.YES and memory.was_interrupted):
            return None
        if memory.awaits_product and reading.act is Act.QUESTION:
            return self._name_the_product(memory.awaits_product)
        return self._mend(memory.draft) if memory.draft else None

    def _as_a_request(self) -> str:
        reading, phrases = self.reading, self.phrases
        if self.memory.orders and not self.memory.unconfirmed and reading.lexicon.amend.search(reading.text):
            return phrases.cannot_amend
        match reading.act:
            case Act.ORDER:
                return self._order(reading) or self._question()
            case Act.CANCEL:
                return self._cancel()
            case Act.LOOKUP:
                return existing_orders.look_up(reading.numbers, phrases, self.tools)
            case Act.QUESTION:
                return self._cancel_by_name() or self._order_without_a_verb() or self._question()
        if self.memory.draft:
            return checkout.ask(self.memory.draft, phrases)
        replies = {
            Act.GREETING: phrases.hello,
            Act.THANKS: phrases.welcome,
            Act.DETAILS: phrases.details_noted,
        }
        return replies.get(reading.act, phrases.anything_else)

    def _is_asking(self) -> bool:
        reading = self.reading
        return reading.needs_a_yes or (reading.act is not Act.ORDER and asks(reading.text, reading.lexicon))

    def _question(self) -> str:
        text, lexicon, phrases = self.reading.text, self.reading.lexicon, self.phrases
        if answer := Answerer(text, lexicon, phrases, self.tools).answer(self.memory.focus):
            return answer
        if self.memory.draft and not self._is_asking():
            return checkout.ask(self.memory.draft, phrases)
        if (number := bare_number(text, lexicon)) and number > 1000:
            return existing_orders.look_up([number], phrases, self.tools)
        if lexicon.about_me.search(text):
            return phrases.hello
        may_offer = lexicon.about_ordering.search(text) and not self.tools.sells_elsewhere
        return phrases.how_to_order if may_offer else phrases.dont_know

    def _cancel(self) -> str:
        """Without a number, the order in view is meant if they point to it, or if it is their only one."""
        reading, in_view = self.reading, self.memory.orders
        if not reading.numbers and (by_name := self._cancel_by_name()):
            return by_name
        if not reading.numbers and self.memory.waiting:
            return existing_orders.withdraw(self.phrases, self.tools)
        points = len(in_view) == 1 and (
            reading.lexicon.it.search(reading.text)
            or reading.lexicon.just_now.search(reading.text)
            or (not reading.numbers and existing_orders.is_the_only_one(in_view[0], self.tools))
        )
        numbers = reading.numbers or ([in_view[0].number] if points else [])
        if numbers and (not reading.needs_a_yes or "cancel_order" in self.tools.confirmed):
            return existing_orders.cancel(numbers, self.phrases, self.tools)
        return existing_orders.ask_which(reading.numbers, self.phrases, self.tools)

    def _cancel_by_name(self) -> str | None:
        """Cancel the order whose goods the message names. None if it names no goods."""
        reading, lexicon = self.reading, self.reading.lexicon
        verb = lexicon.cancel.search(reading.text) or lexicon.may_i_cancel.search(reading.text)
        if not verb or not (
            reading.act is Act.CANCEL or cancel_target(reading.text, language_of([reading.text]))
        ):
            return None
        described = OrderDescription.of(without(reading.text[verb.end() :], lexicon.reason), lexicon)
        return (
            existing_orders.cancel_described(described, lexicon, self.phrases, self.tools)
            if described
            else None
        )

    def _order_without_a_verb(self) -> str | None:
        """Such as "2 rye loaves", which is worth a guess only if the customer will be asked."""
        reading = self.reading
        details, text = take_details(reading.text, reading.lexicon)
        is_counted = starts_with_number(text, reading.lexicon) and not bare_number(text, reading.lexicon)
        if "create_order" not in self.tools.confirmed or not is_counted or self._is_asking():
            return None
        items = wanted_items(text, self.memory.focus, reading.lexicon, self.tools)
        is_order = items and all(item.is_clear and item.quantity.count for item in items)
        return self._place([item.arguments() for item in items], details) if is_order else None

    def _order(self, reading: Reading) -> str | None:
        """None if it turns out to be no order."""
        focus = self._asked_about(reading) or self.memory.focus
        items = wanted_items(reading.wanted, focus, reading.lexicon, self.tools)
        if not items and len(focus) == 1 and reading.force > Force.WISH:
            return self._place([{"product": focus[0].product.title, "variant": focus[0].variant}])
        if not items or not all(item.product for item in items):
            is_meant = reading.force > Force.WISH or (items and items[0].quantity.is_number)
            return self.phrases.which_product if is_meant else None
        is_confirmed = "create_order" in self.tools.confirmed
        if not (checkout.is_an_order(reading.force, items) or (is_confirmed and items[0].is_clear)):
            return None
        if reading.needs_a_yes:  # A summary would hide the answer, and a question of ours would be a second.
            closing = self.phrases.not_ordered if is_confirmed else self.phrases.shall_i_order
            return f"{self._question()}\n{closing}"
        recipient = next(({"name": item.recipient} for item in items if item.recipient), None)
        return self._place([item.arguments() for item in items], recipient)

    def _asked_about(self, reading: Reading) -> list[Subject]:
        """The product in "How much is the mug? I'll take two"."""
        if not reading.asked_before:
            return []
        products = products_in(self.tools.search(reading.asked_before).found)
        return [each.subject for each in best_matches(reading.asked_before, products, reading.lexicon.filler)]

    def _name_the_product(self, request: Reading) -> str | None:
        """After "Which product?". The quantity may have come with either message."""
        text, focus = self.reading.text, self.memory.focus
        number = bare_number(text, self.reading.lexicon)
        if number and number <= len(focus):
            text = focus[number - 1].product.title
        items = wanted_items(text, focus, self.reading.lexicon, self.tools)
        if not items or not (items[0].is_known):
            return None
        earlier = wanted_items(request.wanted, (), request.lexicon, self.tools)
        if earlier and not items[0].quantity.is_number:
            items[0] = replace(items[0], quantity=earlier[0].quantity)
        return self._place([item.arguments() for item in items])

    def _mend(self, draft: Draft) -> str | None:
        reading, problem = self.reading, draft.obstacle.problem
        if problem in checkout.DETAIL_PROBLEMS and reading.act in (Act.QUESTION, Act.DETAILS):
            details, _ = take_details(reading.text, reading.lexicon, asked=True)
            return self._place(draft.items, details) if details else None
        if reading.act is Act.DETAILS:
            return self._place(draft.items)
        item = mended_item(draft, reading)
        if not item and problem is Problem.PRODUCT and reading.act is Act.QUESTION:
            named = wanted_items(reading.text, self.memory.focus, reading.lexicon, self.tools)
            if len(named) == 1 and named[0].is_clear:
                count = {"quantity": draft.item["quantity"]} if "quantity" in draft.item else {}
                item = named[0].arguments() | ({} if named[0].quantity.is_number else count)
        if not item:
            return None
        return self._place([*draft.items[: draft.position], item, *draft.items[draft.position + 1 :]])

    def _place(self, items: Sequence[Arguments], more: Details | None = None) -> str:
        details = self.memory.details | (more or {}) | self.reading.details
        return checkout.place(items, details, self.phrases, self.tools)
