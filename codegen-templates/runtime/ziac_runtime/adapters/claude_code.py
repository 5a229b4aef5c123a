"""Claude Code without a person. It loads the plugin, and its event stream has the usage."""

from collections.abc import Iterator

from .. import environment, fence
from ..budget import Tokens
from ..contract import Contract
from ..values import Json
from . import Adapter
from .headless import START_SECONDS, Event, HeadlessHost, Session

_PREFIXES = (
    *("ANTHROPIC_", "AWS_", "DISABLE_", "XDG_"),
    *("CLAUDE_CODE_DISABLE_", "CLAUDE_CODE_SKIP_", "CLAUDE_CODE_USE_"),
)
_NAMES = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN")
# Without these the model's first turn may come before the server's tools do.
_WAIT_FOR_TOOLS = {
    "ENABLE_TOOL_SEARCH": "false",
    "MCP_CONNECTION_NONBLOCKING": "0",
    "MCP_CONNECT_TIMEOUT_MS": str(START_SECONDS * 1000),
    "MCP_TIMEOUT": str(START_SECONDS * 1000),
}


def adapter(contract: Contract) -> Adapter:
    schedulers = (each.get("scheduler") for each in contract.build.bindings.triggers.values())
    if "claude-code-routines" in schedulers:
        from ..bridge import routines
        from .triggered import TriggeredHost

        if routines.model(contract) is not None:
            return TriggeredHost("a routine", "anthropic", routines.Routine)
    return ClaudeCode()


class ClaudeCode(HeadlessHost):
    name = "Claude Code"
    program = "claude"
    package = "@anthropic-ai/claude-code"

    def prepare(self, session: Session) -> tuple[list[str], dict[str, str]]:
        contract, variables = session.worker.contract, environment.inherited(_PREFIXES, _NAMES)
        arguments = ["-p", "--output-format", "stream-json", "--verbose"]
        arguments += ["--include-partial-messages", "--no-session-persistence", "--tools", ""]
        arguments += ["--setting-sources", "", "--permission-mode", "dontAsk"]
        arguments += ["--model", session.model] if session.model else []
        if session.token is None:
            return [*arguments, "--strict-mcp-config"], variables
        arguments += ["--plugin-dir", str(contract.root.parent)]
        arguments += ["--allowedTools", f"{fence.tool_prefix(contract.plugin)}*"]
        return arguments, variables | _WAIT_FOR_TOOLS | session.server_variables()

    def follow(self, session: Session, events: Iterator[Event]) -> None:
        model, reply = session.model or "", session.reply
        usage: dict[str, Json] = {}
        for event in events:
            part = event.get("event", {})
            if part.get("type") == "message_start":
                model, usage = part["message"].get("model", model), part["message"].get("usage", {})
            elif part.get("type") == "message_delta":
                later = {name: count for name, count in part.get("usage", {}).items() if count}
                session.charge(model, Tokens.of(usage | later))
            elif event.get("type") == "result":
                # The total also has the requests that were not streamed.
                session.charge(model, Tokens.of(event.get("usage", {})).beyond(reply.tokens))
                reply.text = event.get("result") or event.get("subtype", "")
                reply.trouble = reply.text if event.get("is_error") else ""

    def key_remedy(self, model: str | None) -> str:
        return "set ANTHROPIC_API_KEY to a valid key, or sign in with `claude auth login`"
