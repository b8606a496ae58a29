"""Imports chains that another runtime signed. They have tables of their own, and never mix with ours."""
