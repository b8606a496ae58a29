"""Plain values that every layer shares: results, proposals, languages and names. No Django."""
