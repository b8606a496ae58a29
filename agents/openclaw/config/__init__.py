"""Reads and writes the text of openclaw.json, keeping whatever Keepword has no use for.

Start at `reader.py` and `writer.py`.
"""
