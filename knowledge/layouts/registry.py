"""Every layout. A table gets the first that fits it."""

from knowledge.layouts import faq, haravan, plain, shopee, shopify, woocommerce
from knowledge.layouts.sheet import Layout

LAYOUTS: dict[str, Layout] = {
    module.LAYOUT.name: module.LAYOUT for module in (shopify, woocommerce, haravan, shopee, faq, plain)
}
