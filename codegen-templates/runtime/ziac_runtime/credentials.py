"""Finds the build's secrets, and keeps their values out of messages."""

import os
from collections.abc import Iterable
from pathlib import Path

from .contract import Contract
from .errors import WorkerError


def secret(contract: Contract, state_dir: Path, name: str) -> str:
    kind, _, place = contract.build.secrets[name].partition(":")
    if kind == "env":
        value, remedy = os.environ.get(place, "").strip(), f"set the variable {place}"
    elif kind == "file":
        path = state_dir / Path(place).expanduser()
        value = path.read_text(encoding="utf-8").strip() if path.is_file() else ""
        remedy = f"put it in {path}"
    else:
        value, remedy = "", f"this worker cannot read `{kind}:` secrets"
    if not value:
        raise WorkerError("missing_secret", f"the secret `{name}` has no value: {remedy}")
    return value


def address(contract: Contract, state_dir: Path, given: str) -> str:
    """A URL as the build gives it: itself, or as `secret:NAME`."""
    name = given.removeprefix("secret:")
    return given if name == given else secret(contract, state_dir, name)


def secret_variables(contract: Contract) -> list[str]:
    references = contract.build.secrets.values()
    return [each.removeprefix("env:") for each in references if each.startswith("env:")]


def redact(text: str, secrets: Iterable[str]) -> str:
    for value in secrets:
        as_bytes = (repr(value.encode(code, "replace"))[2:-1] for code in ("utf-8", "latin-1"))
        for spelling in (value, repr(value)[1:-1], *as_bytes):
            text = text.replace(spelling, "[secret]")
    return text
