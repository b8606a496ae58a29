"""Agents, their turns and tools, and the built-in store."""
