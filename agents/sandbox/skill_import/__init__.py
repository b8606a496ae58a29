"""Fetches a skill's files from a folder or a git repository, for `skills.installer` to store."""
