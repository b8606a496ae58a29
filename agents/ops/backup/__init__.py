"""Backs up a whole installation to one file, and restores it.

It is in this app because it needs every app.
"""
