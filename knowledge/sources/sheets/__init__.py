"""Reads a Google Sheet into a workbook, by its link or through the installation's service account."""
