"""The knowledge pages."""
