"""CRMs: finding and adding contacts, and opening support tickets."""
