"""Signed receipt chains, and the content that they vouch for."""
