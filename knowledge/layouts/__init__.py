"""Turns tables into entries: guesses what each column means, and builds what an agent may see. No Django."""
