# Servers of the Model Context Protocol.
settings:
  mcpServers: { row: mcp, key: servers, combine: merge, holds: programs }
trust:
  .mcp.json: { key: mcpServers, kind: MCP server, row: mcp }
plugins:
  - { id: mcp, name: dsh:extensions/mcp, optionalEnv: true }
