"""What a column's name says about it, in English and Vietnamese, with or without accents."""

import re

from knowledge.layouts.mapping import Role
from knowledge.layouts.prices import stated_currency
from knowledge.tables.cells import fold

_THING = r"(?:san pham|sp|hang hoa|mat hang|hang|mon(?: an)?|dich vu|sach|thiet bi|goi)"
_PER = (
    r"(?: (?:each|ea|(?:per|moi|mot|1) \w+(?: \w+)?|kg|g|lb|m2?|unit|night|hour|day|month|cai|chiec|hop|ly"
    r"|phan|dem|ngay|gio|(?:in )?(?:vnd|usd|eur|gbp|d|k)"
    r"|(?:inc|incl|including|with|da|co|gom|da gom|sau) (?:vat|tax|thue))){0,3}"
)
UNRANKED = 9
# Within a role, an earlier pattern is the better candidate.
_NAMES = {
    Role.KEY: ("id", r"(?:product|item|faq|question|record) id|id san pham|key|uuid|handle|slug"),
    Role.QUESTION: (r"(?:faq |customer |user )?questions?|cau hoi(?: .*)?", "q|hoi|faqs?|query|thac mac"),
    Role.ANSWER: (
        r"(?:faq )?answers?|(?:cau |noi dung )?tra loi(?: .*)?",
        "response|reply|dap(?: an)?|giai dap",
    ),
    Role.TITLE: (
        rf"(?:product|item|service|dish) ?(?:name|title)|ten {_THING}(?: {_THING})?",
        "name|title|ten|tieu de",
        rf"products?|items?|services?|dish|(?!hang$){_THING}|nom|nombre|produit|producto|produkt|artikel",
        "model(?: name)?",
    ),
    Role.SKU: (
        r"(?:variant |product |item |ma )?sku(?: code| id| san pham)?",
        rf"(?:product|item|article|part|stock) (?:code|no|number)|ma {_THING}|masp|mahh|ma hh",
        "code|ma|ma so|ref|reference|mpn|isbn(?: ?1[03])?",
    ),
    Role.SALE_PRICE: (
        r"(?:sale|special|promo|promotion(?:al)?|discount(?:ed)?|offer) price|price after discount"
        r"|gia (?:khuyen mai|km|sale|giam|uu dai|(?:sau|da) (?:giam|km|khuyen mai)(?: gia)?)",
    ),
    Role.PRICE: (
        r"(?:(?:selling|sell|sales|retail|our|current|customer) price|(?:don |pl )?gia (?:ban le|ban|le)"
        rf"|price retail|retail|sells? (?:at|for)|ban le){_PER}",
        r"(?:(?:unit |variant |product |item )?prices?|gia(?: tien| san pham)?|don gia|prix|preis|precio"
        rf"|harga){_PER}|gia (?:mon|phong|ve|thue|dich vu|goi|tour)",
        r"(?:regular|normal|standard) price|gia (?:ban )?thuong",
        r"list price|gia niem yet|gia bia|msrp|rrp",
    ),
    Role.CURRENCY: ("(?:price )?currency(?: code)?|(?:don vi )?tien te|loai tien",),
    Role.STOCK: (
        r"stock(?: qty| quantity| level| count| on hand)?|inventory(?: qty| quantity| count)?"
        r"|(?:qty|quantity|units) (?:in stock|available|on hand)|on hand"
        r"|(?:so luong |sl )?(?:ton(?: kho)?|con lai|trong kho)|so luong con"
        r"|(?:lc cn1 )?ton kho ban dau|(?:(?:qty|quantity|units|stock) )?(?:left|remaining)"
        r"|(?:closing|ending) (?:stock|inventory|qty)|(?:so luong |sl )?ton(?: kho)? cuoi(?: k[iy])?",
        "qty|quantity|so luong|sl",
        "in stock|available|availability|stock status|con hang|tinh trang (?:hang|kho)",
    ),
    Role.OPTION: (
        r"sizes?|colou?rs?|variants?|variation|(?:variant|variation) name|options?(?: ?\d)?|flavou?r|scent"
        r"|kich co|co|mau(?: sac)?|(?:ten )?phan loai(?: hang)?|phien ban|bien the|tuy chon|huong vi"
        r"|gia tri thuoc tinh \d|(?:option|attribute) ?\d value",
    ),
    Role.PUBLISHED: (
        "(?:is )?(?:published|visible|active|enabled)|visibility|hien thi|dang (?:ban|kinh doanh)",
    ),
    Role.DESCRIPTION: (
        r"(?:product |item |long |short |full )?desc(?:ription)?|mo ta(?: .*)?|details|chi tiet",
        "body(?: html)?|content|text|summary|noi dung|thong tin(?: san pham)?",
    ),
}
_PATTERNS = [(role, rank, re.compile(p)) for role, ps in _NAMES.items() for rank, p in enumerate(ps)]

_PRIVATE = re.compile(
    r"\b(?:costs?|cogs|suppliers?|vendors?|margins?|markup|profits?|commission|internal|private|confidential"
    r"|secret|password|(?:staff|admin|team) (?:notes?|comments?|only)|do not (?:share|show)"
    r"|(?:purchase|purchasing|buy|buying|import|landed|factory|floor) price|bought (?:for|from|at)"
    r"|gia ?(?:von|nhap|mua|dau vao|xuong)|tien von|von|chi phi|nha (?:cung cap|cung ung|phan phoi)|ncc"
    r"|nguon (?:hang|nhap)|noi nhap|loi nhuan|(?:tien|ty le|ti le) lai|lai (?:gop|rong)|^lai$|hoa hong|noi bo"
    r"|wholesalers?|distributors?|(?:purchased|sourced) (?:for|from|at)|we pa(?:y|id)"
    r"|^landed$|^gp$|^(?:tien )?loi$|(?:stock|inventory) value|gia tri (?:ton|kho)"
    r"|bao mat$|mat khau)\b"
)
_BOOKKEEPING = re.compile(
    r"(?:(?:danh sach|ds) )?(?:customers?|clients|orders|purchases|expenses|payroll|salaries|invoices|revenue"
    r"|khach hang|don hang|nhap (?:hang|kho)|cong no|doanh thu|thu chi|(?:bang )?luong|nhan vien)"
    r"(?: list| (?:t|thang )?\d+)*"
)
_SIZE = re.compile(
    r"(?:size |ly |co )?(?:x{0,2}[sl]|m|small|medium|large|regular|nho|vua|lon|hot|iced|nong|lanh|da"
    r"|\d+ ?(?:oz|ml|inch))(?: size)?|size \w+"
)
_UNIT = re.compile(
    r"^$|\d|\b(?:k|tr|nghin|ngan|trieu|thousands?|millions?|per|each|unit|kg|cai|vat|tax|thue|retail|ban|le)\b"
)
_FORMER = re.compile(
    r"(?:compare(?: at)?|original|old|was|previous|regular|normal|standard|list)(?: price)?|msrp|rrp"
    r"|price before(?: discount| sale)?|gia (?:so sanh|cu|goc|niem yet|bia|(?:ban )?thuong|truoc (?:giam|km))"
)
_MEASURE = re.compile(
    r"(?:(?:net|gross|product|item|package|shipping|total|max|min|model|release|screen|battery|serving) )*"
    r"(?:weight|grams|length|width|height|depth|diameter|thickness|dimensions?|sizes?|volume|capacity|area"
    r"|barcode|ean|upc|gtin|isbn|year|vintage|ages?|pages|rating|reviews|warranty|guarantee|duration|power"
    r"|voltage|wattage|storage|memory|ram|resolution|battery(?: life)?|calories|servings|serves|seats|guests"
    r"|bedrooms|abv|chest|bust|waist|hips?|inseam|sleeve|shoulder|pack size|pieces|model|version|edition"
    r"|phone|telephone|hotline|zip|postcode|(?:opening )?hours|opens?|closes?|days|(?:delivery|lead) (?:time"
    r"|days)|date|address|minutes|(?:trong|khoi|dung) luong|can nang|chieu (?:dai|rong|cao|sau)|dai|rong|cao"
    r"|duong kinh|do day|kich thuoc|dung tich|the tich|dien tich|ma vach|nam(?: san xuat| sx| xuat ban)?"
    r"|(?:do )?tuoi|so trang|danh gia|bao hanh|thoi (?:gian|luong)(?: giao(?: hang)?| bao hanh)?|cong suat"
    r"|dien ap|bo nho|pin|vong (?:nguc|eo|mong|[123])|nguc|eo|mong|vai|quy cach|han su dung|hsd"
    r"|(?:so )?dien thoai|sdt|dia chi|gio (?:mo|dong) cua)(?: (?:in )?(?:k?g|grams?|lbs?|oz|[cm]?m|m?l|in"
    r"|inches|[gt]b|w|v|mah|1[23]|months|years|days|minutes|thang))?"
)
_STOCK_WORD = re.compile(
    r"\b(?:\w*stock|inventory|qty|qoh|soh|quantity|on ?hand|available|remaining|left|ton|so luong|sl|con lai"
    r"|\w*bestand|existencias?|estoque|stok|voorraad|giacenza|quantite|cantidad)\b|库存|庫存|在庫|재고"
)
_NOT_ON_HAND = re.compile(
    r"\b(?:low|min\w*|max\w*|threshold|alert|warning|reorder|safety|sold|order\w*|incoming|reserved|committed"
    r"|damaged|per|pack|box|case|value|code|id|no|number|date|days|from|location|mindest\w*"
    r"|toi (?:thieu|da)|(?:nho|lon|it|nhieu) nhat|dinh muc|canh bao|ban|dat|nhap|xuat|gia tri|ma|ngay)\b"
)
_TRADE = re.compile(
    r"\b(?:wholesale|(?:trade|dealer|reseller) price|gia (?:ban )?(?:si|buon|dai ly|ctv|goc))\b"
)
_CHARGE = re.compile(
    r"\b(?:(?:shipping|delivery|postage|return|installation|repair) (?:costs?|price|rate|fees?|charges?)"
    r"|cost of (?:shipping|delivery)"
    r"|(?:(?:chi )?phi|gia|cuoc) (?:van chuyen|giao hang|ship|lap dat|sua chua|doi tra))\b"
)
_MONEY = re.compile(
    r"\b(?:prices?|costs?|fees?|charges?|rate|amount|total|discount|gia|phi|cuoc|thanh tien)\b"
)
_CHANGEABLE = re.compile(
    r"\b(?:stock|inventory|qty|sold|ton|so luong|da ban|updated|modified|created|cap nhat|ngay tao"
    r"|url|link|images?|photos?|pictures?|thumbnail|hinh|id)\b|^anh\b"
)
_NOT_MONEY = re.compile(r"\b(?:danh|tac|quoc|tham|chuyen) gia\b|\bgia (?:dinh|vi|dung)\b")
_POSSIBLE_OPTION = re.compile(
    r"weight|volume|capacity|storage|memory|material|style|length|pack(?: size)?|unit|type|edition|format"
    r"|model|kich thuoc|(?:trong|khoi|dung) luong|dung tich|bo nho|chat lieu|kieu(?: dang)?|loai|quy cach"
    r"|don vi(?: tinh)?|dvt|thuoc tinh|attributes?"
)


def base_name(header: str) -> str:
    """Return a column's name folded and without its unit: `Giá bán (VNĐ)` is `gia ban`."""
    name = fold(re.sub(r"\([^()]*\)|\[[^\[\]]*\]", " ", header)) or fold(header)
    return re.sub(r" (?:vnd|usd|eur|gbp)$", "", name)


def _is_named(header: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, base_name(header)))


def named_role(header: str) -> tuple[Role, int] | None:
    """Return the role that a name suggests, and its rank among other names for that role."""
    name = base_name(header)
    named = next(((role, rank) for role, rank, pattern in _PATTERNS if pattern.fullmatch(name)), None)
    # `Price (dealer)` is not simply the price, as `Price (USD)` is.
    remarks = re.findall(r"\(([^()]*)\)", header) if named and named[0] is Role.PRICE else ()
    return named if all(stated_currency(each) or _UNIT.search(fold(each)) for each in remarks) else None


def is_private(header: str) -> bool:
    """Whether a name suggests what customers must not see, such as costs, suppliers or staff notes."""
    name = fold(header)
    if re.search(
        r"\b(?:internal (?:storage|memory|dimensions?|diameter)|private (?:room|bath\w*|label))", name
    ):
        return False
    return bool(_PRIVATE.search(_CHARGE.sub("", name)) or re.search(r"\bto us\b", header))  # Not `to US`.


def is_bookkeeping(tab: str) -> bool:
    """Whether a tab is named for the shop's own records, such as its customers or what it bought."""
    return bool(_BOOKKEEPING.fullmatch(fold(tab)))


def is_withdrawal(header: str) -> bool:
    """Whether a `yes` in this column takes the row off sale."""
    return _is_named(header, r"(?:is )?(?:archived|hidden|draft|discontinued)|an|ngung (?:ban|kinh doanh)")


def is_sold_out_flag(header: str) -> bool:
    """Whether a `yes` in this column means that none is left."""
    return _is_named(header, r"(?:is )?(?:sold(?: out)?|out of stock|oos)|(?:da )?het(?: hang)?|da ban")


def may_be_discount(header: str) -> bool:
    """Whether it is `Giá giảm`: the reduced price in some shops, and the amount off in others."""
    return base_name(header) == "gia giam"


def is_vietnamese(text: str) -> bool:
    """Whether text has letters that only Vietnamese has, or its words for a name or a price."""
    return bool(
        re.search("(?i)[ơư\u1ea0-\u1ef9]", text) or re.search(r"^(?:don gia|gia|ten mon)\b", fold(text))
    )


def is_service(header: str) -> bool:
    return bool(re.search(r"\b(?:services?|treatments?|courses?|class|dich vu|khoa hoc)\b", fold(header)))


def price_rank(header: str) -> int:
    """Rank how plainly a name says that customers pay it: 0 for `Selling price`, up to UNRANKED."""
    named = named_role(header)
    return named[1] if named and named[0] is Role.PRICE else UNRANKED


def is_former_price(header: str) -> bool:
    """Whether it names a price to compare with, safe to show only if above the one that is charged."""
    return bool(_FORMER.fullmatch(base_name(header)))


def is_list_price(header: str) -> bool:
    """Whether it names a maker's price. In a supplier's list, `Price` beside it is what the shop pays."""
    return price_rank(header) == 3


def is_measure(header: str) -> bool:
    """Whether it names figures that are no secret, such as a weight, a barcode or a year."""
    unit = re.search(r"(?i)[(\[](?:[cm]m|in|inch(?:es)?|w|v|mah|gb|kcal|mins?|phút)[)\]]$", header)
    return bool(unit or _MEASURE.fullmatch(base_name(header))) and not is_money(header)


def is_threshold(header: str) -> bool:
    """Whether it names a term of delivery, such as `Free shipping over`."""
    return bool(
        re.match(r"free (?:shipping|delivery|over|above|from)|mien phi|freeship|min\w* order$", fold(header))
    )


def mentions_stock(header: str) -> bool:
    return bool(_STOCK_WORD.search(fold(header) or header)) and not is_money(header)


def is_tally(header: str) -> bool:
    """Whether it names a count of things, such as `Sold`, which is no price however high it is."""
    return mentions_stock(header) or _is_named(header, r"(?:units )?sold|units|count|da ban")


def counts_stock(header: str) -> bool:
    """Whether it names what is on hand, as `InitialStock` does and `Qty sold` does not."""
    return mentions_stock(header) and not _NOT_ON_HAND.search(fold(header).replace("ban dau", ""))


def is_unnamed(header: str) -> bool:
    return bool(re.fullmatch(r"Column [A-Z]{1,3}", header))


def mentions_products(header: str) -> bool:
    return bool(re.search(rf"\b(?:products?|items?|dish|sku|{_THING})\b", base_name(header)))


def is_fee(header: str) -> bool:
    return _is_named(header, r"(?:hourly )?rates?|fees?|charge|(?:hoc |muc )?phi(?: dich vu)?")


def is_trade_price(header: str) -> bool:
    """Whether it names a price that retail customers should not see. `Giá gốc` is often the cost."""
    return bool(_TRADE.search(fold(header)))


def is_internal(header: str) -> bool:
    return is_private(header) or is_trade_price(header)


def is_charge(header: str) -> bool:
    """Whether it names money that customers pay, but not for the thing in the row."""
    return bool(_CHARGE.search(fold(header)))


def is_bare_cost(header: str) -> bool:
    return base_name(header) in ("cost", "costs", "chi phi")


def is_money(header: str) -> bool:
    return bool(_MONEY.search(_NOT_MONEY.sub("", fold(header))))


def is_changeable(header: str) -> bool:
    """Whether it names figures, dates or links, which change often and help no search."""
    return is_money(header) or bool(_CHANGEABLE.search(fold(header)))


def is_grouping(header: str) -> bool:
    return _is_named(header, "brand|category|type|group|thuong hieu|hang|danh muc|loai")


def is_row_number(header: str) -> bool:
    return header in ("#", "№") or fold(header) in ("stt", "tt", "so thu tu", "no", "row", "index", "s n")


def is_status(header: str) -> bool:
    return base_name(header) in ("status", "state", "trang thai", "tinh trang")


def may_be_option(header: str) -> bool:
    return bool(_POSSIBLE_OPTION.fullmatch(base_name(header)))


def is_size(header: str) -> bool:
    """Whether it names a size, as in a menu with one price column for each size."""
    return bool(_SIZE.fullmatch(base_name(without_price(header))))


def without_price(header: str) -> str:
    """Remove the word for price from a name: `Giá Size M` becomes `Size M`."""
    return re.sub(r"(?i)\b(?:price|(?:đơn )?gi[aá](?: bán)?)\b", "", header).strip(" -:()") or header
