"""The pages for agents, conversations and orders."""
