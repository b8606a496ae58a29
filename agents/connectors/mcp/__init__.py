"""MCP servers, whose tools agents may call. Only the `*session` modules import the SDK, which is large."""
