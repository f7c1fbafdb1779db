"""The HTTP API, the web viewer, the MCP server and the workers."""
