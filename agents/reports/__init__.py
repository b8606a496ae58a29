"""Figures for a shop's owner: counted in the background, and added up for a page, a file or an email."""
