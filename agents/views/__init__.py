"""The console's pages for agents, conversations, orders and policy."""
