"""Judges a shell command as allow, confirm or deny, without running it. Start at `evaluation.py`."""
