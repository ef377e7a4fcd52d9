"""The HTTP server: MCP, REST, the public wiki and probes on one port."""
