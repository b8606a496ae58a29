"""What the router says. The chat's catalogues translate it."""

from agents.base.voice import Phrases


class Reply(Phrases):
    HELLO = (
        "Hello! I'm the shop's automated assistant. Ask me about a product or a policy, or ask me to "
        "place, check or cancel an order."
    )
    WELCOME = "You're welcome!"
    ANYTHING_ELSE = "All right. Is there anything else I can help with?"
    DETAILS_NOTED = "Thanks. I'll use those details for your next order; I can't add them to an earlier one."
    DONT_KNOW = "Sorry, I don't know. I couldn't find that in the shop's information."
    NOT_STATED = "I don't know about that. Here is what I have:"
    SEVERAL = "Here is what I found:"
    SOURCE = "Source: {source}"
    ON_PAGE = "{title}, page {page}"
    LIMITS = "Price range: {limits}."
    FROM_PRICE = "from {price}"
    UP_TO_PRICE = "up to {price}"
    CHEAPEST = "The cheapest that I found:"
    DEAREST = "The most expensive that I found:"
    NEAREST = "I found nothing that matches. These are only the nearest:"
    OTHER_CURRENCY = (
        "The shop's prices are in another currency, so I couldn't apply your limit. It has these:"
    )
    SIMILAR = "These are similar, and not sold out:"
    CATEGORIES = "The shop's range includes: {names}."
    MORE_OF = "I found {count} in all. Tell me a name or what you need, and I'll narrow it down."
    MORE = "There are more. Tell me a name or what you need, and I'll narrow it down."
    OTHERS = "and {count} more"
    IN_STOCK = "{count} in stock"
    OUT_OF_STOCK = "out of stock"
    WAS = "usually {price}"
    NO_PRICE = "no price listed"
    HOW_TO_ORDER = (
        "I have nothing from the shop on that, but I can take orders here: tell me the product and "
        "how many. To check or cancel an order, ask me with its number."
    )
    WHICH_PRODUCT = "Which product would you like to order?"
    SHALL_I_ORDER = "I haven't ordered anything yet. Shall I go ahead with your order?"
    NOT_ORDERED = "I haven't ordered anything yet. Tell me when to go ahead, or what to change."
    DROPPED = "No problem, I won't place that order."
    PLACED = "Order {number} is placed: {contents}. Total: {total}."
    NEEDS = "To place the order, please send me: {details}."
    DELIVER_TO = "Delivery details: {details}."
    DID_YOU_MEAN = "Did you mean {choice}?"
    WHICH_OF_THESE = "Which of these would you like?"
    ONLY_LEFT = "Sorry, {name} has only {count} in stock. Would you like {count}?"
    ORDER = "Order {number} ({state}, ordered on {placed_on}): {contents}. Total: {total}."
    NO_ORDERS = "I don't see any orders of yours."
    WHICH_ORDER = "Which order would you like to cancel?"
    NO_SUCH_ORDER = "I don't see an open order of yours with that. If it is one of these, which number?"
    SHALL_I_CANCEL = "Would you like me to cancel this whole order?"
    NOTHING_TO_CANCEL = "I don't see a recent order of yours that can be cancelled."
    CANCELLED = "Order {number} is cancelled."
    KEPT = "All right, I won't cancel anything."
    CANNOT_AMEND = "I can't change a placed order, or arrange a return, an exchange or a refund."
    TRACKING = "Tracking: {tracking}."
    WHICH_NUMBER = "What is the order's number?"
    OTHER_LANGUAGE = "I understand only English and Vietnamese."


class ProblemReply(Phrases):
    """The sentence for each `Problem`, by the same name."""

    PRODUCT = 'I couldn\'t find a product called "{product}".'
    VARIANT = 'I couldn\'t find {name} in "{variant}".'
    WHICH_VARIANT = "There are several options for {name}."
    QUANTITY = "{name} is {price}. How many would you like?"
    PRICE = "{name} has no fixed price, so I can't order it. Please ask the shop."
    STOCK = "Sorry, {name} is out of stock, so I haven't placed the order."
    CURRENCY = "Those items are priced in different currencies. Please order them separately."
    BAD_PHONE = "That phone number doesn't look right. Could you check it and send it again?"
    BAD_ADDRESS = "That address looks incomplete. What are the house number, street and town?"
    REGION = "The shop delivers only to: {regions}. What is the full address, ending with one of these?"
    CODE = "That discount code can't be used. Shall I go on without it?"
    CODE_MINIMUM = "That discount code needs goods for {minimum} or more. Shall I go on without it?"
    PAYMENT = "This order can't be paid that way. Which would you like: {ways}?"
    NO_ORDER = "I couldn't find an order {number} of yours. Please check the number."
    PROOF = (
        "I couldn't match an order {number} to you. Please check the number, and send me the phone "
        "number or email address on it. If that does not work, ask me for a person."
    )
    SHIPPED = "Order {number} is already shipped, so I can't cancel it."
    DRAFT = "{number} is only a checkout link. If you don't pay, nothing is ordered."
    LOCKED = "Only the shop's staff can change or cancel order {number} now."
    CANCELLED = "Order {number} was already cancelled."
    FULFILLED = "Order {number} is already fulfilled, so I can't cancel it."


class PaymentReply(Phrases):
    """The sentence for each `PaymentState`, by the same name."""

    UNPAID = "No payment is recorded for it yet."
    ON_DELIVERY = "It is to be paid on delivery, and no payment is recorded yet."
    PARTLY_PAID = "It is partly paid: {paid} so far."
    PAID = "It is paid."
    PARTLY_REFUNDED = "Refunded so far: {refunded}."
    REFUNDED = "Refunded so far: {refunded}."


class DetailName(Phrases):
    NAME = "the recipient's name"
    PHONE = "a phone number"
    ADDRESS = "the delivery address"


class FailureReply(Phrases):
    """The sentence for a call that did not succeed, by its status."""

    DENIED = "Sorry, I'm not allowed to {action} here. Please contact the shop."
    FAILED = "Sorry, I couldn't {action}. Please try again, or contact the shop."
    PENDING = "I have asked to {action}, but it isn't done yet."
    UNKNOWN = "I tried to {action}, but can't tell whether it worked. Please ask the shop."


class ToolAction(Phrases):
    """What each tool does, by its name."""

    SEARCH_KNOWLEDGE = "look that up"
    SEARCH_PRODUCTS = "look that up"
    CREATE_ORDER = "place the order"
    GET_ORDER = "look up orders"
    CANCEL_ORDER = "cancel the order"


class StateName(Phrases):
    """An order's state."""

    DRAFT = "not placed until you pay"
    PLACED = "placed"
    FULFILLED = "fulfilled"
    CANCELLED = "cancelled"
    UNPAID = "unpaid"
    PACKED = "packed"
    SHIPPED = "shipped"
    DELIVERED = "delivered"
    CANCELLING = "cancelling"
    RETURNING = "returning"
    RETURNED = "returned"
