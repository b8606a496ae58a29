"""The Agent Receipts format: canonical JSON, keys, signing and verification. No Django."""
