"""Prints the schemas that Pydantic exports for these models."""

import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypeVar
from uuid import UUID

from pydantic import (
    AnyUrl,
    Base64Str,
    BaseModel,
    ConfigDict,
    EmailStr,
    Field,
    HttpUrl,
    IPvAnyAddress,
    JsonValue,
    RootModel,
    SecretStr,
    TypeAdapter,
    computed_field,
)


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Status(Enum):
    OPEN = "open"
    PAID = "paid"


class Card(Closed):
    kind: Literal["card"]
    last_digits: Annotated[str, Field(pattern=r"^\d{4}$")]


class Transfer(Closed):
    kind: Literal["transfer"]
    iban: Annotated[str, Field(min_length=15, max_length=34)]


class Cash(Closed):
    kind: Literal["cash"]


class Claim(Closed):
    """An expense claim."""

    id: UUID
    email: EmailStr
    filed_at: datetime
    day: date
    status: Status
    quantity: Annotated[int, Field(ge=1, le=100)]
    payment: Annotated[Card | Transfer, Field(discriminator="kind")]
    note: Annotated[str, Field(max_length=200)] | None = None


class Payout(Closed):
    payment: Annotated[Card | Transfer | Cash, Field(discriminator="kind")]


class NarrowPayout(Closed):
    payment: Annotated[Card | Transfer, Field(discriminator="kind")]


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"
    tricks: list[str]


class Comment(Closed):
    text: str
    replies: list["Comment"]


Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_page: int | None = Field(None, alias="next-page")

    @computed_field
    def size(self) -> int:
        return len(self.items)


class Span(NamedTuple):
    start: int
    end: int = 0


class Codes(RootModel[frozenset[Literal[1, "a", None]]]):
    pass


class Everything(BaseModel):
    claims: list[Claim]
    thread: Comment | None
    pet: Annotated[Cat | Dog, Field(discriminator="kind")]
    amount: Decimal
    price: Annotated[Decimal, Field(max_digits=7, decimal_places=2, gt=0)]
    point: tuple[float, float, str]
    tags: set[str]
    by_status: dict[Status, int]
    by_code: dict[Annotated[str, Field(max_length=3)], Any]
    link: AnyUrl
    page: HttpUrl
    opens: time
    lasts: timedelta
    blob: bytes
    encoded: Base64Str
    pets: Page[Cat | Dog]
    span: Span
    codes: Codes
    rest: tuple[int, ...]
    address: IPvAnyAddress
    file: Path
    secret: SecretStr
    anything: JsonValue
    cost: Decimal = Decimal("1.50")
    step: Annotated[float, Field(multiple_of=0.25, lt=10, examples=[0.5], deprecated=True)] = 0.5


TYPES = {
    "Claim": Claim,
    "Payout": Payout,
    "NarrowPayout": NarrowPayout,
    "Comment": Comment,
    "Everything": Everything,
    "Decimal": Decimal,
    "Price": Annotated[Decimal, Field(max_digits=7, decimal_places=2)],
    "Email": EmailStr,
}
exported = {
    f"{name}.{mode}": TypeAdapter(hint).json_schema(mode=mode)
    for name, hint in TYPES.items()
    for mode in ("validation", "serialization")
}
lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(schema)}" for name, schema in exported.items())
print(f"{{\n{lines}\n}}")
