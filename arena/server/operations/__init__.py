"""What callers can ask of the server. MCP, A2A and the pages all call these."""
