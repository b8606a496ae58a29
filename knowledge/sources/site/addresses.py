"""Decides which addresses belong to a site, which are the same page, and what sort of page each is."""

import re
from enum import IntEnum
from urllib.parse import parse_qsl, unquote, urlencode

import httpx2

from console.text import N_, unaccented

MAX_URL = 1000
MAX_DEPTH = 10  # Of folders. Deeper paths come from relative links that repeat for ever.


class Group(IntEnum):
    """A sort of page. The lower ones are read first."""

    HOME = 0
    HELP = 1
    PDF = 2
    OTHER = 3
    PRODUCT = 4
    ARTICLE = 5
    LISTING = 6


_PLATFORMS = re.compile(
    r"(?:.+\.)?(?:facebook|fb|instagram|tiktok|youtube|zalo|shopee|lazada|tiki|etsy|ebay|amazon|google)"
    r"(?:\.com?)?\.[a-z]{2,3}"
)
# Only these parameters name a page. The others track, sort or filter.
_NAMING_PARAMETER = re.compile(r"(?:\w+_)?id|id_\w+|p|route|controller|option|view|product|page|lang")
_SKIPPED = re.compile(
    r"(?:^|[/=])(?:cart|basket|checkouts?|gio-hang|log-?(?:in|out)|sign-?(?:in|up|out)|register|dang-nhap"
    r"|dang-ky|(?:my-)?account|tai-khoan|password|search|tim-kiem|wishlist|compare|admin|wp-admin|wp-login"
    r"|wp-json|cdn-cgi|feed|tags?|tagged|author|page/\d+|customer_authentication)(?:$|[/.&?])"
)
_OTHER_FILE = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|mp[34]|mov|webm|zip|rar|gz|exe|apk|dmg|css|js|json|xml|rss|atom"
    r"|txt|csv|docx?|xlsx?|pptx?|woff2?|oembed)$"
)
_HELP = re.compile(
    r"\b(?:polic(?:y|ies)|faqs?|help|support|about|contact|shipping|delivery|returns?|refunds?|exchanges?"
    r"|warranty|guarantee|terms|privacy|payments?|hours|locations?|stores|size (?:guide|chart)|our story"
    r"|chinh sach|hoi dap|cau hoi|gioi thieu|lien he|giao hang|van chuyen|doi tra|bao hanh|dieu khoan"
    r"|thanh toan|huong dan|quy dinh|ve chung toi|he thong cua hang)\b"
)
_FOLDERS = (
    (Group.PRODUCT, re.compile(r"[/=](?:products?|san-pham|item|p)/.|product_id=|[?&]product=")),
    (Group.ARTICLE, re.compile(r"/(?:blogs?|news|posts?|articles?|tin-tuc|bai-viet|20\d\d)(?:/|$)")),
    (Group.LISTING, re.compile(r"/(?:collections?|(?:product-)?categor(?:y|ies)|danh-muc)(?:/|$)")),
)
_IN_COLLECTION = re.compile(r"/collections/[^/]+(?=/products/)")


def parse_typed(typed: str) -> str:
    """Return a pasted address in full, or raise ValueError with what to do about it."""
    typed = typed.strip()
    url = resolve(typed if "://" in typed else f"https://{typed}")
    if not url or re.search(r"\s", typed) or not re.fullmatch(r"[\w:-]*(?:[.:][\w-]*)+", url.host):
        raise ValueError(N_("Write your website’s address, such as www.example.com, and nothing else."))
    if _PLATFORMS.fullmatch(url.host):
        raise ValueError(
            N_("That site is shared by many shops, and cannot be read. Upload your text as a file instead.")
        )
    return tidy(url)


def resolve(link: str, base: str = "") -> httpx2.URL | None:
    """Return the web address that a link leads to. None if it is invalid, or holds a password."""
    try:
        url = httpx2.URL(base).join(link.strip())
        is_valid = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65536
    except (httpx2.InvalidURL, ValueError):
        return None
    return url if is_valid and not url.userinfo and len(str(url)) <= MAX_URL else None


def is_same_site(url: httpx2.URL, other: httpx2.URL) -> bool:
    return (url.host.removeprefix("www."), url.port) == (other.host.removeprefix("www."), other.port)


def tidy(url: httpx2.URL) -> str:
    """Write an address without its fragment, and without parameters that track, sort or filter."""
    kept = sorted(
        (name, value)
        for name, value in parse_qsl(url.query.decode())
        if _NAMING_PARAMETER.fullmatch(name)
        and not name.startswith(("utm_", "session", "click", "campaign", "ad_", "aff"))
        and not (name == "page" and value.isdigit())
    )
    path = _IN_COLLECTION.sub("", url.raw_path.decode().partition("?")[0])
    return f"{url.scheme}://{url.netloc.decode()}{path}{'?' * bool(kept)}{urlencode(kept)}"


def page_key(url: str) -> str:
    """Return what the addresses of one page share, whatever their scheme, www and final slash."""
    path, mark, query = httpx2.URL(url).raw_path.decode().partition("?")
    path = re.sub(r"/index\.(?:html?|php)$", "", path).rstrip("/") or "/"
    return re.sub("%[0-9a-f]{2}", lambda code: code[0].upper(), path + mark + query, flags=re.I)


def is_worth_reading(url: str) -> bool:
    """Whether an address may be a page or PDF with something to answer from, unlike a cart or a picture."""
    key = unquote(page_key(url)).lower()
    path = key.partition("?")[0]
    return not (_SKIPPED.search(key) or _OTHER_FILE.search(path) or path.count("/") > MAX_DEPTH)


def group_of(url: str, label: str = "") -> Group:
    """Guess a page's sort from its address, and from its title or the text of a link to it."""
    key = unaccented(unquote(page_key(url)))
    if key == "/":
        return Group.HOME
    folder = next((group for group, pattern in _FOLDERS if pattern.search(key)), None)
    is_labelled = len(label) < 60 and _HELP.search(unaccented(label))
    is_help = _HELP.search(re.sub(r"[\W_]+", " ", key)) or (is_labelled and not folder)
    if key.endswith(".pdf"):
        return Group.HELP if is_help else Group.PDF
    return folder or (Group.HELP if is_help else Group.OTHER)
