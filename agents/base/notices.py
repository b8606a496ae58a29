"""What Keepword says in the model's place."""

from agents.base.voice import Phrases


class Notice(Phrases):
    TROUBLE = "Sorry, I cannot finish answering just now. Please try again in a little while."
    REFUSED = "Sorry, I cannot help with that here. You can ask in other words, or contact the shop."
    PAUSED = "This assistant is paused for now. The shop can read your message."
    OVER_BUDGET = "Sorry, I cannot answer any more today. The shop can read your message."
    CANNOT_SEE = "I cannot see pictures. If yours shows a product, please tell me its name."
    CANNOT_HEAR = "I cannot listen to voice messages. Please type your message."
    CANNOT_OPEN = "I cannot open that kind of attachment. Please type what you need."
    PHOTO_NOT_FETCHED = "A photo of yours did not reach me. Please send it again."
    PHOTO_UNREADABLE = "I could not open a photo of yours. Please send a smaller copy, or a screenshot of it."
    TOO_MANY_ATTACHMENTS = "I took only the first {count} attachments. Please send the rest again."
    STICKER = "Thanks for the sticker! Write to me whenever you need anything."
    TOO_LONG = "That message is too long for me. Please send a shorter one."
    UNSURE = "I could not confirm that your request went through. Please ask the shop before you repeat it."
    ACCEPTED = "Your request has been sent, but it is not done yet. I will tell you here how it ends."
    WENT_THROUGH = "Your earlier request did go through, so there is no need to repeat it:\n{request}"
    FELL_THROUGH = "Your earlier request did not go through. Ask again if you still want it.\n{request}"
    CANCELLED_BY_SHOP = "The shop has cancelled your order {order}."
    CHANGED_BY_SHOP = "The shop has changed your order {number}. It is for {contents}. Total: {total}."
    NOT_DONE = "Sorry, I could not complete that. Nothing was done."
    NOTHING_NEW = "I have done nothing new just now. What I confirmed earlier still stands."
    NOTHING_ELSE = "Nothing else was done."
    NO_PRICE = "Sorry, I could not confirm that price from the shop's information."
    NO_DETAILS = "Sorry, I could not confirm those details from the shop's information."
    OFFER_PERSON = "Would you like me to transfer you to a person at the shop?"
    TRANSFERRED = (
        "I have passed this conversation to the shop's inbox. Nobody has joined yet; if someone does, "
        "they will write here."
    )
    RATE_STAFF = "Thank you for chatting with us. How did we do?"
    CLOSED = "The shop is closed now, so you may not hear from a person until it opens on {time}."
    ASK_THE_SHOP = "Please contact the shop, where a person can help."
    CUT_OFF = "(My answer was cut short. Ask me to go on.)"
    CONFIRM = "Please confirm:\n{request}\nReply “yes” to go ahead, or “no” to leave it."
    PARTLY = "Part of what you asked for could not be done. Ask for that part again, and I will say why."
    CHANGED = "Something changed since you were asked, so nothing has been done yet."
    ASKED_STAFF = (
        "This needs the shop's approval, so it is not done yet. I will tell you here what they decide."
        "\n{request}\nReply “no” to take it back."
    )
    WITHDRAWN = "All right, I have not done this:\n{request}"
    TAKEN_BACK = "All right, this request is withdrawn, and will not be done:\n{request}"
    STILL_WAITS = (
        "This still waits for the shop's approval:\n{request}\nTo take it back, ask me to cancel it."
    )
    BESIDE_WAITING = "This would be a second order, besides the one that waits for the shop: {request}"
    DECLINED = "The shop declined this, so it was not done:\n{request}"
    EXPIRED = "This was not agreed in time, so it was not done. Ask again if you still want it.\n{request}"
    NOT_POSSIBLE = (
        "Sorry, this is no longer possible, so it was not done. Ask again and I will check why.\n{request}"
    )
    SOLD_OUT = "Sorry, {product} has just sold out, so nothing was ordered."
    FEW_LEFT = "Sorry, {product} has nearly sold out, with only {stock} left, so nothing was ordered."
    TOO_LATE = "Sorry, that order has been sent meanwhile, so it stays as it is.\n{request}"
    ALREADY_CANCELLED = "That order was cancelled already.\n{request}"
    REMINDER_SET = "Your reminder is set for {time}."
    RECURRING_SET = "Your reminder is set, first for {time}. It repeats {schedule_in_english}."
    REMINDER_CANCELLED = "Your reminder “{text}” is cancelled."
    REMINDER = "Reminder: {text}"
    REMINDER_LATE = "Sorry, this is late. It was due on {time}."
    REMINDER_MISSED = "Earlier times missed: {count}."
