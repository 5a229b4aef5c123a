"""The OpenAPI 3.1 document of the routes that a caller may use."""

from ..contract import Contract, Trigger
from ..inbound import STATUS
from ..schema import Schema
from ..tokens import Caller
from ..values import Json, is_array, is_object
from .replies import REFUSALS

_TYPES = "#/components/schemas/"
# A dot keeps these apart from the spec's own types.
_STATUS, _RESULT, _REFUSAL = "ziac.Status", "ziac.Result", "ziac.Refusal"
_DATA_KEYWORDS = ("const", "enum", "default", "examples")
_SECURITY = {
    "token": {"type": "http", "scheme": "bearer", "description": "From `issue-token`."},
    "standardWebhooks": {
        "type": "apiKey",
        "in": "header",
        "name": "webhook-signature",
        "description": "A Standard Webhooks signature, with `webhook-id` and `webhook-timestamp`.",
    },
    "bodySignature": {
        "type": "apiKey",
        "in": "header",
        "name": "X-Hub-Signature-256",
        "description": "`sha256=` and the body's HMAC in hex.",
    },
}


def document(contract: Contract, caller: Caller) -> dict[str, Json]:
    triggers = [each for each in contract.events("webhook", "api") if caller.may_use(each)]
    types = _own_types()
    paths: dict[str, Json] = {}
    for trigger in triggers:
        schema = _linked(contract.types.standalone(trigger.input), types)
        paths[contract.endpoint(trigger)] = {"post": _start(contract, trigger, schema)}
    is_public = any(trigger.public for trigger in triggers)
    status = {"200": _answer("Its status.", _STATUS)}
    result = {
        "200": _answer("It completed.", _RESULT),
        "202": _answer("It has not ended; `result` is null.", _RESULT),
        "409": _answer("It ended without a result.", _RESULT),
    }
    paths["/operations/{id}"] = _read("get.status", "How far it is", status, is_public)
    paths["/operations/{id}/result"] = _read("get.result", "Its result", result, is_public)
    about = f"An AI worker. {contract.description or ''}".strip()
    return {
        "openapi": "3.1.0",
        "info": {"title": contract.name, "version": contract.version, "description": about},
        "paths": paths,
        "components": {"schemas": types, "securitySchemes": _SECURITY},
    }


def _start(contract: Contract, trigger: Trigger, schema: Schema) -> Json:
    signatures: list[Json] = [{"standardWebhooks": []}, {"bodySignature": []}]
    return {
        "operationId": trigger.id,
        "summary": f"Start `{trigger.id}`",
        "description": f"For {trigger.source}. The body's `{trigger.dedup_key}` is its key.",
        "security": signatures if contract.signing_secrets(trigger) else _by_token(trigger.public),
        "requestBody": {"required": True, "content": {"application/json": {"schema": schema}}},
        "responses": {
            "202": _answer("It is stored as a new operation, which may be `held`.", _STATUS),
            "200": _answer("The key and input are known: this is that operation.", _STATUS),
            **_refusals(*(code for code in REFUSALS if code != "unknown_operation")),
        },
    }


def _read(name: str, summary: str, answers: dict[str, Json], is_public: bool) -> Json:
    refusals = _refusals("unauthenticated", "forbidden", "unknown_operation", "unavailable")
    parameter = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
    return {
        "get": {
            "operationId": name,
            "summary": summary,
            "security": _by_token(is_public),
            "parameters": [parameter],
            "responses": answers | refusals,
        }
    }


def _by_token(is_public: bool) -> list[Json]:
    return [{"token": []}, {}] if is_public else [{"token": []}]


def _refusals(*codes: str) -> dict[str, Json]:
    by_status: dict[str, list[str]] = {}
    for code in codes:
        by_status.setdefault(str(REFUSALS[code]), []).append(f"`{code}`")
    return {status: _answer(" or ".join(names), _REFUSAL) for status, names in by_status.items()}


def _answer(description: str, type_name: str) -> Json:
    content = {"application/json": {"schema": {"$ref": _TYPES + type_name}}}
    return {"description": description, "content": content}


def _own_types() -> dict[str, Json]:
    def record(**fields: Json) -> Json:
        return {"type": "object", "properties": fields, "required": list(fields)}

    error = record(code={"type": "string"}, message={"type": "string"})
    result = record(result={"description": "Null until the status is `completed`."})
    return {
        _STATUS: STATUS,
        _RESULT: {"allOf": [{"$ref": _TYPES + _STATUS}, result]},
        _REFUSAL: record(error=error),
    }


def _linked(schema: Json, types: dict[str, Json]) -> Json:
    """The schema with its definitions moved into `types`, and its references pointing there."""
    if is_array(schema):
        return [_linked(each, types) for each in schema]
    if not is_object(schema):
        return schema
    linked: dict[str, Json] = {}
    for keyword, value in schema.items():
        if keyword == "$defs":
            types.update({name: _linked(each, types) for name, each in value.items()})
        elif keyword == "$ref":
            linked[keyword] = value.replace("#/$defs/", _TYPES, 1)
        elif keyword == "properties":
            linked[keyword] = {name: _linked(each, types) for name, each in value.items()}
        else:
            linked[keyword] = value if keyword in _DATA_KEYWORDS else _linked(value, types)
    return linked
