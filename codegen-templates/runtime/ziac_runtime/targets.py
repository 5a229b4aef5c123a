"""What the runtime needs to know of each target: one row for each."""

from dataclasses import dataclass

from .contract import Contract
from .errors import WorkerError

MANAGED = "claude-managed-agents"
WORKSPACE = "chatgpt-workspace-agent"
_CHATGPT = r"https://chatgpt\.com/connector(_platform_oauth_redirect|/oauth/[\w-]+)"


@dataclass(frozen=True)
class Target:
    adapter: str
    """Its module in `adapters`."""
    drives_its_model: bool = False
    """An attached host is then only a surface, and gets no task."""
    has_host: bool = True
    """A vendor's harness stands before the model, and adds to each prompt."""
    callback: str | None = None
    """A pattern for where its cloud returns to once an account is linked."""
    visits_from: tuple[str, ...] = ()
    """The hosts of a cloud that runs the plugin, and calls the service."""


_TARGETS = {
    "company": Target("company"),
    "host-plugin/claude-code": Target("claude_code"),
    "host-plugin/codex": Target("codex"),
    "host-plugin/opencode": Target("opencode"),
    "host-plugin/claude-cowork": Target(
        "claude_code",
        callback=r"https://claude\.(ai|com)/api/mcp/auth_callback",
        visits_from=("claude.ai", "claude.com"),
    ),
    "host-plugin/chatgpt-work": Target(
        "openai_agents", callback=_CHATGPT, visits_from=("chatgpt.com",)
    ),
    "openai-agents-sdk": Target("openai_agents", drives_its_model=True, has_host=False),
    MANAGED: Target("managed", drives_its_model=True),
    WORKSPACE: Target("workspace_agent", callback=_CHATGPT),
}


def of(contract: Contract) -> Target:
    name = contract.build.target
    if name not in _TARGETS:
        raise WorkerError("bad_contract", f"this runtime has no adapter for `{name}`")
    return _TARGETS[name]
