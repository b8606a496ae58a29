"""Vietnamese, for the router. Patterns are written with accents, and match without them too."""

import re

from agents.llm.router.languages.base import Lexicon
from agents.llm.router.text import any_word, pattern

_ME = "(?:mình|tôi|tui|tớ|em|anh|chị|cô|chú|mk|e|a|c|t|m)"
_SHOP = "(?:shop|ad|bạn|em)"
_FOR_ME = f"(?:(?:cho|giúp|giùm|dùm|hộ) {_ME}|giúp|giùm|dùm)"
_WHO = f"(?:(?:{_SHOP} )?(?:cho|giúp|để) {_ME} |{_ME} |{_SHOP} )?"
_WANT = "(?:(?:cũng |chỉ |đang )?(?:muốn|cần|xin)|hãy|vui lòng|làm ơn)"
_BUY = f"(?:đặt mua|đặt hàng|đặt đơn|đặt|mua hàng|mua|order|chốt đơn|chốt|lên đơn)(?: {_FOR_ME})?(?: thêm)?"
_CANCEL = "(?:hủy|huỷ)(?: bỏ)?"
_DO = f"(?:mua|đặt|lấy|{_CANCEL})"
_NOT = "(?:không|ko|k|hông|khg)"
_OK_TO = f"(?:được|đc) {_NOT}"
_END = r"(?= *(?:(?:ạ|vậy|shop|nhỉ|bạn|ad) *)*(?:$|[?.!,]))"
_PARTICLES = any_word("nhé nha nhá nhen ạ à ơi đi với luôn thôi nữa shop ad")
_COUNTERS = any_word(
    "cái chiếc bộ đôi hộp gói chai ly cốc cuốn quyển con phần suất túi lon hũ cặp sp sản_phẩm"
)
_NUMBERS = ("một", "hai", "ba", "bốn", "năm", "sáu", "bảy", "tám", "chín", "mười|mươi|chục")
_ORDINALS = ("đầu tiên|đầu|thứ (?:nhất|1)", "thứ (?:hai|2)", "thứ (?:ba|3)", "thứ (?:tư|4)", "thứ (?:năm|5)")
_HELLO = f"(?:xin )?chào(?: {_SHOP}| anh| chị)?|alo|hi|hello|{_SHOP} ơi"
_THANKS = f"(?:cảm|cám) ơn(?: {_SHOP}| anh| chị)?(?: nhiều)?|thanks?|tks"
_RETURN = "(?<!kiểm )(?:đổi trả|(?:trả|đổi|hoàn) hàng|trả lại|hoàn (?:lại )?tiền)"
_PAID = "(?:chuyển khoản|chuyển tiền|ck|thanh toán|trả tiền)"
_PAY_BY = (
    f"{_WHO}(?:(?:muốn|sẽ|xin|chọn) )?(?:(?:đổi|chuyển) (?:sang|qua|thành) )?"
    "(?:(?:thanh toán|trả tiền|trả|tt):? )?(?:(?:bằng|qua) )?"
)

LEXICON = Lexicon(
    opener=pattern(f"""{_HELLO}|{_THANKS}|(?:vậy|thế)(?: thì)?|được rồi|à mà
        {any_word("ok oke okay dạ vâng ừ uh à ạ thôi và rồi giờ bây_giờ")}"""),
    conjunction=pattern(f"và|với(?! *(?:$|[.!,?]|{_PARTICLES}))|cùng với|kèm|thêm|nhưng"),
    firm_order=pattern(f"{_WHO}{_WANT} (?:{_BUY}|lấy)|(?:{_SHOP} )?(?:cho|giúp) {_ME} {_BUY}"),
    likely_order=pattern(f"{_WHO}(?:có thể |sẽ )?(?:{_BUY}|lấy(?: {_FOR_ME}| mình| tôi)?(?: thêm)?)"),
    wish=pattern(f"""(?:{_SHOP} )?(?:(?:bán|gửi|ship|giao) )?cho {_ME}(?! hỏi| xem| biết)(?: xin)?(?: thêm)?
        {_WHO}(?:muốn|cần)(?= \\d| {"| ".join(_NUMBERS[1:9])})|(?:ship|cho)(?= \\d)|thêm"""),
    polite_order=pattern(f"(?:nhé|nha)(?: {_SHOP})?(?: ơi)?"),
    courteous_question=pattern(f"{_OK_TO}|có thể|nhé|nha|giúp|giùm"),
    cancel=pattern(f"{_WHO}(?:{_WANT} )?{_CANCEL}(?: {_FOR_ME})?(?!.*{_OK_TO})"),
    may_i_cancel=pattern(f"{_WHO}(?:có thể |có |{_WANT} )?{_CANCEL}"),
    takes_back=pattern(f"{_NOT}|thôi|khỏi|đừng(?: đặt)?|(?:{_ME} )?đổi ý(?: rồi)?"),
    unwanted=pattern(f"{_WHO}(?:rút lại|{_NOT} (?:muốn |cần )?(?:lấy|mua|đặt))"),
    hedge=pattern(rf"""nếu|giả sử|ví dụ|có lẽ|chắc là|để sau|lần sau|(?:tuần|tháng|hôm|lần|bữa) trước|hôm qua
        hôm kia|tháng sau|khi nào|bị (?:lỗi|hỏng|hư)
        rồi mà|rồi{_END}(?<!được rồi)(?<!đúng rồi)|chưa{_END}
        {_ME} (?:đã|vừa|mới)|(?:nói|bảo) là|\w+ \w+ thì"""),
    negation=pattern(f"{_NOT}|đừng|chưa|chẳng|khỏi|sao|cách|có nên"),
    retraction=pattern(
        f"(?:à|mà) thôi|khoan đã|đùa (?:thôi|đấy)|đừng (?:đặt|{_CANCEL})|thôi (?:khỏi|{_NOT})"
    ),
    question=pattern(rf"""bao (?:nhiêu|lâu|giờ)|nhiêu|bn|thế nào|ra sao|(?:làm|tại|thì|giá) sao|ở đâu|mấy ngày
        (?:có|còn) (?!thể).*\b{_NOT}{_END}|(?:gì|nào|sao){_END}"""),
    an_order=pattern("đơn(?: đặt)?(?: hàng)?|order"),
    whole_order=pattern(f"{_FOR_ME}|của {_ME}|vừa (?:đặt|rồi|nãy)|này|đó|nó|cái|toàn bộ|{_PARTICLES}|bạn"),
    beside_an_order=pattern(f"yêu cầu|đang chờ|{_ME} (?:đã |vừa )?(?:đặt|mua)|mua|đặt|của|cho|có"),
    just_now=pattern("vừa (?:đặt|rồi|nãy)|này|đó"),
    order_number=pattern("(?:đơn(?: hàng)?|order|mã)(?: (?:số|mã))?(?: là)?"),
    lookup=pattern(f"""đơn(?: hàng)? (?:của {_ME}|{_ME}|gần|vừa|đó|này|đến|tới|sao|đâu)
        (?:kiểm tra|xem|tra cứu|tra|check|tình trạng|trạng thái|theo dõi|lịch sử)(?: lại| các| {_FOR_ME})* đơn
        {_ME} (?:đã|vừa) (?:đặt|mua) (?:những )?gì|{_ME} có (?:những |mấy )?đơn"""),
    order_news=pattern("của|đã|chưa|sao|đến|tới|bị"),
    how_to=pattern(f"làm sao|làm thế nào|như thế nào|cách|chính sách|nếu|đổi|trả|hoàn|thanh toán|{_CANCEL}"),
    about_ordering=pattern(f"(?:đặt|mua) (?:hàng|online)|{_CANCEL}|đơn hàng|cách (?:đặt|mua)"),
    reason=pattern(rf"(?:vì|tại|do|{_ME} (?:{_NOT}|đổi ý|đặt nhầm))\b.*"),
    amend=pattern(f"""(?:thêm|bớt) .+ (?:vào|khỏi) đơn|(?:sai|nhầm) (?:địa chỉ|size|màu|số)
        (?:đổi|sửa)(?: {_FOR_ME})? (?:thành|sang|lại|đơn|địa chỉ|số|sđt|size|cỡ|màu|người nhận)"""),
    returning=pattern(f"{_RETURN}|(?!tra|doi)(?:trả|đổi)(?! ý| lời| tiền)"),
    wants_to_return=pattern(f"""(?:muốn|cần|xin|cho {_ME}|yêu cầu) (?:{_RETURN}|(?:trả|đổi) (?:cái|chiếc|đơn))
        muốn (?!tra)trả(?! tiền| bằng| góp| qua| sau| trước| khi| thẻ)|(?:{_RETURN}) {_FOR_ME}"""),
    policy=pattern("chính sách|quy định|bao lâu|mấy ngày|nếu"),
    has_paid=pattern(f"""(?:đã|vừa|mới) {_PAID}|{_PAID}(?: \\S+){{0,4}} (?:rồi|xong|r)
        nhận (?:được |đc )?(?:tiền|chuyển khoản|thanh toán)(?: \\w+){{0,2}} chưa"""),
    if_so=pattern("nếu|sau khi|thì"),
    correction=pattern(f"""{_WHO}(?:đổi|sửa|chuyển)(?: lại)?(?: {_FOR_ME})?(?: (?:sang|thành|qua))?
        {_WHO}(?:bớt|giảm|tăng)(?: (?:xuống|lên|còn))+
        ý {_ME} là|(?:{_ME} )?nhầm|khoan|nhưng(?: mà)?|^{_NOT}(?=,)"""),
    replacing=pattern("(?:đổi|sửa|chuyển)(?: \\w+){0,4} (?:sang|thành|qua|lại)|thay (?:vì|cho|bằng)|nhầm"),
    instead_of=pattern(
        rf"(?:thay vì|thay cho|(?:chứ )?{_NOT} phải) [^,.;!?]*\w|đổi [^,.;!?]+? (?:sang|thành)"
    ),
    addition=pattern("thêm|nữa"),
    removal=pattern(f"{_WHO}(?:bỏ(?: bớt)?|{_CANCEL}|{_NOT} (?:lấy|mua))"),
    only=pattern("chỉ"),
    an_option=pattern("màu|size|cỡ"),
    yes=pattern(
        "đúng(?: rồi| vậy)?|được(?: rồi)?|đc|đồng ý|xác nhận|vâng|dạ|ừ|ừm|uh|có|phải|ok|oke|okay|yes"
    ),
    no=pattern(f"""(?:{_ME} )?(?:{_NOT}|đừng|chưa)(?: (?:muốn|cần|phải))?(?: {_DO})?(?: hàng| đơn)?
        thôi|khỏi|bỏ qua|để sau|(?:{_ME} )?đổi ý(?: rồi)?|giữ (?:lại|nguyên)|đâu"""),
    greeting=pattern(_HELLO),
    thanks=pattern(f"(?:(?:ok|dạ|vâng),? )?(?:{_THANKS})|tạm biệt|bye|tuyệt(?: vời)?"),
    about_me=pattern("là (?:ai|người|bot|máy)|(?:làm|giúp) được gì"),
    for_a_person=pattern(
        "(?:gặp|nói chuyện với|chuyển (?:cho|sang)|kết nối với) "
        "(?:nhân viên|người thật|tư vấn viên|quản lý|chủ shop)"
    ),
    numbers={pattern(word): value for value, word in enumerate(_NUMBERS, 1)}
    | {pattern("lăm"): 5, pattern("trăm"): 100},
    ordinals={pattern(word): place for place, word in enumerate(_ORDINALS)} | {pattern("cuối(?: cùng)?"): -1},
    a=pattern("(?!)"),  # Vietnamese has no articles.
    the=pattern("(?:cái|chiếc)(?= thứ| đầu| cuối)"),
    it=pattern("(?:cái|chiếc) (?:này|đó|ấy|kia)|nó"),
    counter=pattern(_COUNTERS),
    pair=pattern("cặp|đôi"),
    comes_in_pairs=pattern(
        any_word("cặp đôi bộ giày dép guốc ủng tất vớ găng đũa kính bông_tai hoa_tai khuyên tai_nghe")
    ),
    quantity_label=pattern("số lượng|sl"),
    padding=pattern(f"""{_THANKS}|(?:{_COUNTERS}|loại|mẫu) (?:này|đó|ấy|kia)|(?:có )?{_OK_TO}
        ^ *\\w+ (?!do|nay)(?:đó|này)|{_SHOP} ơi|(?:bạn|vậy|em|anh|chị){_END}
        (?:cho|giúp|giùm|dùm|hộ) (?:mình|tôi|tui|em|anh|chị)|giúp|giùm|dùm|{_PARTICLES}|{_COUNTERS}
        {any_word("dạ vâng ok này nó thêm và ngay mã lấy")}"""),
    accessory=pattern(
        any_word("cho ốp bao dây cáp sạc đế giá_đỡ kính miếng đệm vỏ túi hộp pin lõi máy phụ_kiện thay_thế")
    ),
    head_noun=0,
    filler=pattern(
        any_word("""ạ à ad alo anh
        bao_nhiêu nhiêu nhiu bn bao_tiền bạn bán bên các cái_đó loại_đó cái chào chị
        chiếc cho có còn của dạ đang được đc em gì giá giúp hàng hả hay hết hiện hỏi hông k không ko là
        loại mẫu
        màu mấy mình mua muốn cần nào này nó nhé nha nhỉ những ơi sao shop size cỡ sản_phẩm thế thì tiền tìm
        tôi tư_vấn thông_tin chi_tiết và vậy về với xem xin đặt một chưa so_sánh""")
    ),
    price_or_stock=pattern("giá|bao nhiêu|nhiêu|bn|tiền|còn|hết hàng|size|cỡ|màu"),
    refers_back=pattern("""nó|này|(?:cái|loại|mẫu) đó|^(?:thế |vậy )?(?:còn |có )?(?:màu|size|cỡ)
        ^có(?! bán)(?!.* (?:nào|gì))"""),
    at_most=pattern(f"dưới|{_NOT} quá|tối đa|(?:ít|rẻ|thấp) hơn|chưa (?:tới|đến)|ngân sách(?: là)?|{_ME} có"),
    at_least=pattern("trên|hơn|từ|ít nhất|tối thiểu"),
    about=pattern("tầm(?: giá)?|khoảng|cỡ|chừng"),
    up_to=re.compile("đến|den|tới|toi|[-–~]", re.IGNORECASE),
    or_less=pattern("trở (?:xuống|lại)|đổ (?:lại|xuống)|quay đầu"),
    or_more=pattern("trở lên|đổ lên"),
    measure=pattern("bé|size|nặng|dài|cao"),
    cheapest=pattern("(?:rẻ|thấp|mềm)(?: tiền)? nhất|(?:nào|giá) rẻ(?! hơn)"),
    dearest=pattern("(?:đắt|mắc|giá cao)(?: tiền)? nhất"),
    in_stock=pattern("còn hàng|có sẵn|sẵn hàng"),
    budget=pattern("ngân sách|tầm|khoảng|trong|gợi ý|tốt|ổn|mà|thôi|lấy|con"),
    any_goods=pattern(r"""
        (?:cho|tặng) (?:bố|ba|mẹ|má|vợ|chồng|ông|bà|sếp|người yêu|bạn(?: gái| trai)?|con(?: gái| trai)?)
        (?:món )?quà(?: tặng)?|sinh nhật|gì(?: đó)?|sản phẩm|món|đồ(?! chơi| ngủ| bơi)|tặng"""),
    gift_for=re.compile(r"\b(?:cho|tặng) (bố|ba|mẹ|má|vợ|chồng|ông|bà|sếp|người yêu)\b", re.IGNORECASE),
    shop_terms=pattern("(?:free ?)?ship|giao|đơn|thanh toán|giảm giá|mã|bảo hành|trả góp|phí"),
    name_label=pattern(
        f"(?:{_ME} )?(?:họ )?tên(?: (?:của )?(?:mình|tôi|em|người nhận))?(?: là| thành)?"
        "|người nhận(?: là)?|name(?=:)"
    ),
    introduction=pattern(f"{_ME} là"),
    recipient_label=pattern("cho"),
    phone_label=pattern(
        f"(?:sđt|số điện thoại|điện thoại|số đt|đt|phone|liên hệ|gọi|số)"
        f"(?: (?:của )?{_ME})?(?: là| số| thành)?"
    ),
    address_label=pattern(rf"""
        địa chỉ(?: (?:giao|nhận) hàng)?(?: (?:của )?(?:mình|tôi|em))?(?: là| ở| thành| sang)?
        (?:đ/?c|address)(?= ?:| \d)|(?:mình|nhà) ở|về(?= \d[\w/-]* (?-i:[A-Z]))
        (?:giao|ship|gửi|chuyển)(?: hàng)?(?: {_FOR_ME})? (?:đến|tới|về|qua|tại|ở)(?: địa chỉ)?"""),
    note_label=pattern("ghi chú|lưu ý"),
    remark=pattern(r"(?<=[,.] )(?:thanh toán|giao giờ|giao buổi|gói quà)[\w ]*"),
    street=pattern("đường|phố|phường|quận|huyện|ngõ|hẻm|tp|q ?[0-9]+|hcm|hà nội|đà nẵng"),
    place=pattern(
        r"^(?:số(?: nhà)?|chung cư|căn hộ|khu|thôn|ấp|xóm|xã|tổ|lô|kiệt|hẻm)"
        "|tp|hcm|tphcm|hà nội|đà nẵng|sài gòn|hồ chí minh|cần thơ|hải phòng"
    ),
    detail_name=pattern("sai(?: rồi)?|tên|sđt|số(?: điện thoại)?|địa chỉ|mới (?:đúng|phải)"),
    before_a_name=pattern(f"{_ME} là|(?:mình|dạ|vâng|ok)(?=,? )(?<!minh)"),
    code_label=pattern(
        f"(?:{_WHO}(?:muốn )?(?:có|dùng|sử dụng|áp dụng|áp|nhập|thêm|thử) )?"
        "(?:mã(?: giảm giá| giảm| khuyến mãi| km| voucher)?|voucher|code)(?: là)?"
    ),
    no_code=pattern(f"(?:{_NOT}(?: cần| dùng| áp)*|bỏ(?: qua)?|khỏi) mã(?: giảm giá)?"),
    go_on=pattern(f"{_NOT} cần|(?:cứ|vẫn) (?:đặt|mua|lấy)|đặt (?:luôn|đi|tiếp)|tiếp tục|bỏ qua"),
    ways_to_pay={
        "bank_transfer": pattern(
            f"{_PAY_BY}(?:(?<!báo )chuyển khoản(?: ngân hàng| trước)?|ck|(?:quét )?(?:mã )?qr)"
        ),
        "cash_on_delivery": pattern(f"{_PAY_BY}(?:(?:ship )?cod|tiền mặt|khi nhận(?: hàng)?)"),
        "card": pattern(f"{_PAY_BY}(?:quẹt thẻ|(?:(?<=bằng )|(?!the))thẻ(?: tín dụng| visa)?|visa)"),
    },
)
