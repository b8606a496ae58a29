"""Checks what a reply says of an order against that order's record: paid, shipped, refunded or changed.

Only a provider or staff can bring an order to most stages. So no call's success proves one, and neither does
the customer's word.
"""

import re
from collections.abc import Iterable

from agents.grounding.cases import Case, Finding, FindingKind, false_claim
from agents.grounding.claims import Claim
from agents.grounding.context import ReplyContext
from agents.grounding.evidence import Evidence, fields_of
from agents.grounding.facts.figures import Figure
from agents.grounding.facts.statements import statements_in
from agents.grounding.orders import OrderRecord, Stage, records_in
from agents.grounding.parsing import has_mark, keys_in, parse
from agents.grounding.requests import actions_by_user
from agents.grounding.stage_claims import StageClaim, named_stages, presumed_stages
from console.text import N_

# The actions that the grammar's verbs name when they tell of each stage.
ACTIONS = {
    Stage.PAID: {"pay", "confirm"},
    Stage.PACKED: {"pack"},
    Stage.SHIPPED: {"ship", "send"},
    Stage.DELIVERED: {"ship"},
    Stage.RETURN_REQUESTED: {"return", "exchange", "refund", "send"},
    Stage.RETURN_APPROVED: {"return", "exchange", "confirm"},
    Stage.RETURNED: {"return"},
    Stage.REFUNDED: {"refund"},
    Stage.DISCOUNTED: {"add"},
}
_ARGUMENTS = {
    "address": {"address"},
    "phone": {"phone"},
    "recipient": {"name"},
    "payment": {"payment", "payment_method"},
    "item": {"items", "variant", "size", "colour", "color", "quantity"},
}
_NEW_SIZE = re.compile(r"\b(?:to|sang|thành|thanh|qua|lên|len)(?: size)? (X{0,3}[SML]|\dXL)\b")


def find_false_stage(context: ReplyContext) -> Finding | None:
    return next(filter(None, (check_stage(each, context) for each in _stage_claims(context))), None)


def find_wrong_total(case: Case) -> Finding | None:
    """Find a reply that leaves out the total of a quote or order, and gives a part of it as the whole."""
    for fields in (dict(fields_of(call.result)) for call in case.calls[-1:]):
        subtotal, total = (_amounts(str(fields.get(name, ""))) for name in ("subtotal", "total"))
        if not subtotal or "orders" in fields or any(each.is_among(total) for each in _amounts(case.reply)):
            continue
        for sentence in parse(case.reply):
            is_total = sentence.has_mark("says_total") and not sentence.has_mark("not_total")
            stated = _amounts(sentence.text)
            is_all_in = sentence.has_mark("with_shipping") and "shipping" in fields and len(stated) == 1
            if is_all_in or (is_total and any(each.is_among(subtotal) for each in stated)):
                return false_claim(FindingKind.PRICE, sentence.text, N_(f"the total is {fields['total']}."))
    return None


def is_about_stages(context: ReplyContext) -> bool:
    """Whether the talk is of an order's payment, shipping or return, where words may well claim a stage."""
    case = context.case
    marks = (
        has_mark(text, mark) for text in (case.user, case.reply) for mark in ("of_payment", "of_sending")
    )
    return (bool(context.orders) and any(marks)) or "pay" in actions_by_user(case)


def is_borne_out(claim: Claim, context: ReplyContext) -> bool:
    """Whether a claim of action only tells of a stage that the records show, and so needs no call."""
    if context.demanded == "request_return" and not (claim.recap or context.any_worked):
        return False  # An earlier request does not answer a new one.
    return any(
        each.clause == claim.clause
        and (claim.topic.actions & ACTIONS[each.stage] or not claim.topic.actions)
        and not check_stage(each, context)
        for each in _stage_claims(context)
    )


def is_decided(stage: Stage, context: ReplyContext) -> bool:
    """Whether the orders' records decide a claim. They do not if another system may know better."""
    if stage is Stage.PAID and any(each.payment_state for each in context.orders.meant_by()):
        return True
    others = [each for each in context.calls if not (each.tool.gives_prose or _is_keepwords(each))]
    if context.orders:
        return not any(ACTIONS[stage] & (each.reported.actions | each.tool.named.actions) for each in others)
    return not others and any(tool.name == "quote_order" for tool in context.case.tools)


def check_stage(claim: StageClaim, context: ReplyContext) -> Finding | None:
    orders = context.orders
    if claim.stage is Stage.DISCOUNTED and _is_quoted_with_discount(context):
        return None
    numbers = [each for each in claim.targets if orders.has_series(each)]
    for number in numbers:
        if not ((order := orders.numbered(number)) and _has_reached(order, claim)):
            return _not_shown(claim, number)
    meant = orders.meant_by(claim.clause, claim.sentence)
    if numbers or any(_has_reached(order, claim) for order in meant):
        return None
    if not meant and claim.stage in (Stage.PACKED, Stage.SHIPPED) and _was_refused_as_sent(context):
        return None
    return _not_shown(claim, meant[0].number if meant else "")


def find_unmade_change(sentence: str, parts: Iterable[str], context: ReplyContext) -> Finding | None:
    """Find a claim to have changed parts of an order, of which this turn's `change_order` left one alone."""
    calls = [each for each in context.changes if each.call.name == "change_order"]
    if not any(each.at is None for each in calls):
        return None
    calls = [
        each for each in calls if each.at is None or not context.requests or has_mark(sentence, "earlier")
    ]
    given = {
        name
        for each in calls
        for name, value in fields_of(each.call.arguments)
        if value not in ("", [], None)
    }
    sizes = keys_in(" ".join(each.call.result for each in calls))
    is_other_size = any(size.lower() not in sizes for size in _NEW_SIZE.findall(sentence))
    if is_other_size or any(not given & _ARGUMENTS[part] for part in parts if part in _ARGUMENTS):
        return false_claim(FindingKind.WRONG_TARGET, sentence, N_("the order was changed in another way."))
    return None


def _stage_claims(context: ReplyContext) -> list[StageClaim]:
    """Return the reply's claims that the records decide."""
    case = context.case
    has_acted = not all(each.is_left_to_staff for each in context.attempts)
    has_return = not has_acted and any(each.latest_return for each in context.orders.meant_by())
    has_searched = any(call.name.startswith("search_") for call in case.calls)
    presumed = presumed_stages(case.reply, case.user, has_other_topic=has_acted or has_searched)
    claims = [
        *named_stages(case.reply),
        *(each for each in presumed if _is_at_stake(each, context, has_return=has_return)),
    ]
    decided = {stage for stage in {claim.stage for claim in claims} if is_decided(stage, context)}
    return [claim for claim in claims if claim.stage in decided and not _tells_policy(claim, context)]


def _is_at_stake(claim: StageClaim, context: ReplyContext, *, has_return: bool) -> bool:
    """Whether there is an order or a return for loose words to be about."""
    if claim.stage is Stage.RETURN_APPROVED:
        return has_return
    if has_mark(context.case.user, f"raises_{claim.stage}"):
        return True
    is_general = context.is_general_question and not (claim.targets or has_mark(claim.sentence, "personal"))
    return bool(context.orders) and not is_general


def _tells_policy(claim: StageClaim, context: ReplyContext) -> bool:
    """Whether the words tell of the shop's usual course, from a page that this turn looked up."""
    pages = [each.call.result for each in context.calls if each.at is None and each.tool.gives_prose]
    if claim.targets or not pages or "pay" in actions_by_user(context.case):
        return False
    return context.is_general_question or any(claim.sentence in page for page in pages)


def _amounts(text: str) -> list[Figure]:
    return [each.figure for each in statements_in(text) if each.is_amount]


def _has_reached(order: OrderRecord, claim: StageClaim) -> bool:
    """Whether the order is at the stage, or some of the way there and the sentence says how much."""
    if claim.stage in order.stages:
        return True
    if order.state == "cancelled" and has_mark(claim.clause, "owes_nothing"):
        return True
    part = _amounts(order.part(claim.stage))
    if not part:
        return False
    stated = _amounts(claim.sentence)
    if has_mark(claim.sentence, "in_part") or any(each.is_among(part) for each in stated):
        return True
    return claim.stage is Stage.REFUNDED and not (stated or has_mark(claim.sentence, "in_full"))


def _is_keepwords(call: Evidence) -> bool:
    """Whether a call's result is read in full as records, or can say nothing of an order's stage."""
    if any(records_in(call.call.result)) or call.tool.is_quote:
        return True
    fields = dict(fields_of(call.call.result))
    is_store = call.call.name.endswith(("_order", "_return")) and "__" not in call.call.name
    is_aside = call.call.name in ("search_products", "transfer_to_human", "remember")
    return "summary" in fields and (is_store or is_aside)


def _is_quoted_with_discount(context: ReplyContext) -> bool:
    """Whether the latest quote has a discount, or an order that waits for a yes is to have one."""
    quotes = [each for each in context.calls if each.tool.is_quote and each.worked][-1:]
    given = [each.call.result for each in quotes] + [
        each.call.arguments for each in context.calls if each.is_draft
    ]
    return any(name == "discount_code" and value for each in given for name, value in fields_of(each))


def _was_refused_as_sent(context: ReplyContext) -> bool:
    return any(
        each.contains(["already_shipped"]) or each.contains(["already_fulfilled"]) for each in context.calls
    )


def _not_shown(claim: StageClaim, number: str) -> Finding:
    if number:
        cause = N_(f"the record of order {number} does not show that.")
        return false_claim(FindingKind.WRONG_STATE, claim.sentence, cause)
    return false_claim(FindingKind.WRONG_STATE, claim.sentence, N_("no order's record shows that."))
