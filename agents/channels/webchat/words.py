"""The web chat's fixed text."""

from agents.base.voice import Phrases, Voice


class Words(Phrases):
    AI = "AI assistant"
    GREETING = "Hello! How can I help you today?"
    DISCLOSURE = "You are chatting with an AI. The shop can read this chat."
    OPEN = "Open chat"
    CLOSE = "Close chat"
    UNREAD = "unread"
    MESSAGES = "Messages"
    MESSAGE = "Message"
    PLACEHOLDER = "Write a message…"
    SEND = "Send"
    YOU = "You"
    STAFF = "Shop staff"
    TYPING = "Typing…"
    WITH_STAFF = "A person at the shop has joined this chat."
    IN_STOCK = "In stock"
    SOLD_OUT = "Sold out"
    CONFIRM = "Confirm"
    REFUSE = "No, thanks"
    TO_CONFIRM = "Please confirm"
    CONFIRMED = "Confirmed"
    NOT_CONFIRMED = "Not confirmed"
    TO_APPROVE = "Waiting for the shop’s approval"
    TAKE_BACK = "Not done yet. You will hear back here. Reply “no” to take it back."
    APPROVED = "Approved by the shop"
    DECLINED = "Declined by the shop"
    WITHDRAWN = "Taken back"
    EXPIRED = "Expired"
    DONE = "Done"
    RECEIPT = "Signed receipt"
    OFF = "This chat is switched off. Please contact the shop another way."
    TOO_MANY = "There are a lot of messages just now. Please wait a few minutes, then send yours again."
    UNREADABLE = "Please write a message of up to {count} characters."
    TOO_LATE = "This can no longer be answered here. Please ask again."
    OFFLINE = "That did not go through. Please check your connection and try again."
    NEEDS_SCRIPT = "This chat needs JavaScript."


def all_words(voice: Voice) -> dict[str, str]:
    """Return every text, keyed for templates: `{{ words.send }}`."""
    return {each.name.lower(): each.say(voice) for each in Words}
