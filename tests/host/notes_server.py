"""An MCP server for tests of direct wiring. While a file `wider` lies beside it, it offers more."""

import socket
import sys
from pathlib import Path

import uvicorn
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


if sys.argv[1:]:
    # The argument is the descriptor of a socket that is listening already.
    listener = socket.socket(fileno=int(sys.argv[1]))
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
else:
    server.run()
