"""Customers' devices, such as speakers: who owns each, and sending it commands."""
