"""The arena as an MCP server, and the bridge that signs an MCP host's moves."""
