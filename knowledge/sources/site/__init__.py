"""Reads a shop's website: politely, within limits, and only on that site."""
