"""Where a provider's models are served, and one answer from there with no SDK."""

import os
import urllib.error
from dataclasses import dataclass, field
from http.client import HTTPException
from urllib.parse import urlsplit

from .. import connectors
from ..budget import Tokens
from ..contract import Contract
from ..credentials import redact, secret
from ..environment import variable_name
from ..errors import WorkerError
from ..values import Json, is_object, loads, printable
from ..worker import Worker
from . import Reply

_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_ANSWER_SECONDS = 300


@dataclass
class Endpoint:
    provider: str
    url: str
    """The base of OpenAI's routes, which other providers serve too."""
    key: str = field(repr=False)

    def refusal(self, status: int, body: str) -> str:
        """What the provider said, and the step that fixes it."""
        remedy = {
            401: f"check {variable_name(self.provider, 'API_KEY')}",
            403: "check what that key's account may use",
            404: f"check the model's name, and {variable_name(self.provider, 'BASE_URL')}",
            429: "check the account's credit and rate limits",
        }.get(status, "try again later" if status >= 500 else "check the model and its settings")
        said = printable(redact(_message(body), [self.key])[:300])
        return f"`{self.provider}` answered {status} ({said}): {remedy}"

    def unreachable(self) -> str:
        where, variable = urlsplit(self.url).hostname, variable_name(self.provider, "BASE_URL")
        return f"`{self.provider}` gave no answer at {where}: check the network, and {variable}"


def endpoint(contract: Contract, provider: str) -> Endpoint:
    """Raises `host_unavailable`, with the remedy, if its key or address is missing."""
    key_name, url_name = variable_name(provider, "API_KEY"), variable_name(provider, "BASE_URL")
    if key_name.lower() in contract.build.secrets:
        key = secret(contract, contract.state_dir, key_name.lower())
    elif not (key := os.environ.get(key_name, "").strip()):
        raise WorkerError("host_unavailable", f"`{provider}` has no key: set {key_name}")
    if not (key.isascii() and key.isprintable()):
        raise WorkerError("host_unavailable", f"{key_name} holds more than a key: correct it")
    approved = contract.build.environment.get("base_url") if provider == "openai" else None
    url = (approved or os.environ.get(url_name) or _URLS.get(provider, "")).rstrip("/")
    if not _is_address(url):
        remedy = f"set {url_name} to the URL under which it serves /chat/completions"
        raise WorkerError("host_unavailable", f"`{provider}` has no address: {remedy}")
    # Anthropic's own tools read that variable as the origin.
    return Endpoint(provider, f"{url}/v1" if provider == "anthropic" else url, key)


def ask(worker: Worker, provider: str, model: str, prompt: str) -> Reply:
    """From a fresh context that has no tools."""
    place = endpoint(worker.contract, provider)
    request = {"model": model, "messages": [{"role": "user", "content": prompt}]}
    headers = {"Authorization": f"Bearer {place.key}"}
    try:
        body = connectors.post(f"{place.url}/chat/completions", request, headers, _ANSWER_SECONDS)
    except urllib.error.HTTPError as error:
        return Reply(trouble=place.refusal(error.code, error.read().decode(errors="replace")))
    except (OSError, HTTPException) as error:
        was_sent = not isinstance(error, urllib.error.URLError)
        return Reply(trouble=place.unreachable(), is_unmetered=was_sent)
    tokens = receipt(body)
    reply = Reply(tokens=tokens or Tokens(), is_unmetered=tokens is None)
    try:
        reply.text = str(loads(body)["choices"][0]["message"]["content"] or "")
    except (ValueError, LookupError, TypeError):
        reply.trouble = f"`{provider}` sent no chat completion"
    return reply


def receipt(body: bytes) -> Tokens | None:
    try:
        reply = loads(body)
    except ValueError:
        return None
    return Tokens.of_openai(reply.get("usage")) if is_object(reply) else None


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _message(body: str) -> str:
    try:
        said: Json = loads(body)["error"]["message"]
    except (ValueError, LookupError, TypeError):
        said = body
    return str(said)
