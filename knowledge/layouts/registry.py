"""Every layout. A table gets the first that fits it."""

from knowledge.layouts import faq, haravan, plain, shopee, shopify, woocommerce
from knowledge.layouts.sheet import Layout

LAYOUTS: dict[str, Layout] = {
    layout.name: layout
    for layout in (
        shopify.LAYOUT,
        woocommerce.LAYOUT,
        haravan.LAYOUT,
        shopee.LAYOUT,
        faq.LAYOUT,
        plain.LAYOUT,
    )
}
