"""Erases a customer on request, wherever the shop keeps data about them."""
