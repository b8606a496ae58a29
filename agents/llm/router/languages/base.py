"""What each of the router's languages has to supply."""

from dataclasses import dataclass
from re import Pattern

from agents.llm.router.text import is_empty, without


@dataclass(frozen=True)
class Lexicon:
    """The patterns by which the router understands one language."""

    # Requests. Each must open a clause, after any `opener`s.
    opener: Pattern[str]
    conjunction: Pattern[str]
    firm_order: Pattern[str]
    """Words that can only be an order: "I'd like to buy"."""
    likely_order: Pattern[str]
    """An order if a product or a number follows: "can I order"."""
    wish: Pattern[str]
    """An order only if what follows is plainly a product: "I'd like"."""
    polite_order: Pattern[str]
    """Ends an order that has no verb: "two, please"."""
    courteous_question: Pattern[str]
    """Lets a request end in a question mark: "could you"."""
    cancel: Pattern[str]
    may_i_cancel: Pattern[str]
    takes_back: Pattern[str]
    """A whole message that takes a waiting request back."""
    unwanted: Pattern[str]
    """Takes a request back without the word for cancelling."""
    # Words that void a request.
    hedge: Pattern[str]
    """Voids a request anywhere in its sentence."""
    negation: Pattern[str]
    """Voids a request that follows it in the same clause."""
    retraction: Pattern[str]
    """Voids a request anywhere before it."""
    question: Pattern[str]
    """Marks a clause as a question, even without a question mark."""
    # Orders that exist.
    an_order: Pattern[str]
    whole_order: Pattern[str]
    """Words that may surround "order" in a request to cancel all of it."""
    beside_an_order: Pattern[str]
    """Words that link an order to its goods, or do not help to identify it: "the order for"."""
    just_now: Pattern[str]
    """Points to the order last spoken of."""
    order_number: Pattern[str]
    """Words that come before an order number."""
    lookup: Pattern[str]
    order_news: Pattern[str]
    """Follows an order's number where no product could: "has not come"."""
    how_to: Pattern[str]
    about_ordering: Pattern[str]
    reason: Pattern[str]
    amend: Pattern[str]
    returning: Pattern[str]
    wants_to_return: Pattern[str]
    policy: Pattern[str]
    """Asks about returns or changes in general."""
    has_paid: Pattern[str]
    if_so: Pattern[str]
    # Changes to an order that waits to be confirmed.
    correction: Pattern[str]
    replacing: Pattern[str]
    """Says clearly that something takes the place of what was asked for."""
    instead_of: Pattern[str]
    """Matches "instead of" together with the words for what is no longer wanted."""
    addition: Pattern[str]
    removal: Pattern[str]
    only: Pattern[str]
    an_option: Pattern[str]
    """Opens the words for a variant: "in"."""
    # Whole messages.
    yes: Pattern[str]
    no: Pattern[str]
    greeting: Pattern[str]
    thanks: Pattern[str]
    about_me: Pattern[str]
    for_a_person: Pattern[str]
    # Items.
    numbers: dict[Pattern[str], int]
    ordinals: dict[Pattern[str], int]
    """Positions in a list: 0 is the first and -1 the last."""
    a: Pattern[str]
    the: Pattern[str]
    it: Pattern[str]
    """The one thing that was just spoken of."""
    counter: Pattern[str]
    """Follows a quantity: "pieces"."""
    pair: Pattern[str]
    comes_in_pairs: Pattern[str]
    """Goods that are sold by the pair, so that a pair counts as one."""
    quantity_label: Pattern[str]
    padding: Pattern[str]
    """Words that say nothing about what is wanted."""
    accessory: Pattern[str]
    head_noun: int
    """Which word of a name says what the thing is."""
    # Questions.
    filler: Pattern[str]
    price_or_stock: Pattern[str]
    refers_back: Pattern[str]
    # Prices. The first three come before an amount, `up_to` between two, and the next two after one.
    at_most: Pattern[str]
    at_least: Pattern[str]
    about: Pattern[str]
    up_to: Pattern[str]
    or_less: Pattern[str]
    or_more: Pattern[str]
    measure: Pattern[str]
    """Shows that a bare number is no price: "aged"."""
    cheapest: Pattern[str]
    dearest: Pattern[str]
    in_stock: Pattern[str]
    budget: Pattern[str]
    """Words beside a price limit that name no product."""
    any_goods: Pattern[str]
    """Stands for whatever the shop sells: "something for my dad"."""
    gift_for: Pattern[str]
    """Its first group is whom a gift is for: the "dad" of "for my dad"."""
    shop_terms: Pattern[str]
    """Shows that an amount is about shipping or the like: "orders over $50"."""
    # The labels that come before each delivery detail.
    name_label: Pattern[str]
    introduction: Pattern[str]
    """Comes before a name, but only if capitals follow: "I'm"."""
    recipient_label: Pattern[str]
    phone_label: Pattern[str]
    address_label: Pattern[str]
    note_label: Pattern[str]
    remark: Pattern[str]
    """Goes into the note without a label: "gift wrap it"."""
    street: Pattern[str]
    place: Pattern[str]
    """Shows that words without a house number are no person's name."""
    detail_name: Pattern[str]
    """Says which detail is corrected: "wrong number"."""
    before_a_name: Pattern[str]
    # Paying.
    code_label: Pattern[str]
    no_code: Pattern[str]
    go_on: Pattern[str]
    """Agrees to go on without a refused code."""
    ways_to_pay: dict[str, Pattern[str]]

    def says_nothing(self, text: str) -> bool:
        return is_empty(without(text, self.padding, self.opener))
