"""Finds products by words, category, price and stock, for `search_products`."""
