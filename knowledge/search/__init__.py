"""Finds a shop's records by keyword and by meaning. `docs/merchants/catalogue.md` gives an outline."""

from knowledge.search.results import MAX_QUERY_LENGTH, Hit, Results, products_named, search

__all__ = ["MAX_QUERY_LENGTH", "Hit", "Results", "products_named", "search"]
