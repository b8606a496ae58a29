"""Compares the prices in pages and documents with the catalogue's, which win."""
