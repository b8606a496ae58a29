"""Folders that tests read from."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED_DATA = CHECKOUT.parent / "shared/data"  # Public data sets. Tests that need one skip without it.
