"""Connectors to the providers that report a shop's payments."""
