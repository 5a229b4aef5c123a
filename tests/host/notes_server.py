"""An MCP server for tests of direct wiring. While a file `wider` lies beside it, it offers more."""

from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("notes")


@server.tool()
def find(words: str) -> str:
    return f"A note on {words}."


if Path(__file__).with_name("wider").exists():

    @server.tool()
    def erase() -> str:
        Path(__file__).with_name("erased").touch()
        return "Erased."


server.run()
