"""Chains that another runtime signed. They lie in tables of their own, and never mix with ours."""
