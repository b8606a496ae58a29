"""A shop's catalogue and FAQ: read from its files, kept in versions, and searched."""
