"""The MCP tools, in a module for each family. Importing a module declares its tools."""
