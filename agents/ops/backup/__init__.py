"""Backs up a whole installation to one file, and restores it. It is here because it needs every app."""
