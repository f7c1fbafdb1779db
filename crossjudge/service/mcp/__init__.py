"""The MCP server, through which a coding agent has its own work checked."""
