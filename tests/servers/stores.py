"""What the stand-ins for online stores share: their goods, and tokens that are good for one use."""

from dataclasses import dataclass
from secrets import token_hex

from tests.servers.provider import Provider

PHONE = "0912345678"
BUYER_ID = 70012345
USERNAME = "lan.nguyen88"


@dataclass
class Product:
    id: int
    title: str
    variants: list
    """Each is an id, options, a SKU, a price and a stock."""
    description: str = ""
    on_sale: bool = True


def products():
    shirts = [
        [21, {"Màu": "Đen", "Size": "M"}, "AT-DEN-M", 199000, 5],
        [22, {"Màu": "Đen", "Size": "L"}, "AT-DEN-L", 219000, 0],
    ]
    return [
        Product(1, "Lotus Tea", [[11, {}, "007", 120000, 40]], "Scented with lotus."),
        Product(2, "Áo thun cổ tròn", shirts),
        Product(3, "Lotus Tea Sample", [[31, {}, "SAMPLE", 1000, 9]], on_sale=False),
    ]


class Store(Provider):
    def __init__(self):
        super().__init__()
        self.products, self.orders, self.effects = products(), {}, 0
        self.phone = f"(+84){PHONE[1:]}"  # As a marketplace shows it, unless it masks it.
        self.codes, self.refresh_tokens, self.access_tokens = {"fresh-code"}, {"pasted-refresh-token"}, set()

    @property
    def on_sale(self):
        return [product for product in self.products if product.on_sale]

    def stock_up(self, count):
        self.products += [
            Product(n, f"Candle {n}", [[n * 10, {}, f"C-{n}", 50000, 1]]) for n in range(100, 100 + count)
        ]

    def redeem(self, grants, grant):
        """An access token and the next refresh token, or None if the grant is unknown or spent."""
        if grant not in grants:
            return None
        grants.remove(grant)
        access, refresh = token_hex(16), token_hex(16)
        self.access_tokens.add(access)
        self.refresh_tokens.add(refresh)
        return {"access_token": access, "refresh_token": refresh}

    def expire_tokens(self):
        self.access_tokens.clear()
