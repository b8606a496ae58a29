"""Reads and writes openclaw.json, keeping everything that Keepword has no use for."""
