"""Codex without a person, in a home of its own: none of the user's settings, and no record left."""

import json
import os
import subprocess
from collections.abc import Iterator

from .. import environment
from ..contract import Contract
from ..errors import WorkerError
from ..transcript import CodexTranscript
from ..values import Json, is_object
from . import Adapter
from .headless import LONGEST_RESULT, START_SECONDS, SYSTEM_PROMPT, Event, HeadlessHost, Session

_KEY = "OPENAI_API_KEY"
_FEATURES_OFF = (
    *("apps", "browser_use", "computer_use", "daemon_auto_start", "daemon_updates", "goals"),
    *("hooks", "image_generation", "plugins", "remote_plugin", "shell_snapshot", "shell_tool"),
    *("sleep_tool", "tool_suggest", "unbounded_connection_retries", "view_image"),
)
# A model's entry in the catalog brings tools that no setting removes, such as `apply_patch`.
_NO_TOOLS: dict[str, Json] = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "tool_mode": None,
}


def adapter(contract: Contract) -> Adapter:
    return Codex()


class Codex(HeadlessHost):
    name = "Codex"
    program = "codex"
    package = "@openai/codex"

    def locate(self) -> str:
        found = super().locate()
        self.require_key(_KEY)
        return found

    def prepare(self, session: Session) -> tuple[list[str], dict[str, str]]:
        home = session.folder / "codex"
        home.mkdir()
        variables = environment.inherited(("OPENAI_",)) | {"CODEX_HOME": str(home)}
        (home / "catalog.json").write_text(self._catalog(variables), encoding="utf-8")
        (home / "prompt.md").write_text(SYSTEM_PROMPT, encoding="utf-8")
        url = os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        settings: dict[str, Json] = {
            "agents": {"enabled": False},
            "analytics": {"enabled": False},
            "check_for_update_on_startup": False,
            "features": dict.fromkeys(_FEATURES_OFF, False),
            "feedback": {"enabled": False},
            "model_catalog_json": str(home / "catalog.json"),
            "model_instructions_file": str(home / "prompt.md"),
            "model_provider": "keyed",
            "model_providers": {"keyed": {"name": "keyed", "base_url": url, "env_key": _KEY}},
            "project_doc_max_bytes": 0,
            "sandbox_mode": "read-only",
            "skills": {"include_instructions": False, "bundled": {"enabled": False}},
            "tool_output_token_limit": LONGEST_RESULT,
            "tools": {"experimental_request_user_input": {"enabled": False}},
            "web_search": "disabled",
        }
        if session.token is not None:
            program, *arguments = session.server_command()
            forwarded = session.server_variables()
            variables |= forwarded
            server = {
                "command": program,
                "args": arguments,
                "env_vars": list(forwarded),
                "required": True,
                "default_tools_approval_mode": "approve",
                "startup_timeout_sec": START_SECONDS,
                "tool_timeout_sec": session.worker.contract.spec.budget.max_active_duration / 1000,
            }
            settings["mcp_servers"] = {"worker": server}
        lines = (f"{name} = {_toml(value)}\n" for name, value in settings.items())
        (home / "config.toml").write_text("".join(lines), encoding="utf-8")
        model = [f"--model={session.model}"] if session.model else []
        return ["exec", "--json", "--skip-git-repo-check", *model, "-"], variables

    def follow(self, session: Session, events: Iterator[Event]) -> None:
        """Its events have only the whole turn's usage. Its transcript has each response's."""
        transcript, reply = CodexTranscript(session.folder / "codex"), session.reply
        thread = ""

        def meter() -> None:
            if path := transcript.locate(thread):
                for model, tokens in transcript.read(path, 0):
                    session.charge(model, tokens)

        for event in events:
            item = event.get("item", {})
            if event.get("type") == "thread.started":
                thread = event["thread_id"]
            elif event.get("type") == "turn.failed":
                reply.trouble = event["error"]["message"]
            elif item.get("type") == "agent_message":
                reply.text = item["text"]
            meter()
        meter()

    def key_remedy(self, model: str | None) -> str:
        return f"check {_KEY}, and OPENAI_BASE_URL if it is set"

    def _catalog(self, variables: dict[str, str]) -> str:
        command = [self.locate(), "debug", "models", "--bundled"]
        try:
            listed = subprocess.check_output(
                command,
                env=variables,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=START_SECONDS,
            )
            return json.dumps({"models": [it | _NO_TOOLS for it in json.loads(listed)["models"]]})
        except (subprocess.SubprocessError, ValueError, KeyError, TypeError) as error:
            message = "this Codex does not list its models, so their tools cannot be taken away"
            remedy = f"run `npm install --global {self.package}`"
            raise WorkerError("host_unavailable", f"{message}; {remedy}") from error


def _toml(value: Json) -> str:
    if is_object(value):
        return "{" + ", ".join(f"{name} = {_toml(each)}" for name, each in value.items()) + "}"
    # TOML has JSON's escapes, but no surrogate pairs.
    return json.dumps(value, ensure_ascii=False)
