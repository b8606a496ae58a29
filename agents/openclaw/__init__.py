"""Imports openclaw.json into a shop's policy and exports it again. `config/` handles the file's text."""
