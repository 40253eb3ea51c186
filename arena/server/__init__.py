"""The service, and its thin faces: MCP, A2A and pages."""
