"""Providers of Vietnamese e-invoices: issuing an invoice for an order, and looking one up."""
