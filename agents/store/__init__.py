"""The built-in store: it sells the products among a shop's live knowledge records."""

from agents.store.amounts import money
from agents.store.orders import set_status

__all__ = ["money", "set_status"]
