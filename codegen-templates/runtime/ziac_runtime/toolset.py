"""How tools are described to a model or a caller, whichever protocol carries them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .errors import WorkerError
from .schema import Schema
from .values import Json, is_object


class Offer(NamedTuple):
    description: str
    input_schema: dict[str, Any]
    output_schema: dict[str, Any] | None = None


class Tools(NamedTuple):
    offers: Callable[[], dict[str, Offer]]
    serve: Callable[[str, dict[str, Json], str], Json]
    """Takes a tool's name, its arguments and what finds the call in the host's transcript."""


def taking(fields: Mapping[str, Schema], optional: str = "") -> dict[str, Any]:
    """The schema of exactly these arguments. A reference starts at its root, so `$defs` move up."""
    properties = {name: dict(each) if is_object(each) else {} for name, each in fields.items()}
    definitions = {n: s for each in properties.values() for n, s in each.pop("$defs", {}).items()}
    return {
        "type": "object",
        "properties": properties,
        "required": [name for name in fields if name != optional],
        "additionalProperties": False,
        **({"$defs": definitions} if definitions else {}),
    }


def refusal(error: WorkerError) -> Json:
    return {"error": {"code": error.code, "message": error.message}}
