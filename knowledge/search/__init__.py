"""Finds a shop's records by keyword and by meaning. `docs/search.md` gives the method."""

from knowledge.search.results import MAX_QUERY_LENGTH, Hit, Results, products_named, search

__all__ = ["MAX_QUERY_LENGTH", "Hit", "Results", "products_named", "search"]
