"""One turn of the router: treats the message as an answer to an open question, or else as a request."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agents.base.language import language_of
from agents.base.voice import Voice
from agents.llm.router import browsing, checkout, existing_orders, intents
from agents.llm.router.calls import Arguments, ToolCaller
from agents.llm.router.details import Details, take_details
from agents.llm.router.history import DialogueState, Draft
from agents.llm.router.intents import Certainty, Intent, ParsedMessage, is_asking, starts_with_number
from agents.llm.router.items import requested_items
from agents.llm.router.order_changes import amend
from agents.llm.router.order_matching import OrderDescription
from agents.llm.router.phrases import Reply
from agents.llm.router.products import Subject, best_matches, products_in
from agents.llm.router.quantities import bare_number, take_opening_count
from agents.llm.router.questions import Answerer
from agents.llm.router.text import without
from agents.store.reports import Problem
from agents.store.terms import DETAILS


@dataclass(frozen=True)
class Dialogue:
    parsed: ParsedMessage
    state: DialogueState
    voice: Voice
    tools: ToolCaller

    def reply(self) -> str:
        state = self.state
        has_a_draft = bool(state.unconfirmed or state.draft or state.waiting or state.awaits_product)
        if existing_orders.asks_for_a_change(self.parsed, bool(state.orders), has_a_draft):
            return f"{Reply.CANNOT_AMEND.say(self.voice)} {self.tools.way_to_a_person.say(self.voice)}"
        if found := browsing.browse(self.parsed, state.search, self.voice, self.tools):
            return found
        if state.unconfirmed:
            reply = self._reply_after_summary()
        else:
            reply = self._change_waiting_order() or self._handle_answer() or self._handle_request()
        if not self.tools.is_confirming:
            return reply
        # The request to confirm follows, and says better what is open.
        for phrase in (Reply.NOT_ORDERED, Reply.DROPPED, Reply.KEPT, Reply.ANYTHING_ELSE):
            reply = reply.removesuffix(phrase.say(self.voice))
        return reply.strip()

    def _change_waiting_order(self) -> str | None:
        """Resend, as changed, an order that waits for staff. The gate withdraws the earlier one."""
        parsed, lexicon = self.parsed, self.parsed.lexicon
        is_change = any(each.search(parsed.text) for each in (lexicon.correction, lexicon.replacing))
        is_question = self._is_asking() and not lexicon.correction.search(parsed.text)
        if not (self.state.waiting and is_change) or is_question or parsed.intent is Intent.CANCEL:
            return None
        amendment = amend(replace(self.state, unconfirmed=self.state.waiting), parsed, self.tools)
        return self._place(amendment.items, amendment.details) if amendment and amendment.items else None

    def _reply_after_summary(self) -> str:
        """Reply after an order summary that got no plain yes or no: amend the order, or answer beside it."""
        parsed, voice, lexicon = self.parsed, self.voice, self.parsed.lexicon
        is_bare_cancel = parsed.intent is Intent.CANCEL and not (parsed.numbers or parsed.needs_a_yes)
        if "discount_code" in self.state.details and lexicon.no_code.search(parsed.text):
            return self._place(self.state.unconfirmed, {"discount_code": ""})
        if parsed.intent is Intent.NO or is_bare_cancel:
            return Reply.DROPPED.say(voice)
        details, rest = take_details(parsed.text, lexicon)
        if (
            details
            and parsed.intent is not Intent.LOOKUP
            and lexicon.says_nothing(without(rest, lexicon.correction, lexicon.detail_name))
        ):
            return self._place(self.state.unconfirmed, details)
        is_question = self._is_asking() and not lexicon.correction.search(parsed.text)
        may_amend = not is_question and parsed.intent is not Intent.LOOKUP and not parsed.numbers
        if may_amend and (amendment := amend(self.state, parsed, self.tools)):
            return (
                self._place(amendment.items, amendment.details)
                if amendment.items
                else Reply.DROPPED.say(voice)
            )
        if parsed.intent is Intent.ORDER and lexicon.correction.search(parsed.text):
            return Reply.NOT_ORDERED.say(voice)
        if parsed.intent in (Intent.ORDER, Intent.CANCEL, Intent.LOOKUP):
            return self._handle_answer() or self._handle_request()
        answer = self._handle_request()
        is_no_answer = answer == Reply.DONT_KNOW.say(voice) and not is_question
        return Reply.NOT_ORDERED.say(voice) if is_no_answer else f"{answer}\n{Reply.NOT_ORDERED.say(voice)}"

    def _handle_answer(self) -> str | None:
        """Treat the message as the answer to the router's last question. None if it is not one."""
        parsed, state, voice = self.parsed, self.state, self.voice
        if state.awaits_cancellation:
            if parsed.intent is Intent.NO:
                return Reply.KEPT.say(voice)
            if parsed.intent is Intent.YES and state.needs_a_number:
                return Reply.WHICH_NUMBER.say(voice)
            if number := existing_orders.chosen_order(parsed, state.orders):
                return existing_orders.cancel([number], voice, self.tools)
            if parsed.intent is Intent.YES:
                return existing_orders.ask_which((), voice, self.tools)
        if not (state.draft or state.awaits_yes or state.awaits_product):
            return None
        is_ambiguous = parsed.intent is Intent.YES and state.was_interrupted
        details = checkout.supplied_details(state.draft, state.details, parsed) if state.draft else None
        if state.draft and details and not is_ambiguous:
            return checkout.place(state.draft.items, state.details | details, voice, self.tools)
        if parsed.intent is Intent.NO or (parsed.intent is Intent.CANCEL and not parsed.numbers):
            return Reply.DROPPED.say(voice)
        if state.awaits_yes and parsed.intent is Intent.YES:
            return self._order(replace(state.awaits_yes, needs_a_yes=False)) or Reply.WHICH_PRODUCT.say(voice)
        if self._is_asking() or is_ambiguous:
            return None
        if state.awaits_product and parsed.intent is Intent.QUESTION:
            return self._order_named_product(state.awaits_product)
        return self._complete_draft(state.draft) if state.draft else None

    def _handle_request(self) -> str:
        parsed, voice = self.parsed, self.voice
        if summary := self._order_by_details() or self._order_by_pointing():
            return summary
        match parsed.intent:
            case Intent.ORDER:
                return self._order(parsed) or self._answer_question()
            case Intent.CANCEL:
                return self._cancel()
            case Intent.LOOKUP:
                return existing_orders.look_up(parsed.numbers, voice, self.tools)
            case Intent.QUESTION:
                return self._cancel_by_name() or self._order_without_a_verb() or self._answer_question()
        if self.state.draft:
            return checkout.ask(self.state.draft, voice)
        if parsed.intent is Intent.DETAILS and parsed.details.keys() == {"payment"}:
            return self._answer_question()
        replies = {
            Intent.GREETING: Reply.HELLO,
            Intent.THANKS: Reply.WELCOME,
            Intent.DETAILS: Reply.DETAILS_NOTED,
        }
        return replies.get(parsed.intent, Reply.ANYTHING_ELSE).say(voice)

    def _is_asking(self) -> bool:
        is_order = self.parsed.intent is Intent.ORDER
        return self.parsed.needs_a_yes or (not is_order and is_asking(self.parsed.text, self.parsed.lexicon))

    def _answer_question(self) -> str:
        text, lexicon, voice = self.parsed.text, self.parsed.lexicon, self.voice
        if answer := Answerer(text, lexicon, voice, self.tools).answer(self.state.focus):
            return answer
        if self.state.draft and not self._is_asking():
            return checkout.ask(self.state.draft, voice)
        if (number := bare_number(text, lexicon)) and number > 1000:
            return existing_orders.look_up([number], voice, self.tools)
        if lexicon.about_me.search(text):
            return Reply.HELLO.say(voice)
        may_offer = lexicon.about_ordering.search(text) and not self.tools.sells_elsewhere
        return Reply.HOW_TO_ORDER.say(voice) if may_offer else Reply.DONT_KNOW.say(voice)

    def _cancel(self) -> str:
        """Cancel an order. Without a number, the last shown is meant if pointed to or the only one."""
        parsed, in_view = self.parsed, self.state.orders
        if not parsed.numbers and (by_name := self._cancel_by_name()):
            return by_name
        if not parsed.numbers and self.state.waiting:
            return existing_orders.withdraw(self.voice, self.tools)
        points = len(in_view) == 1 and (
            parsed.lexicon.it.search(parsed.text)
            or parsed.lexicon.just_now.search(parsed.text)
            or (not parsed.numbers and existing_orders.is_the_only_one(in_view[0], self.tools))
        )
        numbers = parsed.numbers or ([in_view[0].number] if points else [])
        if numbers and (not parsed.needs_a_yes or "cancel_order" in self.tools.confirmed):
            return existing_orders.cancel(numbers, self.voice, self.tools)
        return existing_orders.ask_which(parsed.numbers, self.voice, self.tools)

    def _cancel_by_name(self) -> str | None:
        """Cancel the order whose goods the message names. None if it names no goods."""
        parsed, lexicon = self.parsed, self.parsed.lexicon
        verb = lexicon.cancel.search(parsed.text) or lexicon.may_i_cancel.search(parsed.text)
        if not verb or not (
            parsed.intent is Intent.CANCEL or intents.cancel_target(parsed.text, language_of([parsed.text]))
        ):
            return None
        if described := OrderDescription.of(without(parsed.text[verb.end() :], lexicon.reason), lexicon):
            return existing_orders.cancel_described(described, lexicon, self.voice, self.tools)
        return None

    def _order_without_a_verb(self) -> str | None:
        """Take "2 rye loaves" as an order. It is a guess, so only if the customer has to confirm it."""
        parsed = self.parsed
        details, text = take_details(parsed.text, parsed.lexicon)
        is_counted = starts_with_number(text, parsed.lexicon) and not bare_number(text, parsed.lexicon)
        if "create_order" not in self.tools.confirmed or not is_counted or self._is_asking():
            return None
        items = requested_items(text, self.state.focus, parsed.lexicon, self.tools)
        is_order = items and all(item.is_clear and item.quantity.count for item in items)
        return self._place([item.arguments() for item in items], details) if is_order else None

    def _order_by_details(self) -> str | None:
        """Take a phone number and an address as an order for the one product shown, if it gets confirmed."""
        parsed, state = self.parsed, self.state
        is_plain = parsed.intent in (Intent.QUESTION, Intent.DETAILS) and not self._is_asking()
        if not (state.has_one_to_order and is_plain and "create_order" in self.tools.confirmed):
            return None
        count, text = take_opening_count(parsed.text, parsed.lexicon)
        details, _ = take_details(text, parsed.lexicon, asked=DETAILS)
        item: Arguments = {"product": state.focus[0].product.title, "variant": state.focus[0].variant}
        item |= {"quantity": count} if count else {}
        return self._place([item], details) if details.keys() >= {"phone", "address"} else None

    def _order_by_pointing(self) -> str | None:
        """Take "yes, that one" as an order for the one product shown, if it gets confirmed."""
        parsed, state = self.parsed, self.state
        points = parsed.intent is Intent.YES and parsed.lexicon.it.search(parsed.text)
        if not (points and state.has_one_to_order and "create_order" in self.tools.confirmed):
            return None
        return self._place([{"product": state.focus[0].product.title, "variant": state.focus[0].variant}])

    def _order(self, parsed: ParsedMessage) -> str | None:
        """Place the order that the message asks for. None if it turns out to be no order."""
        focus = self._asked_about(parsed) or self.state.focus
        items = requested_items(parsed.wanted, focus, parsed.lexicon, self.tools)
        if not items and len(focus) == 1 and parsed.certainty > Certainty.WISH:
            return self._place([{"product": focus[0].product.title, "variant": focus[0].variant}])
        if not items or not all(item.product for item in items):
            is_meant = parsed.certainty > Certainty.WISH or (items and items[0].quantity.is_number)
            return Reply.WHICH_PRODUCT.say(self.voice) if is_meant else None
        is_confirmed = "create_order" in self.tools.confirmed
        if not (checkout.is_an_order(parsed.certainty, items) or (is_confirmed and items[0].is_clear)):
            return None
        if parsed.needs_a_yes:  # A summary would hide the answer, and a question of ours would be a second.
            closing = (
                Reply.NOT_ORDERED.say(self.voice) if is_confirmed else Reply.SHALL_I_ORDER.say(self.voice)
            )
            return f"{self._answer_question()}\n{closing}"
        recipient = next(({"name": item.recipient} for item in items if item.recipient), None)
        return self._place([item.arguments() for item in items], recipient)

    def _asked_about(self, parsed: ParsedMessage) -> list[Subject]:
        """Return the products of a question before the order, as in "How much is the mug? I'll take two"."""
        if not parsed.asked_before:
            return []
        products = products_in(self.tools.search(parsed.asked_before).found)
        return [each.subject for each in best_matches(parsed.asked_before, products, parsed.lexicon.filler)]

    def _order_named_product(self, request: ParsedMessage) -> str | None:
        """Continue an order with the answer to "Which product?". Either message may give the quantity."""
        text, focus = self.parsed.text, self.state.focus
        number = bare_number(text, self.parsed.lexicon)
        if number and number <= len(focus):
            text = focus[number - 1].product.title
        items = requested_items(text, focus, self.parsed.lexicon, self.tools)
        if not items or not items[0].is_known:
            return None
        earlier = requested_items(request.wanted, (), request.lexicon, self.tools)
        if earlier and not items[0].quantity.is_number:
            items[0] = replace(items[0], quantity=earlier[0].quantity)
        return self._place([item.arguments() for item in items])

    def _complete_draft(self, draft: Draft) -> str | None:
        """Place the draft again with what the message supplies. None if it supplies nothing."""
        parsed, problem = self.parsed, draft.obstacle.problem
        if draft.asks_for or problem in (*checkout.CODE_PROBLEMS, Problem.PAYMENT):
            amended = amend(replace(self.state, unconfirmed=draft.items), parsed, self.tools)
            return self._place(amended.items, amended.details) if amended and amended.items else None
        if parsed.intent is Intent.DETAILS:
            return self._place(draft.items)
        item = checkout.corrected_item(draft, parsed)
        if not item and problem is Problem.PRODUCT and parsed.intent is Intent.QUESTION:
            named = requested_items(parsed.text, self.state.focus, parsed.lexicon, self.tools)
            if len(named) == 1 and named[0].is_clear:
                count = {"quantity": draft.item["quantity"]} if "quantity" in draft.item else {}
                item = named[0].arguments() | ({} if named[0].quantity.is_number else count)
        if not item:
            return None
        return self._place([*draft.items[: draft.position], item, *draft.items[draft.position + 1 :]])

    def _place(self, items: Sequence[Arguments], more: Details | None = None) -> str:
        details = self.state.details | (more or {}) | self.parsed.details
        return checkout.place(items, details, self.voice, self.tools)
