"""Turns: inbox, lease, loop, gate and outbox."""
