"""The built-in store: it sells the products among a shop's live knowledge records."""
