"""Reads a private sheet through the Sheets API, once it proves to be the shop's own."""
