"""The ways in for programs: the Messages API, the Status API and the MCP server."""
