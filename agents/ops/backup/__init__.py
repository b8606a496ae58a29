"""Backs up a whole installation to one file, and restores it. It lies here since it needs every app."""
