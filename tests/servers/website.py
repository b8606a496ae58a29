"""A shop's website on loopback."""

from dataclasses import dataclass, field

from tests.servers.loopback import Handler, Loopback

FOOTER = """<footer><ul><li><a href="/pages/about">About us</a></li><li><a href="/cart">Cart</a></li></ul>
<p>Visit us at 12 Orchard Lane, Bristol.</p><p>Open Monday to Saturday, 9:00 to 17:30.</p>
<p>© 2026 Fern Tea. All rights reserved.</p></footer>"""


@dataclass
class Answer:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/html; charset=utf-8"})


def page(title, body, head=""):
    return Answer(
        f"""<!doctype html><html><head><title>{title} – Fern Tea</title>{head}</head><body>
<div>Welcome to our little shop</div>
<nav><a href="/">Home</a> <a href="/pages/shipping?utm_source=menu">Shipping</a>
<a href="/search?q=">Search</a>
<a href="/products/lotus-tea">Tea</a> <a href="/blogs/news/harvest">News</a></nav>
<h1>{title}</h1>{body}{FOOTER}</body></html>""".encode()
    )


def redirect(to):
    return Answer(status=301, headers={"Location": to})


def file(data, media_type="application/xml"):
    return Answer(data if isinstance(data, bytes) else data.encode(), headers={"Content-Type": media_type})


def sitemap(addresses, tag="url"):
    root = "urlset" if tag == "url" else "sitemapindex"
    items = "".join(f"<{tag}><loc>{each}</loc></{tag}>" for each in addresses)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{root}>'.encode()


class Website(Loopback):
    """Serves `answers` by path, or `everywhere` at all paths but robots.txt."""

    def __init__(self):
        super().__init__(_Handler)
        self.asked, self.everywhere = [], None
        self.answers = {
            "/": page("Fern Tea", "<p>We blend loose teas by hand in small batches.</p>"),
            "/pages/about": page("About us", "<p>Mai and Tom opened the shop after years in Hanoi.</p>"),
            "/pages/shipping": page(
                "Shipping",
                "<h2>Delivery times</h2><p>Delivery takes 2 to 4 working days.</p>"
                "<h2>Fees</h2><p>Shipping is $5, and free on orders over $50.</p>",
            ),
            "/products/lotus-tea": page(
                "Lotus Tea", "<p>$12.00</p><p>Green tea scented in lotus flowers.</p>"
            ),
            "/blogs/news/harvest": page("The harvest", "<p>This spring was wet in the northern hills.</p>"),
        }


class _Handler(Handler):
    def do_GET(self):
        site = self.server
        site.asked.append(self.path)
        answer = self.path != "/robots.txt" and site.everywhere
        answer = answer or site.answers.get(self.path) or Answer(b"Not found", 404)
        self.send_response(answer.status)
        for name, value in {**answer.headers, "Content-Length": len(answer.body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)
