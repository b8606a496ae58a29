"""Signed chains of receipts, and the content whose hashes they hold."""
