"""The web chat's fixed text, in English and in Vietnamese."""

from enum import Enum

from agents.base.language import Language


class Words(Enum):
    AI = ("AI assistant", "Trợ lý AI")
    GREETING = ("Hello! How can I help you today?", "Xin chào! Mình có thể giúp gì cho bạn?")
    DISCLOSURE = (
        "You are chatting with an AI. The shop can read this chat.",
        "Bạn đang trò chuyện với AI. Cửa hàng đọc được cuộc trò chuyện này.",
    )
    OPEN = ("Open chat", "Mở trò chuyện")
    CLOSE = ("Close chat", "Đóng trò chuyện")
    UNREAD = ("unread", "chưa đọc")
    MESSAGES = ("Messages", "Các tin nhắn")
    MESSAGE = ("Message", "Tin nhắn")
    PLACEHOLDER = ("Write a message…", "Nhập tin nhắn…")
    SEND = ("Send", "Gửi")
    YOU = ("You", "Bạn")
    STAFF = ("Shop staff", "Nhân viên cửa hàng")
    TYPING = ("Typing…", "Đang trả lời…")
    WITH_STAFF = ("A person at the shop has joined this chat.", "Nhân viên cửa hàng đã tham gia.")
    CONFIRM = ("Confirm", "Đồng ý")
    REFUSE = ("No, thanks", "Không")
    TO_CONFIRM = ("Please confirm", "Vui lòng xác nhận")
    CONFIRMED = ("Confirmed", "Đã xác nhận")
    NOT_CONFIRMED = ("Not confirmed", "Không xác nhận")
    TO_APPROVE = ("Waiting for the shop’s approval", "Đang chờ cửa hàng duyệt")
    TAKE_BACK = (
        "Not done yet. You will hear back here. Reply “no” to take it back.",
        "Chưa thực hiện. Có kết quả mình sẽ báo tại đây. Trả lời “thôi” để rút lại.",
    )
    APPROVED = ("Approved by the shop", "Cửa hàng đã duyệt")
    DECLINED = ("Declined by the shop", "Cửa hàng đã từ chối")
    WITHDRAWN = ("Taken back", "Đã rút lại")
    EXPIRED = ("Expired", "Đã hết hạn")
    DONE = ("Done", "Đã thực hiện")
    RECEIPT = ("Signed receipt", "Biên nhận đã ký")
    OFF = (
        "This chat is switched off. Please contact the shop another way.",
        "Kênh trò chuyện này đang tắt. Bạn vui lòng liên hệ cửa hàng bằng cách khác.",
    )
    TOO_MANY = (
        "There are a lot of messages just now. Please wait a few minutes, then send yours again.",
        "Hiện có quá nhiều tin nhắn. Bạn vui lòng chờ vài phút rồi gửi lại nhé.",
    )
    UNREADABLE = (
        "Please write a message of up to {} characters.",
        "Bạn vui lòng nhập tin nhắn không quá {} ký tự.",
    )
    TOO_LATE = (
        "This can no longer be answered here. Please ask again.",
        "Yêu cầu này không còn xác nhận được. Bạn vui lòng nhắn lại nhé.",
    )
    OFFLINE = (
        "That did not go through. Please check your connection and try again.",
        "Chưa gửi được. Bạn kiểm tra kết nối rồi thử lại nhé.",
    )
    NEEDS_SCRIPT = ("This chat needs JavaScript.", "Cần bật JavaScript để trò chuyện.")

    def say(self, language: Language) -> str:
        english, vietnamese = self.value
        return vietnamese if language == Language.VIETNAMESE else english


def all_words(language: Language) -> dict[str, str]:
    """Return every text in one language, keyed for templates: `{{ words.send }}`."""
    return {each.name.lower(): each.say(language) for each in Words}
