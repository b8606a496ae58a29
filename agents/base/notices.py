"""What Keepword says in the model's place, in English and in Vietnamese."""

from enum import Enum

from agents.base.language import Language


class Notice(Enum):
    TROUBLE = (
        "Sorry, I cannot finish answering just now. Please try again in a little while.",
        "Xin lỗi, hiện mình chưa thể trả lời trọn vẹn. Bạn vui lòng thử lại sau ít phút nhé.",
    )
    REFUSED = (
        "Sorry, I cannot help with that here. You can ask in other words, or contact the shop.",
        "Xin lỗi, mình không thể hỗ trợ nội dung này. Bạn có thể hỏi cách khác hoặc liên hệ cửa hàng nhé.",
    )
    PAUSED = (
        "This assistant is paused for now. The shop can read your message.",
        "Trợ lý đang tạm dừng. Cửa hàng vẫn đọc được tin nhắn của bạn.",
    )
    TOKEN_CAP = (
        "Sorry, I cannot answer any more today. The shop can read your message.",
        "Xin lỗi, hôm nay mình không thể trả lời thêm. Cửa hàng vẫn đọc được tin nhắn của bạn.",
    )
    ONLY_TEXT = (
        "I can only read text here, not pictures or files. Please type your question.",
        "Ở đây mình chỉ đọc được chữ, chưa xem được ảnh hay tệp. Bạn nhắn câu hỏi giúp mình nhé.",
    )
    TOO_LONG = (
        "That message is too long for me. Please send a shorter one.",
        "Tin nhắn này dài quá. Bạn gửi tin ngắn hơn giúp mình nhé.",
    )
    UNSURE = (
        "I could not confirm that your request went through. Please ask the shop before you repeat it.",
        "Mình chưa chắc yêu cầu đã được thực hiện hay chưa. Bạn hỏi cửa hàng trước khi gửi lại nhé.",
    )
    ACCEPTED = (
        "Your request has been sent, but it is not done yet. I will tell you here how it ends.",
        "Yêu cầu của bạn đã được gửi đi nhưng chưa hoàn tất. Có kết quả mình sẽ báo tại đây.",
    )
    WENT_THROUGH = (
        "Your earlier request did go through, so there is no need to repeat it:\n{}",
        "Yêu cầu trước đó của bạn đã được thực hiện, bạn không cần gửi lại:\n{}",
    )
    FELL_THROUGH = (
        "Your earlier request did not go through. Ask again if you still want it.\n{}",
        "Yêu cầu trước đó của bạn không được thực hiện. Nếu vẫn cần, bạn nhắn lại nhé.\n{}",
    )
    CANCELLED_BY_SHOP = ("The shop has cancelled your order {}.", "Cửa hàng đã hủy đơn hàng {} của bạn.")
    NOT_DONE = (
        "Sorry, I could not complete that. Nothing was done.",
        "Xin lỗi, mình chưa thực hiện được yêu cầu này. Chưa có thay đổi nào.",
    )
    NOTHING_NEW = (
        "I have done nothing new just now. What I confirmed earlier still stands.",
        "Vừa rồi mình chưa thực hiện thêm việc gì. Những gì đã xác nhận trước đó vẫn giữ nguyên.",
    )
    NOTHING_ELSE = ("Nothing else was done.", "Ngoài ra, mình chưa thực hiện việc gì khác.")
    NO_PRICE = (
        "Sorry, I could not confirm that price from the shop's information.",
        "Xin lỗi, mình chưa xác nhận được mức giá này từ thông tin của cửa hàng.",
    )
    OFFER_PERSON = (
        "Would you like me to transfer you to a person at the shop?",
        "Bạn có muốn mình chuyển cho nhân viên cửa hàng hỗ trợ không?",
    )
    TRANSFERRED = (
        "I have passed this conversation to the shop's inbox. Nobody has joined yet; if someone does, "
        "they will write here.",
        "Mình đã chuyển cuộc trò chuyện vào hộp thư của cửa hàng. Hiện chưa có nhân viên tham gia; khi có, "
        "nhân viên sẽ nhắn tại đây.",
    )
    ASK_THE_SHOP = (
        "Please contact the shop, where a person can help.",
        "Bạn vui lòng liên hệ cửa hàng để được nhân viên hỗ trợ nhé.",
    )
    CUT_OFF = (
        "(My answer was cut short. Ask me to go on.)",
        "(Câu trả lời bị cắt ngắn. Bạn nhắn để mình nói tiếp nhé.)",
    )
    CONFIRM = (
        "Please confirm:\n{}\nReply “yes” to go ahead, or “no” to leave it.",
        "Bạn xác nhận giúp mình nhé:\n{}\nTrả lời “đồng ý” để tiếp tục, hoặc “không” để bỏ qua.",
    )
    PARTLY = (
        "Part of what you asked for could not be done. Ask for that part again, and I will say why.",
        "Có phần yêu cầu chưa thực hiện được. Bạn nhắn lại phần đó để mình báo lý do nhé.",
    )
    CHANGED = (
        "Something changed since you were asked, so nothing has been done yet.",
        "Thông tin đã thay đổi so với lúc hỏi bạn, nên mình chưa thực hiện.",
    )
    ASKED_STAFF = (
        "This needs the shop's approval, so it is not done yet. I will tell you here what they decide."
        "\n{}\nReply “no” to take it back.",
        "Việc này cần cửa hàng duyệt nên chưa được thực hiện. Có kết quả mình sẽ báo tại đây."
        "\n{}\nTrả lời “thôi” nếu bạn muốn rút lại.",
    )
    WITHDRAWN = ("All right, I have not done this:\n{}", "Vâng, mình không thực hiện việc này:\n{}")
    TAKEN_BACK = (
        "All right, this request is withdrawn, and will not be done:\n{}",
        "Vâng, yêu cầu này đã được rút lại và sẽ không được thực hiện:\n{}",
    )
    STILL_WAITS = (
        "This still waits for the shop's approval:\n{}\nTo take it back, ask me to cancel it.",
        "Yêu cầu này vẫn đang chờ cửa hàng duyệt:\n{}\nNếu muốn rút lại, bạn nhắn mình hủy nhé.",
    )
    BESIDE_WAITING = (
        "This would be a second order, besides the one that waits for the shop: {}",
        "Đây sẽ là đơn thứ hai, bên cạnh đơn đang chờ cửa hàng duyệt: {}",
    )
    DECLINED = (
        "The shop declined this, so it was not done:\n{}",
        "Cửa hàng đã từ chối nên việc này không được thực hiện:\n{}",
    )
    EXPIRED = (
        "This was not agreed in time, so it was not done. Ask again if you still want it.\n{}",
        "Đã quá thời gian xác nhận nên việc này không được thực hiện. Nếu vẫn cần, bạn nhắn lại nhé.\n{}",
    )
    NOT_POSSIBLE = (
        "Sorry, this is no longer possible, so it was not done. Ask again and I will check why.\n{}",
        "Xin lỗi, việc này không còn thực hiện được. Bạn nhắn lại để mình kiểm tra nhé.\n{}",
    )
    SOLD_OUT = (
        "Sorry, {} has just sold out, so nothing was ordered.",
        "Xin lỗi, {} vừa hết hàng nên mình chưa đặt đơn.",
    )
    FEW_LEFT = (
        "Sorry, {0.product} has nearly sold out, with only {0.stock} left, so nothing was ordered.",
        "Xin lỗi, {0.product} sắp hết hàng, chỉ còn {0.stock}, nên mình chưa đặt đơn.",
    )
    TOO_LATE = (
        "Sorry, that order has been sent meanwhile, so it was not cancelled.\n{}",
        "Xin lỗi, đơn này đã được gửi đi nên mình không hủy được.\n{}",
    )
    ALREADY_CANCELLED = ("That order was cancelled already.\n{}", "Đơn này đã được hủy từ trước.\n{}")
    REMINDER_SET = ("Your reminder is set for {}.", "Đã đặt lời nhắc vào {}.")
    RECURRING_SET = ("Your reminder is set, first for {}.", "Đã đặt lời nhắc lặp lại, lần đầu vào {}.")
    REMINDER_CANCELLED = ("Your reminder “{}” is cancelled.", "Đã hủy lời nhắc “{}”.")
    REMINDER = ("Reminder: {}", "Nhắc bạn: {}")
    REMINDER_LATE = ("Sorry, this is late. It was due on {}.", "Xin lỗi vì nhắc trễ. Giờ hẹn là {}.")
    REMINDER_MISSED = ("Earlier times missed: {}.", "Số lần bị lỡ trước đó: {}.")

    def say(self, language: Language, about: object = "") -> str:
        english, vietnamese = self.value
        return (vietnamese if language == Language.VIETNAMESE else english).format(about)
