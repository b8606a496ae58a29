"""HTTP actions: requests to the shop's own service that an operator has declared as tools."""
