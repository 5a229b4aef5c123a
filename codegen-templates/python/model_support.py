"""What the generated models are built from."""

from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias, TypeVar, cast

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    Strict,
    model_serializer,
    model_validator,
)
from pydantic_core import CoreSchema, core_schema

from ziac_runtime.schema import Types
from ziac_runtime.values import loads, plain

T = TypeVar("T")

# Turning a larger exponent into an `int` would take all the memory there is.
LARGEST_EXPONENT = 4000


@cache
def _types() -> Types:
    return Types(loads(Path(__file__).with_name("contract.json").read_bytes())["$defs"])


def _exact(value: object) -> object:
    """JSON has one kind of number, so `2.0` is an integer and `0.1` is exact."""
    if isinstance(value, float):
        value = Decimal(repr(value))
    if isinstance(value, Decimal) and value.is_finite() and value.adjusted() < LARGEST_EXPONENT:
        return int(value) if value == value.to_integral_value() else value
    if isinstance(value, dict):
        return {key: _exact(item) for key, item in cast(dict[object, object], value).items()}
    if isinstance(value, list):
        return [_exact(item) for item in cast(list[object], value)]
    return value


def _as_decimal(value: object) -> object:
    return Decimal(repr(value)) if type(value) in (int, float) else value


class Conforms:
    """JSON Schema keywords that an annotation cannot express. The runtime's validator judges."""

    def __init__(self, schema: dict[str, Any]) -> None:
        self.schema = schema

    def check(self, value: T) -> T:
        if fault := _types().fault(self.schema, plain(value)):
            raise ValueError(fault)
        return value

    def __get_pydantic_core_schema__(self, of: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self.check, handler(of))


_NEVER_NULL = object()

Omittable: TypeAlias = Annotated[T | None, _NEVER_NULL]
"""A property that may be absent and is never null. `None` stands for absent."""

ExactNumber: TypeAlias = Annotated[Decimal, Strict(), BeforeValidator(_as_decimal)]

NoValue: TypeAlias = Annotated[Any, Conforms({"enum": []})]


class OpenModel(BaseModel):
    """An object that may have further properties, which are kept."""

    model_config = ConfigDict(
        extra="allow",
        strict=True,
        serialize_by_alias=True,
        protected_namespaces=(),
        hide_input_in_errors=True,
    )

    conforms_to: ClassVar[Conforms | None] = None

    # Python code passes `from_`, and data says `from`. In data, `from_` is another property.
    if not TYPE_CHECKING:

        def __init__(self, /, **given: Any) -> None:
            fields = type(self).model_fields
            keys = {name: field.serialization_alias for name, field in fields.items()}
            super().__init__(**{keys.get(name) or name: value for name, value in given.items()})

        # Keeps Pydantic from sending data through `__init__` too.
        __init__.__pydantic_base_init__ = True

    @model_validator(mode="before")
    @classmethod
    def _read_numbers(cls, value: object) -> object:
        return _exact(value)

    @model_validator(mode="after")
    def _conform(self) -> "OpenModel":
        if self.conforms_to:
            self.conforms_to.check(self)
        return self

    @model_serializer(mode="wrap")
    def _leave_out_absent(
        self, handler: SerializerFunctionWrapHandler, info: SerializationInfo
    ) -> Mapping[str, Any]:
        dumped: dict[str, Any] = handler(self)
        for name, field in type(self).model_fields.items():
            may_be_null = name in self.model_fields_set and _NEVER_NULL not in field.metadata
            if getattr(self, name) is None and not may_be_null:
                key = name if info.by_alias is False else field.serialization_alias or name
                dumped.pop(key, None)
        return dumped


class ClosedModel(OpenModel):
    """An object that has its declared properties and no others."""

    model_config = ConfigDict(extra="forbid")
