"""Runs conversations. Start with `turn.py`, and then `gate.py`."""
