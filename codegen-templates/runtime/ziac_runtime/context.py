"""What a bound function is handed. Every request goes to the runtime, which judges it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, overload

from .errors import Denied

T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    """The second argument of every action and tool."""

    run_id: str
    iteration: int
    operation_id: str
    """In a tool, the same on every attempt: the outside service's idempotency key."""
    settings: Mapping[str, Any]
    state_dir: Path
    """A folder for the bound code's own files, which lasts across one customer's runs."""
    customer: str
    _secrets: Mapping[str, str] = field(repr=False)
    _ask: Callable[[str, str, object, object], Any] = field(repr=False)

    @overload
    def read(self, resource: str) -> Any: ...
    @overload
    def read(self, resource: str, as_type: type[T]) -> T: ...
    @overload
    def read(self, resource: str, as_type: object) -> Any: ...
    def read(self, resource: str, as_type: object = Any) -> Any:
        """The resource's value, or `None` if a mutable one was never written."""
        return self._ask("read", resource, None, as_type)

    def write(self, resource: str, value: object) -> None:
        """Replaces the resource's value, once the function has returned successfully."""
        self._ask("write", resource, value, Any)

    @overload
    def call(self, tool: str, value: object) -> Any: ...
    @overload
    def call(self, tool: str, value: object, as_type: type[T]) -> T: ...
    @overload
    def call(self, tool: str, value: object, as_type: object) -> Any: ...
    def call(self, tool: str, value: object, as_type: object = Any) -> Any:
        """Calls one of the node's tools and returns its result."""
        return self._ask("call", tool, value, as_type)

    def secret(self, name: str) -> str:
        """One of the secrets that the tool's binding lists."""
        if name not in self._secrets:
            raise Denied("secret_not_allowed", f"this binding was not given the secret `{name}`")
        return self._secrets[name]
