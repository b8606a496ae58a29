"""Offers agents the tools of MCP servers. Only `session`, `web` and `stdio` import the SDK: it is large."""
