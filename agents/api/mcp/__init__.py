"""Offers an agent's business and receipt tools to outside agents, over the Model Context Protocol."""
