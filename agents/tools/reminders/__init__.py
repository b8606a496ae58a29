"""Reminders: fixed text, delivered at a set time to the conversation that asked for it."""
