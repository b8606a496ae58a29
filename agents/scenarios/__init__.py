"""Rehearses conversations with an agent on a throwaway copy of its shop, and checks what came of them."""
