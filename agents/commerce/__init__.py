"""What the store and the router share: how products are named, and what tools report. No Django."""
