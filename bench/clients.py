"""JSON-RPC clients of a language server and of `ziac mcp`, over standard input and output."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]


class Peer:
    """One server's process. Its messages are lines, unless a subclass frames them otherwise."""

    def __init__(self, command: list[str], folder: Path) -> None:
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=quiet, cwd=folder)
        assert self.process.stdin and self.process.stdout
        self._input, self._output, self._asked = self.process.stdin, self.process.stdout, 0

    def send(self, **message: Any) -> None:
        self._input.write(self._framed(json.dumps({"jsonrpc": "2.0", **message}).encode()))
        self._input.flush()

    def receive(self, is_wanted: Callable[[Message], bool]) -> Message:
        while True:
            message = json.loads(self._read())
            if "id" in message and "method" in message:
                self.send(id=message["id"], result=None)
            elif is_wanted(message):
                return message

    def ask(self, method: str, params: Message) -> Any:
        self._asked += 1
        self.send(id=self._asked, method=method, params=params)
        answer = self.receive(lambda message: message.get("id") == self._asked)
        assert "result" in answer, answer
        return answer["result"]

    def processor_ms(self) -> float:
        """Of all its threads so far. This is how Linux numbers another process's clock."""
        return time.clock_gettime(~self.process.pid << 3 | 2) * 1000

    def megabytes(self, field: str = "VmHWM") -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6

    def hang_up(self) -> None:
        self._input.close()

    def close(self) -> None:
        """Lets it end by itself, as an instrumented binary writes its profile only then."""
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()

    def _framed(self, body: bytes) -> bytes:
        return body + b"\n"

    def _read(self) -> bytes:
        return self._output.readline()


class Editor(Peer):
    """A language server, with one file open."""

    def __init__(self, command: list[str], file: Path, language: str = "ziac") -> None:
        super().__init__(command, file.parent)
        start: Message = {"processId": None, "rootUri": file.parent.as_uri(), "capabilities": {}}
        offered = self.ask("initialize", start)["capabilities"]
        self._takes_ranges = offered["textDocumentSync"]["change"] == 2
        self.send(method="initialized", params={})
        self.uri, self.text, self._version = file.as_uri(), file.read_text(), 0
        document = {"uri": self.uri, "languageId": language, "version": 0, "text": self.text}
        self.send(method="textDocument/didOpen", params={"textDocument": document})

    def position(self, offset: int) -> dict[str, int]:
        return {
            "line": self.text.count("\n", 0, offset),
            "character": offset - self.text.rfind("\n", 0, offset) - 1,
        }

    def edit(self, start: int, end: int, text: str, answer: Callable[[], Any]) -> tuple[float, Any]:
        """The milliseconds from sending the edit to having read `answer`, and that answer."""
        change = {"range": {"start": self.position(start), "end": self.position(end)}, "text": text}
        self.text, self._version = self.text[:start] + text + self.text[end:], self._version + 1
        params = {
            "textDocument": {"uri": self.uri, "version": self._version},
            "contentChanges": [change if self._takes_ranges else {"text": self.text}],
        }
        began = time.perf_counter()
        self.send(method="textDocument/didChange", params=params)
        answered = answer()
        return (time.perf_counter() - began) * 1000, answered

    def pushed(self) -> list[Any]:
        """The diagnostics of the text as it is now."""
        message = self.receive(lambda each: each.get("params", {}).get("version") == self._version)
        return message["params"]["diagnostics"]

    def _framed(self, body: bytes) -> bytes:
        return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)

    def _read(self) -> bytes:
        return self._output.read(int(self._output.readline().split()[1]) + 2)


class Agent(Peer):
    """`ziac mcp`."""

    def call(self, tool: str, **arguments: Any) -> Message:
        meta: Message = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        params = {"name": tool, "arguments": arguments, "_meta": meta}
        result = self.ask("tools/call", params)["structuredContent"]
        assert "error" not in result, result
        return result
