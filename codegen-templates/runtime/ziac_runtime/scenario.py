"""A scenario file. Its contents may be invalid on purpose, so only its shape is checked."""

from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ValidationError

from .errors import WorkerError
from .values import Json, first_fault, loads


class Scenario(BaseModel):
    trigger: str | None = None
    input: Json = None
    turns: list[Json] = []
    resources: dict[str, Json] = {}
    tools: dict[str, list[Json]] = {}
    reviews: dict[str, Literal["approve", "reject", "none"]] = {}
    script: dict[str, list[dict[str, Json]]] = {}

    @staticmethod
    def parse(text: str | bytes, name: str) -> "Scenario":
        try:
            return Scenario.model_validate(loads(text))
        except ValidationError as error:
            why = "`{}`: {}".format(*first_fault(error))
        except ValueError as error:
            why = str(error)
        raise WorkerError("bad_scenario", f"{name} is not a scenario: {why}")


class Rehearsal(BaseModel):
    """Kept in a state folder, it makes every process that opens the folder play the scenario."""

    scenario: Scenario
    live: bool
    funds: Decimal | None = None
    """What is left of a live evaluation's cap."""
