"""OpenCode without a person, in a home of its own: none of the user's settings, and no record."""

import json
import os
from collections.abc import Iterator

from .. import environment
from ..budget import Tokens
from ..contract import Contract
from ..values import Json
from . import Adapter
from .headless import LONGEST_RESULT, SYSTEM_PROMPT, Event, HeadlessHost, Session

# A file of the operator's, for a provider that OpenCode does not know or that takes no key.
_PROVIDERS_FILE = "OPENCODE_CONFIG"
_SWITCHES_OFF = (
    *("AUTOUPDATE", "CLAUDE_CODE", "DEFAULT_PLUGINS", "EXTERNAL_SKILLS", "LSP_DOWNLOAD"),
    *("MODELS_FETCH", "PROJECT_CONFIG", "SHARE"),
)


def adapter(contract: Contract) -> Adapter:
    return OpenCode(contract)


class OpenCode(HeadlessHost):
    name = "OpenCode"
    program = "opencode"
    package = "opencode-ai"

    def __init__(self, contract: Contract) -> None:
        self._contract = contract

    def locate(self) -> str:
        found = super().locate()
        for bound in self._contract.role_models:
            self._require_key_for(bound.provider)
        return found

    def prepare(self, session: Session) -> tuple[list[str], dict[str, str]]:
        provider, model = self._provider(session.model), session.model or ""
        self._require_key_for(provider)
        variables = environment.inherited(
            (environment.variable_name(provider, ""),), [_PROVIDERS_FILE]
        )
        served: Json = {"env": [_key_variable(provider)], "models": {model: {}}}
        permission = {"*": "deny"}
        settings: dict[str, Json] = {
            "agent": {"task": {"mode": "primary", "prompt": SYSTEM_PROMPT}},
            "enabled_providers": [provider],
            "provider": {provider: served},
            "snapshot": False,
            "tool_output": {"max_lines": LONGEST_RESULT, "max_bytes": LONGEST_RESULT},
        }
        if session.token is not None:
            permission["worker_*"] = "allow"
            forwarded = session.server_variables()
            folders = [name for name in forwarded if name == "HOME" or name.startswith("XDG_")]
            server = {
                "type": "local",
                "command": session.server_command(),
                "environment": {name: forwarded.pop(name) for name in folders},
                "timeout": session.worker.contract.spec.budget.max_active_duration,
            }
            settings["mcp"] = {"worker": server}
            variables |= forwarded
        settings["agent"]["task"]["permission"] = permission
        variables |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in _SWITCHES_OFF}
        # It would fetch a package that only plugins need.
        variables |= {"HOME": str(session.folder), "npm_config_offline": "true"}
        # It fills in `{env:NAME}` and `{file:PATH}` wherever they stand.
        content = json.dumps(settings).replace("{env:", r"\u007benv:")
        variables["OPENCODE_CONFIG_CONTENT"] = content.replace("{file:", r"\u007bfile:")
        # With a title, it asks no model for one.
        arguments = ["run", "--pure", "--format=json", "--title=Task", "--agent=task"]
        return [*arguments, f"--model={provider}/{model}"], variables

    def follow(self, session: Session, events: Iterator[Event]) -> None:
        for event in events:
            part = event.get("part", {})
            if event.get("type") == "step_finish":
                used = _tokens(part["tokens"])
                session.reply.is_unmetered |= not any(used)
                session.charge(session.model or "", used)
            elif event.get("type") == "text":
                session.reply.text = part["text"]
            elif event.get("type") == "error":
                error = event["error"]
                session.reply.trouble = error.get("data", {}).get("message") or error["name"]

    def key_remedy(self, model: str | None) -> str:
        return f"check {_key_variable(self._provider(model))}, and the model's name"

    def _provider(self, model: str | None) -> str:
        models = self._contract.build.models.values()
        return next((it.provider for it in models if it.model == model), "")

    def _require_key_for(self, provider: str) -> None:
        if not os.environ.get(_PROVIDERS_FILE):
            self.require_key(_key_variable(provider))


def _key_variable(provider: str) -> str:
    return environment.variable_name(provider, "api_key")


def _tokens(used: dict[str, Json]) -> Tokens:
    written, cache = used["output"] + used["reasoning"], used["cache"]
    return Tokens(used["input"], written, cache_write=cache["write"], cache_read=cache["read"])
