"""The arena as an A2A agent, and the server that hosts a user's agent."""
